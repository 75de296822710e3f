# shellcheck shell=bash
# What the tests of the Python package and of Rust run.
install_debian python3-dev python3-numpy python3-pip python3-setuptools python3-venv python3-wheel bindgen clang-15 libclang1-15
command -v cargo >/dev/null || install_debian cargo
