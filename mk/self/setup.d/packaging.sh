# shellcheck shell=bash
# What the tests of installing, CMake, the wheel and the users' workflow run.
install_debian git clang-tidy cmake ninja-build dpkg-dev mandoc zsh fish python3-pip python3-yaml
install_debian python3-torch
install_conda actionlint bin/actionlint "the check of the users' CI workflow" --no-deps actionlint
