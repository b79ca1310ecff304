/* Writes the archive of the Lib's files (see runtime/library_format.h).
 *
 *     pack_sources OUTPUT CPYTHON_LIB OVERLAY [CPYTHON2_LIB]
 *
 * A file in OVERLAY takes the place of the one with the same path in CPYTHON_LIB. A file in
 * OVERLAY/appendix is added to the end of it instead. CPYTHON2_LIB becomes the folder python2.7. */
#include "runtime/library.h"
#include "runtime/library_format.h"

#include <dirent.h>
#include <err.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Tests, the Tk modules, and what belongs to one installation of CPython. */
static const char *const left_out_of_cpython[] = {
    "test",
    "idlelib",
    "tkinter",
    "turtledemo",
    "turtle.py",
    "site-packages",
    "dist-packages",
    "lib-dynload",
    "config-3.13-*",
    "_sysconfig*_*",
    "sitecustomize.py",
    "EXTERNALLY-MANAGED",
    NULL,
};

/* The same of 2.7, and the packages that need a native module which its mode lacks. */
static const char *const left_out_of_cpython2[] = {
    "*/test",
    "*/*/test",
    "*/*/tests",
    "*/idlelib",
    "*/lib-tk",
    "*/lib2to3",
    "*/bsddb",
    "*/ctypes",
    "*/curses",
    "*/hotshot",
    "*/ensurepip",
    "*/config",
    "*/config-*",
    "*/lib-dynload",
    "*/site-packages",
    "*/dist-packages",
    "*/plat-*",
    "*/_sysconfigdata*",
    "*/sitecustomize.py",
    "*/*.egg-info",
    NULL,
};
static const char *const left_out_of_overlay[] = {"appendix", NULL};
static const char *const left_out_without_python2[] = {"appendix", LIBRARY2_FOLDER, NULL};

typedef struct File {
    char *path;     /* In the archive. */
    char *location; /* On disk. */
    struct stat status;
} File;

typedef struct Files {
    File *items;
    size_t count;
} Files;

static void *checked(void *memory)
{
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

static char *join(const char *directory, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s%s", directory, *directory ? "/" : "", name) < 0)
        errx(1, "out of memory");
    return path;
}

static bool is_wanted(const char *path, const char *const *left_out)
{
    for (; *left_out; left_out++)
        if (fnmatch(*left_out, path, FNM_PATHNAME) == 0)
            return false;
    return true;
}

static void add_file(Files *files, const char *path, const char *location, const struct stat *status)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].path, path) == 0)
            return;
    files->items = checked(realloc(files->items, (files->count + 1) * sizeof(File)));
    files->items[files->count++] = (File){checked(strdup(path)), checked(strdup(location)), *status};
}

/* Adds what is at `location` and below it, but for paths that are taken. */
static void add_tree(Files *files, const char *path, const char *location, const char *const *left_out)
{
    struct stat status;
    if (stat(location, &status) < 0)
        err(1, "%s", location);
    add_file(files, path, location, &status);
    if (!S_ISDIR(status.st_mode))
        return;

    DIR *directory = opendir(location);
    if (!directory)
        err(1, "%s", location);
    for (struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] == '.' || strcmp(entry->d_name, "__pycache__") == 0 ||
            fnmatch("*.py[co]", entry->d_name, 0) == 0)
            continue;
        char *child_path = join(path, entry->d_name), *child_location = join(location, entry->d_name);
        if (is_wanted(child_path, left_out))
            add_tree(files, child_path, child_location, left_out);
        free(child_path);
        free(child_location);
    }
    closedir(directory);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const File *)left)->path, ((const File *)right)->path);
}

static LibrarySpan append(FILE *archive, const void *data, size_t size)
{
    LibrarySpan span = {(uint32_t)ftell(archive), (uint32_t)size};
    fwrite(data, 1, size, archive);
    return span;
}

static void read_whole(const char *location, Bytef *contents, size_t size)
{
    FILE *input = fopen(location, "rb");
    if (!input || fread(contents, 1, size, input) != size)
        err(1, "%s", location);
    fclose(input);
}

static void append_contents(FILE *archive, LibraryEntry *entry, const File *file, const char *appendices)
{
    char *appendix = join(appendices, file->path);
    struct stat status;
    size_t own_size = (size_t)file->status.st_size;
    size_t size = own_size + (stat(appendix, &status) == 0 ? (size_t)status.st_size : 0);
    uLongf deflated_size = compressBound(size);
    Bytef *contents = checked(malloc(size + 1)), *deflated = checked(malloc(deflated_size));

    read_whole(file->location, contents, own_size);
    if (size > own_size)
        read_whole(appendix, contents + own_size, size - own_size);
    if (compress(deflated, &deflated_size, contents, size) != Z_OK)
        errx(1, "out of memory");

    entry->deflated = append(archive, deflated, deflated_size);
    entry->size = (uint32_t)size;
    free(appendix);
    free(contents);
    free(deflated);
}

static void write_archive(FILE *archive, const Files *files, const char *appendices)
{
    size_t table_size = sizeof(LibrarySources) + files->count * sizeof(LibraryEntry);
    LibrarySources *table = checked(calloc(1, table_size));

    table->count = (uint32_t)files->count;
    append(archive, table, table_size);
    /* The paths stay together, so that a search touches few pages. */
    for (size_t i = 0; i < files->count; i++) {
        table->entries[i].path = append(archive, files->items[i].path, strlen(files->items[i].path));
        fputc('\0', archive);
    }
    for (size_t i = 0; i < files->count; i++) {
        if (!S_ISDIR(files->items[i].status.st_mode))
            append_contents(archive, &table->entries[i], &files->items[i], appendices);
    }
    fseek(archive, 0, SEEK_SET);
    append(archive, table, table_size);
    free(table);
}

int main(int argc, char **argv)
{
    static Files files;

    if (argc != 4 && argc != 5)
        errx(2, "usage: pack_sources OUTPUT CPYTHON_LIB OVERLAY [CPYTHON2_LIB]");
    add_tree(&files, "", argv[3], argv[4] ? left_out_of_overlay : left_out_without_python2);
    add_tree(&files, "", argv[2], left_out_of_cpython);
    if (argv[4])
        add_tree(&files, LIBRARY2_FOLDER, argv[4], left_out_of_cpython2);
    qsort(files.items, files.count, sizeof(File), compare_paths);

    FILE *archive = fopen(argv[1], "wb");
    if (!archive)
        err(1, "%s", argv[1]);
    char *appendices = join(argv[3], "appendix");
    write_archive(archive, &files, appendices);
    free(appendices);
    if (ferror(archive) || fclose(archive) != 0)
        err(1, "%s", argv[1]);
    return 0;
}
