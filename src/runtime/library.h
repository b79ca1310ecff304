/* The packed Lib: the standard library's files, and the bytecode of its modules, inside the binary.
 *
 * Paths here are relative to the Lib's root, with no slash at either end: "json/decoder.py", or "" for the root. */
#pragma once

#include "os/os.h"

/* Where the Lib appears to be: its entry in sys.path, and the start of each __file__ and co_filename in it. */
#define LIBRARY_ROOT "/<krait>/lib/python3.13"

/* Python 2.7's Lib appears beside it. In the archive that is a folder, which no listing of the root shows. */
#define LIBRARY2_FOLDER "python2.7"
#define LIBRARY2_ROOT "/<krait>/lib/" LIBRARY2_FOLDER

/* The real system with the Lib mounted read-only at LIBRARY_ROOT. Through it `open`, `os.stat` and `os.listdir` see
 * the packed files, so linecache, inspect, pkgutil and importlib's own SourceFileLoader need no special case. */
extern const Host library_host;

/* A file or a directory. */
typedef struct LibraryEntry LibraryEntry;

/* Fences off the two indexes (os_fence), as each file is when it is read. The Lib works without this. */
void library_prepare(void);

/* The end of an absolute path, as the archive has it; NULL if the path is in neither Lib. */
const char *library_relative_path(const char *path);

/* NULL if there is no such entry. */
const LibraryEntry *library_find(const char *path, size_t size);

const char *library_path(const LibraryEntry *entry);
bool library_is_directory(const LibraryEntry *entry);

/* The child of directory that follows `previous`, or the first if that is NULL. NULL after the last. */
const LibraryEntry *library_next_child(const LibraryEntry *directory, const LibraryEntry *previous);

/* A file's contents: inflating writes library_file_size bytes, and fails only for want of memory. */
size_t library_file_size(const LibraryEntry *file);
bool library_inflate(const LibraryEntry *file, char *out);

/* A module's marshalled code, with no .pyc header. It is not compressed and never moves, so function bodies can be
 * read from it later. NULL if the file was packed as source only: compile that instead. */
const uint8_t *library_code(const LibraryEntry *file, size_t *size);
