/* Stands in for the Lib's bytecode in a binary that compiles each module from source: the one that makes the
 * bytecode, and any built with KRAIT_PRECOMPILE off. */
#include "runtime/library_format.h"

const LibraryBytecode library_bytecode = {.count = 0};
