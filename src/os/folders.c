#include "os/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

struct Folders {
    Folders *next;
    bool is_writable;
    const char *spelling; /* as it was granted, which may be through links; it follows `path` */
    char path[];
};

static bool fail(int error)
{
    errno = error;
    return false;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);

    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/');
}

static void judge(Place *place, const Folders *folders)
{
    place->is_readable = place->is_writable = place->is_removable = place->is_named = place->is_on_the_way = false;
    for (const Folders *folder = folders; folder; folder = folder->next) {
        bool is_inside = path_is_within(place->path, folder->path), is_same = strcmp(place->path, folder->path) == 0;

        place->is_readable |= is_inside;
        place->is_writable |= is_inside && folder->is_writable;
        place->is_removable |= is_inside && folder->is_writable && !is_same;
        place->is_named |= is_same;
        place->is_on_the_way |=
            path_is_within(folder->path, place->path) || path_is_within(folder->spelling, place->path);
    }
}

/* ---- Resolving ---- */

static void go_up(Place *place)
{
    char *slash = strrchr(place->path, '/');

    if (slash)
        *slash = '\0';
}

static bool go_down(Place *place, const Folders *folders, const char *name, size_t size)
{
    size_t end = strlen(place->path);

    if (end + 1 + size >= sizeof place->path)
        return fail(ENAMETOOLONG);
    place->path[end] = '/';
    *(char *)mempcpy(place->path + end + 1, name, size) = '\0';
    for (const Folders *folder = folders; folder; folder = folder->next) {
        if (strcmp(place->path, folder->spelling) == 0)
            memcpy(place->path, folder->path, strlen(folder->path) + 1);
    }
    return true;
}

/* Puts the target of the link at `place` in front of `rest`, as the new contents of `pending`. */
static bool follow_link(Place *place, char pending[PATH_MAX], const char *rest)
{
    char target[PATH_MAX];
    ssize_t size = readlink(place->path, target, sizeof target);
    size_t left = strlen(rest) + 1;

    if (size <= 0)
        return false;
    if ((size_t)size + left > PATH_MAX)
        return fail(ENAMETOOLONG);
    memmove(pending + size, rest, left);
    memcpy(pending, target, (size_t)size);
    if (target[0] == '/')
        place->path[0] = '\0';
    go_up(place);
    return true;
}

static bool start_walk(Place *place, char pending[PATH_MAX], const char *path)
{
    size_t size = strlen(path);

    if (!size || size >= PATH_MAX)
        return fail(size ? ENAMETOOLONG : ENOENT);
    memcpy(pending, path, size + 1);
    if (path[0] != '/' && !getcwd(place->path, sizeof place->path))
        return false;
    if (path[0] == '/' || !place->path[1])
        place->path[0] = '\0';
    return true;
}

bool place_find(Place *place, const Folders *folders, const char *path, bool follows_last_link)
{
    char pending[PATH_MAX];
    const char *rest = pending;
    struct stat status;

    if (!start_walk(place, pending, path))
        return false;
    for (int links = 0; *(rest += strspn(rest, "/"));) {
        const char *name = rest;
        size_t size = strcspn(name, "/");

        rest += size;
        if (size <= 2 && strncmp(name, "..", size) == 0) {
            if (size == 2)
                go_up(place);
            continue;
        }
        if (!go_down(place, folders, name, size))
            return false;
        judge(place, folders);
        if (!place->is_readable || (!*rest && !follows_last_link))
            continue;
        if (lstat(place->path, &status) != 0) {
            if (rest[strspn(rest, "/")])
                return false;
        } else if (S_ISLNK(status.st_mode)) {
            if (++links > MOST_LINKS)
                return fail(ELOOP);
            if (!follow_link(place, pending, rest))
                return false;
            rest = pending;
        } else if (*rest && !S_ISDIR(status.st_mode)) {
            return fail(ENOTDIR);
        }
    }
    judge(place, folders);
    return true;
}

/* ---- Getting there ---- */

bool place_open(Place *place)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    char *name = place->path + 1;

    place->directory = open("/", flags);
    if (!place->path[0]) {
        place->name = ".";
        return place->directory >= 0;
    }
    for (char *slash; place->directory >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        place->directory = place_close(place, openat(place->directory, name, flags));
        *slash = '/';
    }
    place->name = name;
    return place->directory >= 0;
}

int place_close(Place *place, int result)
{
    int error = errno;

    close(place->directory);
    errno = error;
    return result;
}

/* ---- The list ---- */

bool folders_add(Folders **folders, const char *path, bool is_writable)
{
    char real[PATH_MAX];
    Place spelled;

    if (!realpath(path, real) || !place_find(&spelled, NULL, path, false))
        return false;
    if (!real[1])
        real[0] = '\0';

    size_t real_size = strlen(real) + 1, spelled_size = strlen(spelled.path) + 1;
    Folders *folder = malloc(sizeof *folder + real_size + spelled_size);
    if (!folder)
        return false;
    *folder = (Folders){*folders, is_writable};
    folder->spelling = memcpy(mempcpy(folder->path, real, real_size), spelled.path, spelled_size);
    *folders = folder;
    return true;
}

void folders_free(Folders *folders)
{
    while (folders) {
        Folders *next = folders->next;

        free(folders);
        folders = next;
    }
}
