# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy 'runtime/addons/shim/*.c' -std=c11
tidy runtime/addons/shim/entries.c -std=c11 -DKILN_SHIM_STATIC
tidy tests/programs/shim/steps.c -std=c11
tidy tests/programs/shim/by_hand.c -std=c11 '-DFATBIN="/dev/null"'
