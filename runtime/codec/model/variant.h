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

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* `smallest` owes its speed to loops over a constant few contexts, laid flat at each use. `extreme`
 * spends its time in the mixer, and would only grow. */
#if KILN_MODEL_STRONG
#define INLINE_FOR_SPEED static __attribute__((noinline, unused))
#define UNROLL_FOR_SPEED
#else
#define INLINE_FOR_SPEED INLINE
#define UNROLL_FOR_SPEED UNROLL
#endif
#define OUT_OF_LINE static __attribute__((noinline, unused))

#endif
