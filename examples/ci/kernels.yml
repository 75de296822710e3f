# Copy to .github/workflows/. Builds every kiln library of the Makefile for every architecture, and checks
# that each device would get an image. It needs no GPU. kiln is the submodule at KILN_SOURCE.
name: kernels

on: [push, pull_request]

permissions:
  contents: read

env:
  KILN_SOURCE: third_party/kiln

jobs:
  matrix:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: cuda12
            skip: hip
            conda: cuda-nvcc-impl=12.9 cuda-version=12.9
            debian: ""
          - name: cuda13
            skip: hip
            conda: cuda-nvcc-impl=13.0 cuda-version=13.0
            debian: ""
          - name: rocm
            skip: cuda
            conda: --no-deps rocm-device-libs=6.4.3
            debian: hipcc libamdhip64-dev rocm-device-libs lld-15 clang-19 clang-tools-19 lld-19
    env:
      KILN_SKIP: ${{ matrix.skip }}
      KILN_TOOLS: /opt/kiln-tools
      TOOLCHAIN: ${{ matrix.name }}
    steps:
      - name: Install the compilers
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates git make g++ pkg-config \
            libzstd-dev libxxhash-dev liblzma-dev ${{ matrix.debian }}
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install the toolkit
        run: micromamba create -y -p "$KILN_TOOLS/$TOOLCHAIN" --override-channels -c conda-forge ${{ matrix.conda }}
      - name: Build kiln
        run: |
          make -C "$KILN_SOURCE" -j"$(nproc)" install PREFIX="$RUNNER_TEMP/kiln"
          echo "$RUNNER_TEMP/kiln/bin" >>"$GITHUB_PATH"
      - name: Build and check the matrix
        run: |
          make -j"$(nproc)" kiln-matrix NVCC="$KILN_TOOLS/$TOOLCHAIN/bin/nvcc"
          for pack in build/matrix/default/embed/*.kiln; do
            printf '~~~\n%s\n~~~\n' "$(kiln inspect "$pack")" >>"$GITHUB_STEP_SUMMARY"
          done
