# shellcheck shell=bash disable=SC2154 # lint.sh sets `vendors`
tidy tests/programs/comgr_lookup.c -std=c11 "${vendors[@]}"
