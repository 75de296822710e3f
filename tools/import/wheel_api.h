/* libzip and libcrypto, which are opened when a wheel is met. Linking them would double the time
 * that the command takes to start, in every step of a build. */
#ifndef IMPORT_WHEEL_API_H
#define IMPORT_WHEEL_API_H

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdbool.h>
#include <zip.h>

// clang-format off
#define ZIP_FUNCTIONS(X) \
    X(zip_close) \
    X(zip_delete) \
    X(zip_discard) \
    X(zip_error_fini) \
    X(zip_error_init) \
    X(zip_error_strerror) \
    X(zip_fclose) \
    X(zip_file_add) \
    X(zip_file_set_external_attributes) \
    X(zip_file_set_mtime) \
    X(zip_file_strerror) \
    X(zip_fopen_index) \
    X(zip_fread) \
    X(zip_get_num_entries) \
    X(zip_name_locate) \
    X(zip_open_from_source) \
    X(zip_set_file_compression) \
    X(zip_source_buffer) \
    X(zip_source_buffer_create) \
    X(zip_source_close) \
    X(zip_source_free) \
    X(zip_source_keep) \
    X(zip_source_open) \
    X(zip_source_read) \
    X(zip_source_stat) \
    X(zip_stat_index) \
    X(zip_strerror)
#define CRYPTO_FUNCTIONS(X) X(EVP_EncodeBlock) X(SHA256)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define WHEEL_API_FIELD(function) __typeof__(function) *function;

typedef struct {
    ZIP_FUNCTIONS(WHEEL_API_FIELD)
    CRYPTO_FUNCTIONS(WHEEL_API_FIELD)
} wheel_functions;

extern wheel_functions wheel_api;

/* Fills wheel_api. */
bool wheel_api_open(void);

#endif
