#!/bin/sh
# Prints the time that packages carry: $SOURCE_DATE_EPOCH, else the last commit's, else the tarball's.
if [ -n "${SOURCE_DATE_EPOCH:-}" ]; then
    echo "$SOURCE_DATE_EPOCH"
else
    { [ -e .git ] && git log -1 --format=%ct 2>/dev/null; } || stat -c %Y Makefile
fi
