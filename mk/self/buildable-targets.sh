#!/usr/bin/env bash
# Prints the demo's targets that this machine can build, and says which it leaves out and why.
# The demo is meant to run anywhere; a real project names its targets and has make stop instead.
set -euo pipefail

build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for target in $(sed -n 's/^demo.targets := //p' kernels/Makefile | xargs); do
    if why=$(MAKEFLAGS='' make -s -f kernels/Makefile KILN_PREFIX="$build" KILN_BUILD="$scratch" \
        demo.targets="$target" "$scratch/kiln/demo/$target/"{front,assemble}.recipe 2>&1); then
        printf '%s ' "$target"
    else
        echo "demo: leaving out $target: $(sed '/^make/d; /KILN_SKIP/d' <<<"${why#*\': }")" >&2
    fi
done
