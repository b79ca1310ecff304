/* FileIO, as the layers above it use it when they can skip its methods. */
#pragma once

#include "modules/io/stream.h"

typedef struct FileIo {
    Object object;
    int fd;
    bool is_open, closes_fd;
    bool created, readable, writable, appending;
    bool regular;    /* a file on disk, which is never a terminal */
    bool is_counted; /* by open_files_add */
    int8_t seekable; /* 1 or -1; 0 until it is known */
    size_t block_size;
    size_t size_estimate; /* as of opening, or of the last truncate */
    dev_t device;
    ino_t inode;
} FileIo;

/* NULL unless the stream is exactly a FileIO. */
static inline FileIo *as_native_file(Vm *vm, Value stream)
{
    return has_exact_spec(vm, stream, &file_io_spec) ? (FileIo *)stream : NULL;
}

FileIo *file_io_new(Vm *vm, Value name, const char *mode, bool closes_fd, Value opener);

bool file_io_can(Vm *vm, FileIo *file, Ability ability);

/* These give -1 if the call would block. */
ssize_t file_io_read(Vm *vm, FileIo *file, void *data, size_t size);
ssize_t file_io_write(Vm *vm, FileIo *file, const void *data, size_t size);

int64_t file_io_seek(Vm *vm, FileIo *file, int64_t offset, int whence);

/* The ResourceWarning for a file that nobody closed. `source` is the outermost layer. */
void file_io_warn_unclosed(Vm *vm, FileIo *file, Value source);

/* ---- open_files.c. Removing a file doesn't allocate. ---- */

Stake stake_of_file(const FileIo *file); /* of a stream above this file, which may be NULL */

void open_files_add(Vm *vm, FileIo *file);
void open_files_remove(Vm *vm, FileIo *file);

/* Before a read or a write: finalizes the dropped streams of the same file. */
void open_files_settle(Vm *vm, const FileIo *file);
