/* The layout of the packed Lib, shared by the tools that write it and the runtime that reads it.
 *
 * There are two archives, each a table followed by the bytes that its rows point to. Offsets count from the start of
 * their own archive, and numbers are in the byte order of the machine, which both builds and runs them. */
#pragma once

#include <stdint.h>

typedef struct LibrarySpan {
    uint32_t offset, size;
} LibrarySpan;

typedef struct LibraryEntry {
    LibrarySpan path;     /* A NUL follows it. */
    LibrarySpan deflated; /* A zlib stream; empty for a directory. */
    uint32_t size;
} LibraryEntry;

/* Entries are sorted by path, so the root comes first and a directory before all that it holds. */
typedef struct LibrarySources {
    uint32_t count;
    LibraryEntry entries[];
} LibrarySources;

/* code[i] belongs to entries[i], and is empty if that isn't a module. */
typedef struct LibraryBytecode {
    uint32_t count;
    LibrarySpan code[];
} LibraryBytecode;

extern const LibrarySources library_sources;
extern const LibraryBytecode library_bytecode;
