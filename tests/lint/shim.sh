# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy 'runtime/addons/shim/*.c' -std=c11
