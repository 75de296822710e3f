# shellcheck shell=bash
# The linkers whose files kiln shrinks, and the tools that meet a shrunk file or wheel afterwards.
install_debian mold lld patchelf
install_conda wheels bin/auditwheel "the tests of shrunk wheels" auditwheel patchelf pip
