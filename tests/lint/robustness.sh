# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
process_header=$(header_for process host tests/programs/kernels/process/*.cu)
for program in process plugin faults; do
    tidy "tests/programs/$program.c" "${programs[@]}" -isystem "$process_header"
done
