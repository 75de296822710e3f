#include "wheel_api.h"

#include "dynlib.h"
#include "fail.h"

/* The build names the files that go with the headers. Where it does not, it links them. */
#ifndef KILN_ZIP_SONAME
#define KILN_ZIP_SONAME NULL
#define KILN_CRYPTO_SONAME NULL
#endif

#define IMPORT(function) KILN_IMPORT(wheel_functions, required, function)

wheel_functions wheel_api;

static bool open_library(const char *soname, const char *package, const kiln_import *imports) {
    void *handle = dlopen(soname, RTLD_NOW);
    if (!handle)
        return FAIL("reading a wheel takes %s, so install it (%s)", package, dlerror());
    const char *missing = kiln_dynlib_bind(handle, imports, &wheel_api);
    if (missing)
        return FAIL("reading a wheel takes %s, and this system's lacks %s; update it", package,
                    missing);
    return true;
}

bool wheel_api_open(void) {
    static const kiln_import zip[] = {ZIP_FUNCTIONS(IMPORT){0}};
    static const kiln_import crypto[] = {CRYPTO_FUNCTIONS(IMPORT){0}};
    TRY(open_library(KILN_ZIP_SONAME, "libzip", zip));
    return open_library(KILN_CRYPTO_SONAME, "OpenSSL's libcrypto", crypto);
}
