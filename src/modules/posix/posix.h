/* What the files of the posix module share. */
#pragma once

#include "modules/io/io.h"
#include "modules/system.h"
#include "object/bytes.h"
#include "object/gate.h"
#include "object/object.h"
#include "object/struct_sequence.h"
#include "runtime/sys.h"
#include "runtime/threads.h"

#include <sched.h>

/* An argument that names a file. */
typedef struct Path {
    Value value;      /* as errors show it */
    const char *text; /* in the heap; NULL for a descriptor */
    int fd;
} Path;

enum { PATH_OR_DESCRIPTOR = 1 << 0, PATH_OR_NONE = 1 << 1 /* which means "." */ };

Path path_parse(Vm *vm, Value argument, const char *function, const char *parameter, unsigned accepted);

/* Passes a call's result on, or raises an OSError that names the path if it is -1. */
ssize_t path_check(Vm *vm, const Path *path, ssize_t result);

/* A name from the system, as bytes if the path was bytes and else as a str. */
Value path_like(Vm *vm, const Path *path, const char *name, size_t size);

/* The descriptor in a Path, for a call that goes around the host table. */
static inline int path_descriptor(Vm *vm, const Path *path)
{
    require_grant(vm, GRANT_ALL, "a descriptor in place of this path");
    return path->fd;
}

/* A dir_fd argument: AT_FDCWD for None. */
int directory_descriptor(Vm *vm, Value argument);

/* A user or group number. -1 stays -1 in both directions. */
uint32_t id_parse(Vm *vm, Value argument, const char *what);
Value id_value(uint32_t id);
gid_t *group_array(Vm *vm, Value groups, size_t *count);

/* A NULL-terminated array of paths, as exec wants. */
char **text_array(Vm *vm, Value iterable);

extern const StructSequenceSpec stat_result_spec;
Value stat_result_new(Vm *vm, const struct stat *status);

/* As stat, lstat or fstatat. */
int path_status(Vm *vm, int directory, const char *path, bool follow, struct stat *status);

/* What exec and spawn pass on. The three messages are for a wrong type, an empty list and an empty first item. */
char **program_arguments(Vm *vm, Value arguments, const char *not_a_list, const char *empty, const char *unnamed);
char **program_environment(Vm *vm, Value mapping);

/* From an os.sched_param. */
struct sched_param scheduling_parameters(Vm *vm, Value parameters);

/* For calls that may give -1 and mean it. errno was zero before. */
Value int_unless_errno(Vm *vm, long result);

/* os.fork: process_fork that raises if it fails, and warns if there are threads. */
pid_t process_fork_or_raise(Vm *vm);

/* fork, with the handlers of register_at_fork. Gives -1 and sets errno if it fails. */
pid_t process_fork(Vm *vm);

/* Runs the handlers that register_at_fork has for a child, after a fork that the VM's host made. */
void process_greet_child(Vm *vm);

struct rusage;
Value resource_usage_new(Vm *vm, const struct rusage *usage);

void posix_add_status(Vm *vm, Module *module);
void posix_add_files(Vm *vm, Module *module);
void posix_add_paths(Vm *vm, Module *module);
void posix_add_directories(Vm *vm, Module *module);
void posix_add_descriptors(Vm *vm, Module *module);
void posix_add_processes(Vm *vm, Module *module);
void posix_add_environment(Vm *vm, Module *module);
void posix_add_configuration(Vm *vm, Module *module);
void posix_add_terminals(Vm *vm, Module *module);
void posix_add_spawn(Vm *vm, Module *module);
void posix_add_scheduling(Vm *vm, Module *module);
void posix_add_linux(Vm *vm, Module *module);

static inline void module_add_record(Vm *vm, Module *module, const StructSequenceSpec *spec)
{
    module_add(vm, module, strrchr(spec->name, '.') + 1, to_value(struct_sequence_type(vm, spec)));
}

/* For a call whose only result is whether it failed. */
static inline Value none_unless_failed(Vm *vm, ssize_t result)
{
    check_result(vm, result);
    return NONE;
}

#define INT_ARG(n) ((int)arg[n].index)
