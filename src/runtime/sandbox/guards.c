/* The parts of a writable folder that stay out of reach, because the process loads code from them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/code_places.h"
#include "runtime/sandbox/internal.h"

/* Whatever its kind, nothing on the way to a guarded place can be moved or replaced. */
typedef enum GuardKind { GUARD_WAY, GUARD_LIBRARIES, GUARD_ALL } GuardKind;

struct Guards {
    Guards *next;
    GuardKind kind;
    char path[]; /* as in a Place */
};

static bool add_guard(Sandbox *sandbox, const char *path, GuardKind kind)
{
    size_t size = strlen(path) + 1;
    Guards *guard = malloc(sizeof *guard + size);

    if (!guard)
        return false;
    *guard = (Guards){sandbox->guards, kind};
    memcpy(guard->path, path, size);
    sandbox->guards = guard;
    return true;
}

/* The path is followed a part at a time, since it may not exist yet, and a link on the way must stay as it is too. */
static bool guard_place(const char *path, bool is_searched, void *sandbox)
{
    char reached[PATH_MAX] = "", real[PATH_MAX];

    if (path[0] != '/' && !getcwd(reached, sizeof reached))
        return true; /* Nothing can be found in a folder that is gone. */
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size_t end = reached[0] && reached[1] ? strlen(reached) : 0;

        size = strcspn(path, "/");
        if (end + 1 + size >= sizeof reached)
            break;
        reached[end] = '/';
        *(char *)mempcpy(reached + end + 1, path, size) = '\0';
        if (!realpath(reached, real) || strcmp(real, reached) == 0)
            continue;
        if (!add_guard(sandbox, reached, GUARD_WAY))
            return false;
        memcpy(reached, real, strlen(real) + 1);
    }
    return add_guard(sandbox, strcmp(reached, "/") == 0 ? "" : reached, is_searched ? GUARD_LIBRARIES : GUARD_ALL);
}

bool guards_create(Sandbox *sandbox)
{
    return sandbox->guards || os_each_code_place(guard_place, sandbox);
}

static bool objects_to(const Guards *guard, const char *path, Change change)
{
    if (change >= CHANGE_ENTRY && path_is_within(guard->path, path))
        return true;
    if (guard->kind == GUARD_WAY || !path_is_within(path, guard->path))
        return false;
    return guard->kind == GUARD_ALL || change == CHANGE_TREE || os_is_library_name(strrchr(path, '/') ?: "");
}

bool guards_permit(const Sandbox *sandbox, const Place *place, Change change)
{
    for (const Guards *guard = sandbox->guards; guard; guard = guard->next) {
        if (objects_to(guard, place->path, change))
            return !fail(HOST_DENIED | GRANT_ALL | GRANT_WRITE);
    }
    return true;
}

void guards_free(Guards *guards)
{
    while (guards) {
        Guards *next = guards->next;

        free(guards);
        guards = next;
    }
}
