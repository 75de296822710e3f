"""Macros that some compiler driver would alter, and a source that compiles only if none was."""

FLAGS = r"""-DLIST=1,2,3 '-DADD(a,b)=((a)+(b))' '-DTEXT="a, b $$HOME `x` \\ \"q\""' "-DLETTER='c'" -DBARE -DEMPTY= \
    -DFILE_NAME=lib.a -DGONE=1 -UGONE -UBACK -DBACK=2 '-DTWICE=(1,2)' -DTWICE=7 '-DESCAPED=4\,5'"""

CHECKS = r"""
constexpr int list[] = {LIST}, escaped[] = {ESCAPED};
constexpr struct { int a; } lib = {9};
constexpr bool same(const char *a, const char *b) { return *a == *b && (!*a || same(a + 1, b + 1)); }
static_assert(sizeof list == 12 && sizeof escaped == 8 && ADD(2, 3) == 5 && LETTER == 'c' && FILE_NAME == 9, "");
static_assert(same(TEXT, "a, b $HOME `x` \\ \"q\""), "");
static_assert(BARE == 1 && EMPTY 1 == 1 && BACK == 2 && TWICE == 7, "");
#ifdef GONE
#error GONE is defined
#endif
"""
