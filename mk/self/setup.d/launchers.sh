# shellcheck shell=bash
# What the tests of KILN_LAUNCHER run.
install_debian slurmctld slurmd slurm-client munge
install_conda caches bin/sccache "ccache and sccache" ccache=4.14 sccache=0.11
