/* nvcc and g++ only warn of these, so real sources have them. clang would make them errors. */
#pragma once

#ifdef __clang__
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wnon-pod-varargs"
#endif
