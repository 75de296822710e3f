#!/usr/bin/env bash
# Adds the functions that a vendor's libraries export to one of the tables, and prints the new ones.
#
#   runtime/addons/stubs/learn.sh cuda /usr/local/cuda/lib64/stubs/libcuda.so
set -euo pipefail
export LC_ALL=C

case ${1:-} in
cuda) public='^cu[A-Z]' ;;
nvrtc) public='^nvrtc[A-Z]' ;;
hip) public='^(hip[A-Z]|__hip[A-Z]|_Z[0-9]+hip)' ;;
hiprtc) public='^hiprtc[A-Z]' ;;
hsa) public='^hsa_[a-z]' ;;
*) public= ;;
esac
if [ -z "$public" ] || [ $# -lt 2 ]; then
    echo "usage: $0 cuda|nvrtc|hip|hiprtc|hsa LIBRARY..." >&2
    exit 2
fi
table=$(dirname "$0")/$1.names
shift

exported=$(nm -D --defined-only "$@" |
    awk -v public="$public" '$2 ~ /^[TW]$/ && $3 ~ public { sub(/@.*/, "", $3); print $3 }' | sort -u)
if [ -z "$exported" ]; then
    echo "$0: no function of that API in $*" >&2
    exit 1
fi
comm -13 "$table" - <<<"$exported"
sort -u -o "$table" "$table" - <<<"$exported"
