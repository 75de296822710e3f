# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy 'tests/fuzz/*.c' -std=c11
