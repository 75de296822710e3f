/* Finds for each kernel the earlier kernels that it most resembles.
 *
 * A kernel is sampled as hashes of a few instructions in a row, less their registers. Each sample
 * that an earlier kernel has too is a vote for that kernel. A kernel of the same name, which is the
 * same source for another target, has a head start; an exact copy needs no vote.
 *
 *     sort<int, 128> for sm_90     410 votes for sort<int, 128> for sm_80: first reference
 *                                  380 votes for sort<int, 64> for sm_90: second reference
 */
#include "block_plan.h"

#include "hash.h"
#include "layout/little_endian.h"

#include <stdlib.h>

enum { SAMPLE_BITS = 18, SAMPLE_WAYS = 8, ONE_SAMPLE_IN = 4 };

/* The latest piece with each key. Keys that collide replace each other. */
typedef struct {
    uint32_t *pieces;
    size_t mask;
} piece_index;

static bool create_index(piece_index *index, size_t piece_count) {
    for (index->mask = 255; index->mask < 16 * piece_count;)
        index->mask = index->mask * 2 + 1;
    index->pieces = calloc(index->mask + 1, sizeof *index->pieces);
    return index->pieces != NULL;
}

static uint32_t exchange(piece_index *index, uint64_t key, uint32_t piece) {
    uint32_t earlier = index->pieces[key & index->mask];
    index->pieces[key & index->mask] = piece;
    return earlier;
}

static bool is_code(const planned_piece *piece) {
    return piece->kind == KILN_PIECE_KERNEL || piece->kind == KILN_PIECE_FUNCTION;
}

static bool is_copy_of(const block_plan *plan, const planned_piece *piece,
                       const planned_piece *other) {
    if (piece->kind != KILN_PIECE_KERNEL || other->kind != piece->kind ||
        other->size != piece->size)
        return false;
    if (plan->images[piece->image].dialect != plan->images[other->image].dialect)
        return false;
    return memcmp(bytes_of_piece(plan, piece), bytes_of_piece(plan, other), piece->size) == 0;
}

/* Sets the first reference of a copy, or of a piece with an earlier namesake. */
static bool find_copies_and_namesakes(block_plan *plan) {
    piece_index names = {0}, contents = {0};
    bool done =
        create_index(&names, plan->pieces.count) && create_index(&contents, plan->pieces.count);
    for (uint32_t i = 1; done && i < plan->pieces.count; i++) {
        planned_piece *piece = &plan->pieces.at[i];
        if (!is_code(piece))
            continue;
        uint32_t namesake = piece->name ? exchange(&names, piece->name, i) : NO_PIECE;
        uint32_t twin = exchange(
            &contents, kiln_load64(kiln_hash_bytes(bytes_of_piece(plan, piece), piece->size).bytes),
            i);
        if (plan->pieces.at[namesake].name != piece->name ||
            plan->pieces.at[namesake].kind != piece->kind)
            namesake = NO_PIECE;
        if (is_copy_of(plan, piece, &plan->pieces.at[namesake]))
            twin = namesake;
        piece->is_copy = is_copy_of(plan, piece, &plan->pieces.at[twin]);
        piece->references[0] = piece->is_copy ? twin : namesake;
    }
    free(names.pieces);
    free(contents.pieces);
    return done;
}

/* In bytes of machine code, which take longer than other bytes. */
static uint64_t work_of(const planned_piece *piece) {
    if (piece->is_copy)
        return 0;
    return piece->kind == KILN_PIECE_KERNEL ? piece->size : piece->size / 3;
}

static uint64_t work_of_largest_image(const block_plan *plan) {
    uint64_t largest = 0, work = 0;
    for (size_t i = 1; i < plan->pieces.count; i++) {
        const planned_piece *piece = &plan->pieces.at[i];
        work = work_of(piece) + (piece->image == piece[-1].image ? work : 0);
        largest = work > largest ? work : largest;
    }
    return largest;
}

/* A piece with a reference follows it. Those without are dealt out in order, in equal shares of the
 * work, so that neighbours stay together. */
static bool deal_to_lanes(block_plan *plan, size_t lane_bytes) {
    planned_piece *pieces = plan->pieces.at;
    uint64_t *work = calloc(plan->pieces.count + 1, sizeof *work), total = 0, dealt = 0;
    if (!work)
        return false;
    for (size_t i = plan->pieces.count; i-- > 1;) {
        work[i] += work_of(&pieces[i]);
        work[pieces[i].references[0]] += work[i];
    }
    total = work[NO_PIECE] + 1;
    uint64_t wanted = (work_of_largest_image(plan) + lane_bytes / 2) / lane_bytes;
    wanted = wanted < 1 ? 1 : wanted;
    plan->lane_count = wanted > KILN_MOST_LANES ? KILN_MOST_LANES : (uint32_t)wanted;
    for (size_t i = 1; i < plan->pieces.count; i++) {
        if (pieces[i].references[0] != NO_PIECE) {
            pieces[i].lane = pieces[pieces[i].references[0]].lane;
        } else {
            pieces[i].lane = (uint32_t)((dealt + work[i] / 2) * plan->lane_count / total);
            dealt += work[i];
        }
    }
    free(work);
    return true;
}

