# shellcheck shell=bash
# What the tests of the drop-in stubs compile against.
install_debian libhsa-runtime-dev
