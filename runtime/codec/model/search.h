/* Finds a new place for a pointer that has lost its way: nearby in the reference kernel, or
 * wherever the last few instructions were seen before.
 *
 *     earlier   ... MUFU.RCP  FFMA  FFMA  |  FSETP ...      filed under those three
 *     now       ... MUFU.RCP  FFMA  FFMA  |                 so FSETP is expected
 */
#ifndef KILN_MODEL_SEARCH_H
#define KILN_MODEL_SEARCH_H

#include "code_model.h"

INLINE bool has_three_hits(const match_pointer *pointer) {
    return pointer->shape_hits >> 13 == 7;
}

/* Recent hits count for more. */
INLINE uint32_t score_of(uint32_t hits) {
    return count_ones(hits) + RECENT_HIT_WORTH * count_ones(hits >> 13);
}

/* Moves the pointer to `place`, if the last few instructions before it are the very same. */
OUT_OF_LINE void consider_copy(match_pointer *pointer, const instruction_history *h, uint32_t now,
                               uint32_t place) {
    enum { COPY_LENGTH = 2, COPY_BONUS = 6 };
    const instruction *there = h->instructions.at + place, *here = h->instructions.at + now;
    for (int back = 1; back <= COPY_LENGTH; back++)
        if (there[-back].shape != here[-back].shape || !same_operands(there - back, here - back))
            return;
    uint32_t hits = equal_shapes(h->shapes.at + place - 16, h->shapes.at + now - 16);
    if (score_of(hits) + COPY_BONUS < score_of(pointer->shape_hits))
        return;
    aim_pointer(pointer, place);
    pointer->in_order_hits = pointer->shape_hits = pointer->exact_hits = hits;
    pointer->exact_run = 1;
}

/* Moves the pointer to `place`, if the code before it looks more like the code before `now` than
 * what the pointer has been following. */
OUT_OF_LINE void consider_place(match_pointer *pointer, const instruction_history *h,
                                const shape_dictionary *dictionary, uint32_t now, uint32_t place,
                                uint32_t bonus) {
    enum { COST_OF_MOVING = 2 };
    uint32_t hits = equal_shapes(h->shapes.at + place - 16, h->shapes.at + now - 16);
    if (!(hits & NEWEST_HIT))
        return;
    const instruction *there = h->instructions.at + place - 16,
                      *here = h->instructions.at + now - 16;
    uint32_t exact = 0;
    if (STRONG) {
        uint32_t to_beat = score_of(pointer->shape_hits) + score_of(pointer->exact_hits);
        if (2 * score_of(hits) + bonus <= to_beat)
            return;
        for (unsigned i = 0; i < 16; i++)
            exact |= (uint32_t)same_operands(there + i, here + i) << i;
        exact &= hits;
        if (score_of(hits) + score_of(exact) + bonus <= to_beat)
            return;
    } else if (score_of(hits) + bonus <= score_of(pointer->shape_hits) + COST_OF_MOVING) {
        return;
    }
    aim_pointer(pointer, place);
    pointer->in_order_hits = pointer->shape_hits = hits;
    pointer->exact_hits = exact;
    for (hits &= RELEARNT_HITS; hits; hits &= hits - 1) {
        unsigned i = (unsigned)__builtin_ctz(hits);
        bind_registers(pointer, &dictionary->shapes.at[here[i].shape], there + i, here + i);
    }
}

/* Looks in the reference kernel, around the place where the current instruction should be. */
OUT_OF_LINE void search_reference(code_model *m, uint32_t now) {
    enum { REACH = STRONG ? 96 : 32 };
    const uint16_t *shapes = m->history.shapes.at;
    uint32_t from = m->anchor > HISTORY_MARGIN + REACH ? m->anchor - REACH : HISTORY_MARGIN;
    uint32_t to = smaller(m->anchor + REACH, m->reference_end), best = 0, best_score = 0;
    for (uint32_t block = from; block < to; block += 16) {
        uint32_t places = places_of_shape(shapes + block - 1, shapes[now - 1]) &
                          places_of_shape(shapes + block - 2, shapes[now - 2]);
        for (; places; places &= places - 1) {
            uint32_t place = block + (uint32_t)__builtin_ctz(places);
            uint32_t score = 128 * score_of(equal_shapes(shapes + place - 16, shapes + now - 16)) -
                             (uint32_t)abs((int32_t)(place - m->anchor));
            if (place < to && score > best_score) {
                best = place;
                best_score = score;
            }
        }
    }
    if (best != 0 && best != m->pointers[0].next)
        consider_place(&m->pointers[0], &m->history, &m->dictionary, now, best, REFERENCE_BONUS);
}

/* Files the place `now` under the instructions before it, and offers each pointer that has just
 * been wrong the last place that was filed alike. */
INLINE void search_history(code_model *m, uint32_t now) {
    const uint16_t *here = m->history.shapes.at + now;
    const instruction *last = &m->history.instructions.at[now - 1];
    uint32_t pair = (uint32_t)here[-1] << 16 | here[-2];
    uint32_t registers = last->operands[KILN_SLOT_RESULT] |
                         (uint32_t)last[-1].operands[KILN_SLOT_RESULT] << 8 |
                         (uint32_t)last[-1].operands[KILN_SLOT_A] << 16;
    uint32_t hashes[SEARCHES] = {
        hash3(pair, (uint32_t)here[-3] << 16 | here[-4], (uint32_t)here[-5] << 16 | here[-6]),
        hash2(pair, last->immediate),
        hash3(pair + last->immediate, kiln_load32(last->operands), registers),
    };
    match_pointer *first = &m->pointers[0];
    if (m->anchor != 0) {
        bool is_on_reference = first->next - m->anchor + 256 < 512 && has_three_hits(first);
        m->anchor = is_on_reference ? first->next : m->anchor + 1;
        bool is_lost = count_ones(first->shape_hits >> 12) <= 2;
        if (is_lost)
            search_reference(m, now);
    }
    UNROLL
    for (unsigned k = 0; k < SEARCHES; k++) {
        uint32_t *seen = &m->last_seen[k * (m->seen_mask + 1) + (hashes[k] & m->seen_mask)];
        match_pointer *pointer = &m->pointers[k % POINTERS];
        /* The one pointer of `smallest` leaves code of the right shapes for an exact copy only. */
        bool wants_copy = !STRONG && k == SEARCH_OPERANDS;
        bool is_content =
            pointer->exact_run > 0 || (!STRONG && !wants_copy && has_three_hits(pointer));
        uint32_t place = is_content ? 0 : *seen;
        *seen = now;
        if (place == 0 || place == pointer->next)
            continue;
        if (wants_copy)
            consider_copy(pointer, &m->history, now, place);
        else
            consider_place(pointer, &m->history, &m->dictionary, now, place,
                           k == SEARCH_IMMEDIATE ? IMMEDIATE_SEARCH_BONUS : SEARCH_BONUS);
    }
}

#endif
