/* The model is written once, in headers, and compiled four times: as an encoder and as a decoder,
 * at two strengths. A source defines KILN_MODEL_ENCODES and KILN_MODEL_STRONG before it includes
 * them.
 *
 * A function named code_<something> takes the true value, which only the encoder knows, and returns
 * it in both directions:
 *
 *     size = code_count(predictor, FIELD_SIZE, 0, size);    writes `size`, or reads it
 *
 * The two directions therefore run the same statements and cannot disagree about the model. */
#ifndef KILN_MODEL_VARIANT_H
#define KILN_MODEL_VARIANT_H

enum { ENCODING = KILN_MODEL_ENCODES, STRONG = KILN_MODEL_STRONG };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define KILN_MODEL_COMPILES_QUICKLY
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || \
    __has_feature(memory_sanitizer)
#define KILN_MODEL_COMPILES_QUICKLY
#endif
#endif

#define OUT_OF_LINE static __attribute__((noinline, unused))

/* Laid flat and instrumented, the model would take a minute to compile. */
#ifdef KILN_MODEL_COMPILES_QUICKLY
#define INLINE OUT_OF_LINE
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* `smallest` owes its speed to loops over a constant few contexts, laid flat at each use. `extreme`
 * spends its time in the mixer, and would only grow. */
#if KILN_MODEL_STRONG
#define INLINE_FOR_SPEED OUT_OF_LINE
#define UNROLL_FOR_SPEED
#else
#define INLINE_FOR_SPEED INLINE
#define UNROLL_FOR_SPEED UNROLL
#endif

/* How hard each strength tries. Like every constant of the model, these are part of the format. */
enum {
    /* Pointers into earlier machine code, the instructions in a pointer's window, and how far the
     * window's start may stay behind the instruction that was taken last. */
    POINTERS = STRONG ? 3 : 1,
    WINDOW = STRONG ? 64 : 48,
    WINDOW_LAG = STRONG ? 54 : 40,
    LINE_POINTERS = STRONG ? 2 : 1,

    /* What a place must score to draw a pointer: each of the last three instructions counts this
     * much extra, and a place starts with a bonus that depends on how it was found. */
    RECENT_HIT_WORTH = STRONG ? 4 : 5,
    REFERENCE_BONUS = STRONG ? 8 : 6,
    SEARCH_BONUS = STRONG ? 3 : 0,
    IMMEDIATE_SEARCH_BONUS = STRONG ? 5 : 0,
    /* The instructions, of the last 16, from which a pointer that has moved learns its bindings. */
    RELEARNT_HITS = STRONG ? 0xffff : 0xff00,
    /* The hits, of the last 32, with which the long byte pointer stays where it is. */
    GOOD_BYTE_HITS = STRONG ? 22 : 28,

    /* How many guesses are asked about before the value is spelled. */
    SHAPES_ASKED = STRONG ? 5 : 4,
    REGISTERS_ASKED = STRONG ? 1 : 2,

    /* After this many hits in a row, one decision covers a whole instruction, its control bits, or
     * eight bytes. */
    INSTRUCTION_RUN = STRONG ? 8 : 2,
    CONTROL_RUN = STRONG ? 16 : 2,
    BYTES_BEFORE_RUN = STRONG ? 32 : 8,
};

/* Tables grow with the input, within limits. */
static inline unsigned table_bits(unsigned size_class, int offset, int least, int most) {
    int bits = (int)size_class + offset;
    if (bits < least)
        return (unsigned)least;
    return (unsigned)(bits > most ? most : bits);
}

#endif
