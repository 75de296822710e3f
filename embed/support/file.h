/* Files. Every output is written under another name and renamed, so it is whole or absent. */
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include "fail.h"
#include "text.h"

#include <time.h>

#define FILE_MAX_BYTES (UINT64_C(64) << 30)

/* The bytes are aligned to 16 and followed by a NUL. */
bool file_read(const char *path, span *out);

/* Fails, naming `path`, if the bytes are git-lfs's stand-in for the file. */
bool file_refuse_lfs_pointer(const char *path, span bytes);

/* Both create missing folders. file_update leaves a file alone that already has these bytes. */
bool file_write(const char *path, span bytes);
bool file_update(const char *path, span bytes);

/* The same for contents that come in pieces, which saves copying a pack of gigabytes. */
typedef VEC(span) pieces;
bool file_write_pieces(const char *path, pieces contents);
bool file_update_pieces(const char *path, pieces contents);

/* A name beside `path`, for another program to write. It is removed at exit or on a signal. */
const char *file_temporary(const char *path, const char *extension);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
bool file_rename(const char *from, const char *to);
bool file_make_parents(const char *path);

/* NULL means now. */
bool file_set_time(const char *path, const struct timespec *time);
bool file_time(const char *path, struct timespec *out);

const char *path_base(const char *path);
char *path_folder(const char *path);

/* Symbolic links resolved, or `path` itself where that fails. */
const char *path_real(const char *path);

/* What follows the last dot of the file name, in lower case. */
char *path_extension(const char *path);

#endif
