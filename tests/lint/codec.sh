# shellcheck shell=bash
for file in tests/bench/codec_speed.c tests/programs/decode_target.c; do
    tidy "$file" -std=c11
done
