# The codecs are built for speed and the rest of the loader for size, but for these files.

objects_of = $(foreach folder,$(work) $(work)/shared,$(1:%.c=$(folder)/%.o))

# A first launch waits for their loops over every kernel.
$(call objects_of,runtime/pack/index.c): extra += -O2

# Every program links these, and their time is spent in the functions that they call.
$(call objects_of,$(addprefix runtime/codec/,parallel.c plain.c streams/decode_streams.c)): extra += -Os
