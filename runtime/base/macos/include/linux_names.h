/* Comes before each of the command's files on macOS, and gives it the names that it uses on Linux.
 */
#ifndef KILN_LINUX_NAMES_H
#define KILN_LINUX_NAMES_H

#define st_mtim st_mtimespec
#define st_ctim st_ctimespec

extern char **environ;

/* Only the command's main thread starts programs, so nothing can start a program between these
 * calls. */
#define pipe2(ends, close_on_exec) \
    (pipe(ends) || fcntl((ends)[0], F_SETFD, FD_CLOEXEC) || fcntl((ends)[1], F_SETFD, FD_CLOEXEC))

#endif
