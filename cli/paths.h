/* The paths that name inputs: a file, - for standard input, or ARCHIVE:MEMBER. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How messages name a path. */
static inline const char *cli_label_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* Of ARCHIVE:MEMBER, gives the member; of any other path, NULL. */
static inline const char *cli_split_path(const char *path, char file[PATH_MAX])
{
    const char *colon = access(path, F_OK) != 0 && errno == ENOENT ? strrchr(path, ':') : NULL;
    (void)snprintf(file, PATH_MAX, "%.*s", colon ? (int)(colon - path) : PATH_MAX - 1, path);
    return colon ? colon + 1 : NULL;
}

#endif