typedef struct {
    uint32_t (*owners)[SAMPLE_WAYS]; /* the latest pieces with each sample, the newest first */
    uint32_t *votes;                 /* by piece */
    KILN_ARRAY(uint32_t) voted_for;
    uint32_t piece, lane, samples;
    uint64_t recent; /* the last four steps, 16 bits each */
} ballot;

static void add_step(ballot *b, uint64_t step) {
    b->recent = b->recent << 16 | (step * 0x9e3779b97f4a7c15U) >> 48;
    uint64_t hash = (b->recent + b->lane) * 0xc2b2ae3d27d4eb4fU;
    if ((hash >> 32) % ONE_SAMPLE_IN != 0)
        return;
    uint32_t *owners = b->owners[hash >> (64 - SAMPLE_BITS)];
    if (owners[0] == b->piece)
        return;
    b->samples++;
    for (int i = 0; i < SAMPLE_WAYS && owners[i] != NO_PIECE; i++)
        if (b->votes[owners[i]]++ == 0)
            b->voted_for.at[b->voted_for.count++] = owners[i];
    memmove(owners + 1, owners, (SAMPLE_WAYS - 1) * sizeof *owners);
    owners[0] = b->piece;
}

static void sample_piece(ballot *b, const uint8_t *bytes, size_t size, kiln_dialect dialect) {
    if (kiln_is_sass(dialect)) {
        /* The opcode, the immediate's upper bytes and the modifiers. */
        for (size_t at = 0; at < size; at += 16)
            add_step(b, (kiln_load64(bytes + at) & 0xffffff0000000fffU) ^
                            (kiln_load64(bytes + at + 8) & 0xf801ff00U) << 8);
    } else if (dialect != KILN_DIALECT_PTX) {
        for (size_t at = 0; at < size; at += 4)
            add_step(b, kiln_load32(bytes + at) >> 25);
    } else {
        /* Each line, less the digits of its registers and labels. */
        uint64_t line = 0;
        bool in_name = false;
        for (size_t at = 0; at < size; at++) {
            uint8_t c = bytes[at];
            in_name = c == '%' || c == '$' || (in_name && c >= '0');
            line = in_name && c <= '9' ? line : line * 31 + c;
            if (c == '\n') {
                add_step(b, line);
                line = 0;
            }
        }
    }
}

static void choose_references(block_plan *plan, ballot *b) {
    planned_piece *piece = &plan->pieces.at[b->piece];
    uint32_t namesake = piece->references[0], best[2] = {NO_PIECE, NO_PIECE};
    uint64_t best_scores[2] = {0, 0};
    if (namesake != NO_PIECE) {
        if (b->votes[namesake] == 0)
            b->voted_for.at[b->voted_for.count++] = namesake;
        b->votes[namesake] += 1 + b->samples / 4;
    }
    for (size_t i = 0; i < b->voted_for.count; i++) {
        uint32_t number = b->voted_for.at[i];
        const planned_piece *other = &plan->pieces.at[number];
        /* Of two kernels with the same samples, the one of the nearer size is the better. */
        uint64_t larger = other->size > piece->size ? other->size : piece->size;
        uint64_t smaller = other->size + (uint64_t)piece->size - larger;
        uint64_t score =
            (b->votes[number] * (3072 + 1024 * smaller / larger)) << 24 | (number & 0xffffff);
        b->votes[number] = 0;
        if (other->lane != piece->lane || other->kind != piece->kind || score <= best_scores[1])
            continue;
        int rank = score > best_scores[0] ? 0 : 1;
        best[1] = best[0];
        best_scores[1] = best_scores[0];
        best[rank] = number;
        best_scores[rank] = score;
    }
    piece->references[0] = best[0];
    piece->references[1] = best[1];
}

static bool find_references(block_plan *plan) {
    ballot b = {
        .owners = calloc((size_t)1 << SAMPLE_BITS, sizeof *b.owners),
        .votes = calloc(plan->pieces.count, sizeof *b.votes),
    };
    bool done = b.owners && b.votes && KILN_RESERVE(b.voted_for, plan->pieces.count);
    for (b.piece = 1; done && b.piece < plan->pieces.count; b.piece++) {
        const planned_piece *piece = &plan->pieces.at[b.piece];
        if (!is_code(piece) || piece->is_copy)
            continue;
        b.lane = piece->lane;
        b.recent = b.samples = 0;
        b.voted_for.count = 0;
        sample_piece(&b, bytes_of_piece(plan, piece), piece->size,
                     plan->images[piece->image].dialect);
        choose_references(plan, &b);
    }
    free(b.owners);
    free(b.votes);
    free(b.voted_for.at);
    return done;
}

bool relate_pieces(block_plan *plan, size_t lane_bytes) {
    return find_copies_and_namesakes(plan) && deal_to_lanes(plan, lane_bytes) &&
           find_references(plan);
}
