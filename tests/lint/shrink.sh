# shellcheck shell=bash
tidy 'tests/programs/shrink/*.c' -std=c11 -DNUMBER=0 '-DFATBIN="/dev/null"'
