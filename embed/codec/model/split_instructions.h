/* Takes machine code apart into shapes and operands (see runtime/codec/model/instruction.h). */
#ifndef EMBED_SPLIT_INSTRUCTIONS_H
#define EMBED_SPLIT_INSTRUCTIONS_H

#include "layout/array.h"
#include "model/instruction.h"

typedef struct {
    uint32_t opcode; /* as in kiln_format */
    uint8_t dialect; /* one for all SASS */
} opcode_key;

/* Numbers shapes and opcodes from 1 in the order of their first use, as the decoder will. Start
 * with all zeros. */
typedef struct {
    KILN_ARRAY(kiln_shape) shapes;
    KILN_ARRAY(opcode_key) opcodes;
    uint16_t *slots;              /* open addressing: shapes' numbers */
    uint16_t used_slots[1 << 13]; /* by a hash of the opcode, the slots that were seen to hold
                                     something */
    KILN_ARRAY(kiln_instruction) instructions;
} instruction_splitter;

/* How many of the bytes make whole instructions. */
size_t size_of_whole_instructions(const uint8_t *code, size_t size, kiln_dialect dialect);

/* Learns which slots each opcode uses: an unused one is 0, but so is R0. A slot that was never
 * seen in use stays in the shape. */
void survey_instructions(instruction_splitter *splitter, const uint8_t *code, size_t size,
                         kiln_dialect dialect);

/* Replaces `instructions`. False if there is no memory, or no number is left for a shape. */
bool split_instructions(instruction_splitter *splitter, const uint8_t *code, size_t size,
                        kiln_dialect dialect);
void free_splitter(instruction_splitter *splitter);

#endif
