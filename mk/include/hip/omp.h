/* A file's host half may use OpenMP, whose header clang ships in a package of its own. */
#pragma once
#pragma GCC system_header

#if __has_include_next(<omp.h>)
#include_next <omp.h>
#else
extern "C" {
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void),
    omp_get_num_procs(void), omp_in_parallel(void);
void omp_set_num_threads(int), omp_set_dynamic(int);
double omp_get_wtime(void);
}
#endif
