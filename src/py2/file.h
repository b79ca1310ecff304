/* The type file, over the binary streams of _io. */
#pragma once

#include "object/object.h"

typedef struct File {
    Object object;
    Field stream; /* EMPTY once closed */
    Field name, mode, encoding, errors;
    Field closer; /* or EMPTY: called after the stream is closed, and gives what close() returns */
    bool readable, writable, flushes_lines, flushes_always;
    bool universal, after_return; /* any line end reads as \n; the last byte read was \r */
    uint8_t line_ends_seen;
    int softspace;
} File;

extern const TypeSpec file_spec;

/* For os.fdopen, os.popen and the standard streams. `buffering` is as for open(). */
File *file_from_descriptor(Vm *vm, int fd, Value name, const char *mode, int buffering, bool owns_descriptor);

/* A unicode goes in the file's encoding. */
void file_write_text(Vm *vm, File *file, Value text);

/* Sets sys.stdin, stdout and stderr. */
void files_open_standard(Vm *vm);
