/* Codes one bit with the probability that its contexts give, and learns from it.
 *
 * Each weight moves by the error times a rate, which is logistic regression:
 *
 *     P(1) = 8/9, and the bit is 0      error -8/9      at a rate of 1/2, each weight loses 4/9
 *
 * That is all that `smallest` does. In `extreme` a weight's rate falls as it gathers evidence. A
 * context there also keeps the share of ones that followed it, and a mixer, which learns the same
 * way, weighs those shares and the regression's answer. */
#ifndef KILN_MODEL_DECIDE_H
#define KILN_MODEL_DECIDE_H

#include "predictor.h"

INLINE int32_t value_of_weight(uint32_t weight) {
    return (int32_t)weight >> EVIDENCE_BITS;
}

INLINE int32_t odds_of_sum(int32_t sum) {
    return clamp(sum >> 9, -ODDS_LIMIT, ODDS_LIMIT - 1);
}

INLINE uint32_t evidence_of(int32_t error) {
    return (uint32_t)(abs(error) + 3072) >> 12;
}

INLINE void train_weight(const predictor *p, uint32_t *weight, int32_t error) {
    uint32_t evidence = *weight & EVIDENCE_MASK;
    uint32_t step = (uint32_t)(error * p->rates[evidence] + 512) & ~(uint32_t)EVIDENCE_MASK;
    *weight += step + (evidence < MOST_EVIDENCE ? evidence_of(error) : 0);
}

#if KILN_MODEL_STRONG

/* The mixer's weights are in 65,536ths, and stored as the change from these. */
enum { FIRST_REGRESSION_WEIGHT = 45000, FIRST_SHARE_WEIGHT = 5000 };

enum {
    NEGLIGIBLE_ERROR = 400, /* most bits are foreseen so well that learning would only take time */
    MIXER_RATE = 22,
    YOUNG_MIXER = 4000,  /* until it has been used this often, a mixer learns faster */
    MOST_SIGHTINGS = 60, /* so that a share keeps following changes */
};

/* The cell, or a fresh one if another context has it. Which of the two cannot be foreseen, so this
 * does not branch. */
INLINE context_cell claimed(const context_cell *stored, uint32_t context) {
    uint8_t check = (uint8_t)(context >> 24);
    uint64_t bytes;
    context_cell cell;
    memcpy(&bytes, stored, sizeof bytes);
    bytes &= 0 - (uint64_t)(stored->check == check);
    memcpy(&cell, &bytes, sizeof cell);
    cell.check = check;
    return cell;
}

OUT_OF_LINE bool decide(predictor *p, const decision *d, bool bit) {
    mixer *mix = &p->mixers[d->field * MIXERS_PER_FIELD + d->mixer];
    context_cell *cells[MOST_CONTEXTS], found[MOST_CONTEXTS];
    uint32_t *input_weights[MOST_CONTEXTS];
    int32_t inputs[MOST_CONTEXTS], sum = 0;
    int64_t mixed = 0;
    const unsigned count = d->count;
    for (unsigned i = 0; i < count; i++) {
        cells[i] = &p->cells[d->contexts[i] & p->cell_mask];
        __builtin_prefetch(cells[i]);
    }
    for (unsigned i = 0; i < count; i++) {
        context_cell cell = found[i] = claimed(cells[i], d->contexts[i]);
        sum += value_of_weight(cell.weight);
        inputs[i] = p->odds[(cell.share >> 4) + 2048];
        input_weights[i] = &mix->shares[i][p->sighting_classes[cell.sightings]];
        mixed += (int64_t)inputs[i] * (int32_t)(*input_weights[i] + FIRST_SHARE_WEIGHT);
    }
    int32_t regression = odds_of_sum(sum);
    mixed += (int64_t)regression * (int32_t)(mix->regression + FIRST_REGRESSION_WEIGHT);
    int32_t probability = p->probabilities[ODDS_LIMIT + odds_of_sum((int32_t)(mixed >> 7))];
    bit = code_bit(&p->coder, (uint32_t)probability, bit);

    int32_t error = (bit ? CERTAIN : 0) - probability;
    if (abs(error) < NEGLIGIBLE_ERROR)
        return bit;

    int32_t step = error * (MIXER_RATE + YOUNG_MIXER / (mix->uses + 100)) >> 6;
    int32_t regression_error = (bit ? CERTAIN : 0) - p->probabilities[ODDS_LIMIT + regression];
    int32_t target = bit ? INT16_MAX : INT16_MIN;
    mix->uses += mix->uses < YOUNG_MIXER;
    mix->regression += (uint32_t)((step * regression + 4096) >> 13);
    for (unsigned i = 0; i < count; i++) {
        context_cell cell = found[i];
        *input_weights[i] += (uint32_t)((step * inputs[i] + 4096) >> 13);
        train_weight(p, &cell.weight, regression_error);
        cell.share =
            (int16_t)(cell.share + ((target - cell.share) * p->share_rates[cell.sightings] >> 15));
        cell.sightings = (uint8_t)(cell.sightings + (cell.sightings < MOST_SIGHTINGS));
        *cells[i] = cell;
    }
    return bit;
}

#else

INLINE bool decide(predictor *p, const decision *d, bool bit) {
    enum { RATE = 1100 }; /* in 2,048ths */
    int16_t *weights[MOST_CONTEXTS];
    int32_t sum = 0;
    UNROLL
    for (unsigned i = 0; i < d->count; i++) {
        weights[i] = &p->cells[d->contexts[i] & p->cell_mask].weight;
        sum += *weights[i];
    }
    int32_t probability =
        p->probabilities[ODDS_LIMIT + clamp(sum >> 4, -ODDS_LIMIT, ODDS_LIMIT - 1)];
    bit = code_bit(&p->coder, (uint32_t)probability, bit);
    int32_t error = (bit ? CERTAIN : 0) - probability;
    int32_t step = (error * RATE + CERTAIN / 2) >> 16;
    UNROLL
    for (unsigned i = 0; i < d->count; i++)
        *weights[i] = (int16_t)(*weights[i] + step);
    return bit;
}

#endif

/* A bit with two contexts, for things that are rare. */
OUT_OF_LINE bool code_flag(predictor *p, field_name field, uint32_t purpose, uint32_t detail,
                           bool bit) {
    decision d;
    start_decision(&d, field, MIXERS_PER_FIELD - 1);
    add_context(&d, hash3(purpose, 0, 1));
    add_context(&d, hash3(purpose, detail, 2));
    return decide(p, &d, bit);
}

#endif
