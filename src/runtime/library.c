/* Reads the packed Lib in place: only the pages that are used are ever loaded. */
#include "runtime/library.h"

#include "runtime/library_format.h"

#include <string.h>
#include <zlib.h>

static const void *span_start(const void *archive, LibrarySpan span)
{
    return (const char *)archive + span.offset;
}

void library_prepare(void)
{
    LibrarySpan last_path = library_sources.entries[library_sources.count - 1].path;

    os_fence(&library_sources, last_path.offset + last_path.size);
    os_fence(&library_bytecode, sizeof library_bytecode + library_bytecode.count * sizeof(LibrarySpan));
}

static bool is_within(const char *path, const char *root)
{
    size_t size = strlen(root);
    return strncmp(path, root, size) == 0 && (path[size] == '/' || path[size] == '\0');
}

const char *library_relative_path(const char *path)
{
    if (is_within(path, LIBRARY2_ROOT))
        return path + strlen(LIBRARY2_ROOT) - strlen(LIBRARY2_FOLDER);
    if (!is_within(path, LIBRARY_ROOT))
        return NULL;
    path += strlen(LIBRARY_ROOT);
    return path + strspn(path, "/");
}

const char *library_path(const LibraryEntry *entry)
{
    return span_start(&library_sources, entry->path);
}

const LibraryEntry *library_find(const char *path, size_t size)
{
    size_t low = 0, high = library_sources.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        const LibraryEntry *entry = &library_sources.entries[middle];
        int order = memcmp(path, library_path(entry), size < entry->path.size ? size : entry->path.size);

        if (order == 0 && size == entry->path.size)
            return entry;
        if (order < 0 || (order == 0 && size < entry->path.size))
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

bool library_is_directory(const LibraryEntry *entry)
{
    return entry->deflated.size == 0;
}

const LibraryEntry *library_next_child(const LibraryEntry *directory, const LibraryEntry *previous)
{
    const LibraryEntry *end = library_sources.entries + library_sources.count;
    size_t size = directory->path.size;

    for (const LibraryEntry *entry = (previous ? previous : directory) + 1; entry < end; entry++) {
        const char *path = library_path(entry);
        if (strncmp(path, library_path(directory), size) != 0)
            break;
        if (strrchr(path, '/') == (size ? path + size : NULL) && strcmp(path, LIBRARY2_FOLDER) != 0)
            return entry;
    }
    return NULL;
}

size_t library_file_size(const LibraryEntry *file)
{
    return file->size;
}

bool library_inflate(const LibraryEntry *file, char *out)
{
    uLongf size = file->size;

    os_fence(span_start(&library_sources, file->deflated), file->deflated.size);
    return uncompress((Bytef *)out, &size, span_start(&library_sources, file->deflated), file->deflated.size) == Z_OK;
}

const uint8_t *library_code(const LibraryEntry *file, size_t *size)
{
    size_t index = (size_t)(file - library_sources.entries);
    const LibraryBytecode *archive = &library_bytecode;

    if (index >= archive->count || archive->code[index].size == 0)
        return NULL;
    *size = archive->code[index].size;
    os_fence(span_start(archive, archive->code[index]), *size);
    return span_start(archive, archive->code[index]);
}
