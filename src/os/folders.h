/* A set of granted folders, and paths that can't leave them.
 *
 * A path is resolved here, a part at a time, and the system is asked only about the parts that lie in a granted folder.
 * So nothing can be learnt of the rest, not even whether it exists. The result has no `..` and no symbolic link in it,
 * and place_open refuses a link that appears afterwards. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* A list; NULL is the empty one. A grant may also be of a single file. */
typedef struct Folders Folders;

/* False, with errno, if the path leads nowhere. */
bool folders_add(Folders **folders, const char *path, bool is_writable);
void folders_free(Folders *folders);

typedef struct Place {
    char path[PATH_MAX]; /* absolute, with no slash at its end: "" is the root */
    bool is_readable, is_writable;
    bool is_removable;  /* its folder is writable too */
    bool is_named;      /* by a grant */
    bool is_on_the_way; /* to a granted folder */

    /* For the *at calls, which must not follow a link. Valid from place_open to place_close. */
    int directory;
    const char *name;
} Place;

/* For two paths like a Place's. A folder is within itself. */
bool path_is_within(const char *path, const char *folder);

/* False, with errno, for a path that is malformed or that breaks off inside a granted folder. */
bool place_find(Place *place, const Folders *folders, const char *path, bool follows_last_link);

bool place_open(Place *place);

/* Passes a call's result on, and keeps its errno. */
int place_close(Place *place, int result);
