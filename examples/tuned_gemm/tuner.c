#include "blas.h"
#include "problem.h"

int main(int argc, char **argv) {
    return kiln_tune_main(argc, argv, blas_kiln_pack, &gemm_problem, 1);
}
