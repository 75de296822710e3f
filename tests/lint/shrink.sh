# shellcheck shell=bash
tidy -DNUMBER=0 '-DFATBIN="0.fatbin"' -- tests/programs/shrink/*.c
