/* mmap: a file, or anonymous memory, as a mutable sequence of bytes with a position.
 *
 * Any call into Python may close or resize the map, so each method converts its arguments before it looks at it. A
 * finalizer can still reach a view whose export has ended, so a region that was ever lent is not unmapped while the map
 * lives: blank pages take its place. */
#include "heap/inspect.h"
#include "modules/system.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/object.h"
#include "object/slice.h"
#include "object/text/search.h"
#include "runtime/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum Access { ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY } Access;

typedef struct Region {
    Object object;
    REF(struct Region) earlier; /* before the last resize */
    char *start;
    size_t size, noted_size;
    bool was_lent;
} Region;

typedef struct Map {
    Object object;
    REF(Region) region;
    char *data; /* NULL once closed */
    size_t size, position, exports;
    off_t offset;
    int fd; /* our own copy, or -1 */
    int flags, protection;
    Access access;
    bool tracks_file;
} Map;

static void region_release(Vm *vm, Object *object)
{
    Region *region = (Region *)object;

    if (region->start)
        munmap(region->start, region->size);
    region->start = NULL;
    heap_note_outside_memory(vm, &region->noted_size, 0);
}

static const TypeSpec region_spec = {
    .name = "mapped_region",
    .size = sizeof(Region),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Region, earlier, earlier),
    .release = region_release,
};

static Region *region_new(Vm *vm, const Map *map, size_t size)
{
    Region *region = NEW(vm, region_spec);
    char *start = mmap(NULL, size, map->protection, map->flags, map->fd, map->offset);

    if (start == MAP_FAILED)
        raise_errno(vm);
    region->start = start;
    region->size = size;
    heap_note_outside_memory(vm, &region->noted_size, MAX(size, (size_t)sysconf(_SC_PAGESIZE)));
    return region;
}

static void region_retire(Vm *vm, Region *region)
{
    if (region->was_lent)
        mmap(region->start, region->size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANON | MAP_NORESERVE,
             -1, 0);
    else
        region_release(vm, &region->object);
    heap_note_outside_memory(vm, &region->noted_size, 0);
}

static void use_region(Vm *vm, Map *map, Region *region)
{
    Region *earlier = map->region;

    if (earlier)
        region_retire(vm, earlier);
    gc_set(vm, region, earlier, earlier && !earlier->start ? earlier->earlier : earlier);
    gc_set(vm, map, region, region);
    map->data = region->start;
    map->size = region->size;
}

static Map *open_map(Vm *vm, Value self)
{
    if (!((Map *)self)->data)
        raise_error(vm, EXC_ValueError, "mmap closed or invalid");
    return (Map *)self;
}

/* Touching a mapping that allows neither reading nor writing would kill the process. */
static Map *readable_map(Vm *vm, Value self)
{
    if (!(open_map(vm, self)->protection & (PROT_READ | PROT_WRITE)))
        raise_error(vm, EXC_TypeError, "mmap can't read a memory map that was made without PROT_READ.");
    return (Map *)self;
}

static Map *writable_map(Vm *vm, Value self)
{
    if (open_map(vm, self)->access == ACCESS_READ)
        raise_error(vm, EXC_TypeError, "mmap can't modify a readonly memory map.");
    return (Map *)self;
}

/* ---- Making and ending one ---- */

static void choose_access(Vm *vm, Map *map, ptrdiff_t access)
{
    if (access != ACCESS_DEFAULT && (map->flags != MAP_SHARED || map->protection != (PROT_READ | PROT_WRITE)))
        raise_error(vm, EXC_ValueError, "mmap can't specify both access and flags, prot.");
    if (access < ACCESS_DEFAULT || access > ACCESS_COPY)
        raise_error(vm, EXC_ValueError, "mmap invalid access parameter.");
    if (access == ACCESS_READ)
        map->protection = PROT_READ;
    if (access == ACCESS_COPY)
        map->flags = MAP_PRIVATE;
    map->access = !(map->protection & PROT_WRITE)  ? ACCESS_READ
                  : !(map->protection & PROT_READ) ? ACCESS_WRITE
                                                   : (Access)access;
}

/* A length of 0 means the rest of the file. */
static size_t length_in_file(Vm *vm, int fd, off_t offset, off_t length)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return (size_t)length;
    if (length == 0 && status.st_size == 0)
        raise_error(vm, EXC_ValueError, "cannot mmap an empty file");
    if (length == 0 && offset >= status.st_size)
        raise_error(vm, EXC_ValueError, "mmap offset is greater than file size");
    if (length > status.st_size - offset)
        raise_error(vm, EXC_ValueError, "mmap length is greater than file size");
    return (size_t)(length ? length : status.st_size - offset);
}

static Value map_create(Vm *vm, Value class, const Arg *arg)
{
    int fd = (int)arg[0].index;
    Map *map = object_new(vm, as_type(class));

    map->fd = -1;
    map->flags = (int)arg[2].index;
    map->protection = (int)arg[3].index;
    map->offset = arg[5].index;
    map->tracks_file = arg[6].flag;
    if (arg[1].index < 0 || map->offset < 0)
        raise_error(vm, EXC_OverflowError, "memory mapped %s must be positive", map->offset < 0 ? "offset" : "length");
    choose_access(vm, map, arg[4].index);
    audit(
        vm, "mmap.__new__",
        ARGS(small_int(fd), int_from_int64(vm, arg[1].index), small_int(map->access), int_from_int64(vm, map->offset)));

    size_t size = fd == -1 ? (size_t)arg[1].index : length_in_file(vm, fd, map->offset, arg[1].index);
    if (fd == -1)
        map->flags |= MAP_ANON;
    else
        map->fd = (int)check_result(vm, NEW_DESCRIPTOR(vm, fcntl(fd, F_DUPFD_CLOEXEC, 0)));
    use_region(vm, map, region_new(vm, map, size));
    gc_register_finalizer(vm, map, STAKE_RESOURCE);
    if (!map->tracks_file && map->fd != -1) {
        close(map->fd);
        map->fd = -1;
    }
    return to_value(map);
}

static void map_release(Vm *vm, Object *object)
{
    Map *map = (Map *)object;

    if (map->fd != -1)
        close(map->fd);
    map->fd = -1;
}

static Value map_close(Vm *vm, Value self, const Arg *arg)
{
    Map *map = (Map *)self;

    buffer_require_no_exports(vm, map, &map->exports, "cannot close exported pointers exist");
    if (map->data)
        region_retire(vm, map->region);
    map->data = NULL;
    map_release(vm, &map->object);
    object_note_closed(vm, &map->object);
    return NONE;
}

/* At exit a mapping may still be lent, and then the process takes it away. */
static void map_finalize(Vm *vm, Value self)
{
    if (!((Map *)self)->exports)
        map_close(vm, self, NULL);
}

static Value map_enter(Vm *vm, Value self, const Arg *arg)
{
    return to_value(open_map(vm, self));
}

static Value map_get_closed(Vm *vm, Value self)
{
    return bool_value(!((Map *)self)->data);
}

static Value map_resize(Vm *vm, Value self, const Arg *arg)
{
    buffer_require_no_exports(vm, self, &((Map *)self)->exports, "mmap can't resize with extant buffers exported.");

    Map *map = open_map(vm, self);
    ptrdiff_t size = arg[0].index;
    if (!map->tracks_file)
        raise_error(vm, EXC_ValueError, "mmap can't resize with trackfd=False.");
    if (map->access == ACCESS_READ || map->access == ACCESS_COPY)
        raise_error(vm, EXC_TypeError, "mmap can't resize a readonly or copy-on-write memory map.");
    if (size < 0 || size > PTRDIFF_MAX - map->offset)
        raise_error(vm, EXC_ValueError, "new size out of range");
    if (map->fd == -1 && map->flags & MAP_SHARED) {
        if ((size_t)size > map->region->size)
            raise_error(vm, EXC_ValueError, "mmap: can't expand a shared anonymous mapping");
        map->size = (size_t)size;
        return NONE;
    }

    Region *region = region_new(vm, map, (size_t)size);
    if (map->fd != -1)
        check_result(vm, ftruncate(map->fd, map->offset + size));
    if (!(map->flags & MAP_SHARED))
        memcpy(region->start, map->data, MIN(map->size, region->size));
    use_region(vm, map, region);
    return NONE;
}

static Value map_size(Vm *vm, Value self, const Arg *arg)
{
    struct stat status;

    check_result(vm, fstat(open_map(vm, self)->fd, &status));
    return int_from_int64(vm, status.st_size);
}

static bool holds_range(const Map *map, ptrdiff_t start, ptrdiff_t size)
{
    return start >= 0 && size >= 0 && (size_t)start <= map->size && (size_t)size <= map->size - (size_t)start;
}

static ssize_t call_msync(const Operands *call)
{
    return msync(call->data, call->size, MS_SYNC);
}

static Value map_flush(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t size = arg[1].value ? to_ptrdiff(vm, arg[1].value) : (ptrdiff_t)((Map *)self)->size;
    Map *map = open_map(vm, self);

    if (!holds_range(map, arg[0].index, size))
        raise_error(vm, EXC_ValueError, "flush values out of range");
    if (map->access != ACCESS_READ && map->access != ACCESS_COPY)
        check_result(vm, BLOCKING(vm, call_msync, .data = map->data + arg[0].index, .size = (size_t)size));
    return NONE;
}

static Value map_madvise(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t start = arg[1].index, size = arg[2].value ? to_ptrdiff(vm, arg[2].value) : (ptrdiff_t)((Map *)self)->size;
    Map *map = open_map(vm, self);

    if (!holds_range(map, start, 1))
        raise_error(vm, EXC_ValueError, "madvise start out of bounds");
    if (size < 0)
        raise_error(vm, EXC_ValueError, "madvise length invalid");
    if (size > PTRDIFF_MAX - start)
        raise_error(vm, EXC_OverflowError, "madvise length too large");
    check_result(vm, madvise(map->data + start, MIN((size_t)size, map->size - (size_t)start), (int)arg[0].index));
    return NONE;
}

/* ---- As a file ---- */

static size_t bytes_left(const Map *map)
{
    return map->size - MIN(map->position, map->size);
}

static Value take(Vm *vm, Map *map, size_t size)
{
    Bytes *bytes = bytes_new(vm, map->data + map->position, size);

    map->position += size;
    return to_value(bytes);
}

static Value map_read(Vm *vm, Value self, const Arg *arg)
{
    Map *map = readable_map(vm, self);

    return take(vm, map, MIN((size_t)arg[0].index, bytes_left(map)));
}

static Value map_readline(Vm *vm, Value self, const Arg *arg)
{
    Map *map = readable_map(vm, self);
    const char *start = map->data + map->position, *end = memchr(start, '\n', bytes_left(map));

    return take(vm, map, end ? (size_t)(end + 1 - start) : bytes_left(map));
}

static Value map_read_byte(Vm *vm, Value self, const Arg *arg)
{
    Map *map = readable_map(vm, self);

    if (!bytes_left(map))
        raise_error(vm, EXC_ValueError, "read byte out of range");
    return small_int((uint8_t)map->data[map->position++]);
}

static Value map_write(Vm *vm, Value self, const Arg *arg)
{
    Map *map = writable_map(vm, self);
    const Span *span = arg[0].span;

    if (!holds_range(map, (ptrdiff_t)map->position, (ptrdiff_t)span->size))
        raise_error(vm, EXC_ValueError, "data out of range");
    memmove(map->data + map->position, span->data, span->size);
    map->position += span->size;
    return int_from_uint64(vm, span->size);
}

static Value map_write_byte(Vm *vm, Value self, const Arg *arg)
{
    Map *map = writable_map(vm, self);

    if (arg[0].index < 0 || arg[0].index > UINT8_MAX)
        raise_error(vm, EXC_OverflowError, "unsigned byte integer is %s",
                    arg[0].index < 0 ? "less than minimum" : "greater than maximum");
    if (!bytes_left(map))
        raise_error(vm, EXC_ValueError, "write byte out of range");
    map->data[map->position++] = (char)arg[0].index;
    return NONE;
}

static Value map_tell(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, open_map(vm, self)->position);
}

static Value map_seek(Vm *vm, Value self, const Arg *arg)
{
    Map *map = open_map(vm, self);
    const size_t origins[] = {[SEEK_SET] = 0, [SEEK_CUR] = map->position, [SEEK_END] = map->size};

    if ((size_t)arg[1].index >= COUNT_OF(origins))
        raise_error(vm, EXC_ValueError, "unknown seek type");

    size_t position = origins[arg[1].index] + (size_t)arg[0].index;
    if (position > map->size)
        raise_error(vm, EXC_ValueError, "seek out of range");
    map->position = position;
    return map_tell(vm, self, arg);
}

static Value map_seekable(Vm *vm, Value self, const Arg *arg)
{
    return TRUE;
}

/* ---- As a sequence ---- */

static Value search_with(Vm *vm, Value self, const Arg *arg, __typeof__(search_forward) search)
{
    ptrdiff_t from = arg[1].value ? to_ptrdiff(vm, arg[1].value) : (ptrdiff_t)((Map *)self)->position;
    Map *map = readable_map(vm, self);
    size_t start = index_clamp(from, map->size), end = index_clamp(arg[2].index, map->size);
    const char *found =
        start > end ? NULL : search(map->data + start, end - start, arg[0].span->data, arg[0].span->size);

    return small_int(found ? found - map->data : -1);
}

static Value map_find(Vm *vm, Value self, const Arg *arg)
{
    return search_with(vm, self, arg, search_forward);
}

static Value map_rfind(Vm *vm, Value self, const Arg *arg)
{
    return search_with(vm, self, arg, search_backward);
}

static Value map_move(Vm *vm, Value self, const Arg *arg)
{
    Map *map = writable_map(vm, self);

    if (!holds_range(map, arg[0].index, arg[2].index) || !holds_range(map, arg[1].index, arg[2].index))
        raise_error(vm, EXC_ValueError, "source, destination, or count out of range");
    memmove(map->data + arg[0].index, map->data + arg[1].index, (size_t)arg[2].index);
    return NONE;
}

static size_t map_len(Vm *vm, Value self)
{
    return open_map(vm, self)->size;
}

static char *byte_at(Vm *vm, Value self, ptrdiff_t index)
{
    if (!index_resolve(&index, readable_map(vm, self)->size))
        raise_error(vm, EXC_IndexError, "mmap index out of range");
    return ((Map *)self)->data + index;
}

static Value map_get_item(Vm *vm, Value self, Value key)
{
    if (has_index(vm, key))
        return small_int((uint8_t)*byte_at(vm, self, to_subscript(vm, key)));
    if (!is_slice(key))
        raise_error(vm, EXC_TypeError, "mmap indices must be integers");

    SliceBounds bounds = slice_unpack(vm, as_slice(key));
    size_t count = slice_fit(&bounds, readable_map(vm, self)->size);
    const char *first = ((Map *)self)->data + bounds.start;
    Bytes *bytes = bytes_new(vm, bounds.step == 1 ? first : NULL, count);
    for (size_t i = 0; bounds.step != 1 && i < count; i++)
        bytes->data[i] = first[(ptrdiff_t)i * bounds.step];
    return to_value(bytes);
}

static void set_byte(Vm *vm, Value self, ptrdiff_t index, Value value)
{
    byte_at(vm, self, index);
    if (!has_index(vm, value))
        raise_error(vm, EXC_TypeError, "mmap item value must be an int");

    ptrdiff_t byte = to_ptrdiff_clamped(vm, value);
    if (byte < 0 || byte > UINT8_MAX)
        raise_error(vm, EXC_ValueError, "mmap item value must be in range(0, 256)");
    *byte_at(vm, self, index) = (char)byte;
}

static void set_slice(Vm *vm, Value self, SliceBounds bounds, Value value)
{
    Loans loans = {0};
    Span source = loans_take(vm, &loans, value);

    if (slice_fit(&bounds, map_len(vm, self)) != source.size)
        raise_error(vm, EXC_IndexError, "mmap slice assignment is wrong size");

    char *first = ((Map *)self)->data + bounds.start;
    if (bounds.step == 1)
        memmove(first, source.data, source.size);
    for (size_t i = 0; bounds.step != 1 && i < source.size; i++)
        first[(ptrdiff_t)i * bounds.step] = source.data[i];
    loans_end(vm, &loans);
}

static void map_set_item(Vm *vm, Value self, Value key, Value value)
{
    writable_map(vm, self);
    if (!has_index(vm, key) && !is_slice(key))
        raise_error(vm, EXC_TypeError, "mmap indices must be integer");
    if (!value)
        raise_error(vm, EXC_TypeError,
                    is_slice(key) ? "mmap object doesn't support slice deletion"
                                  : "mmap doesn't support item deletion");
    if (is_slice(key))
        set_slice(vm, self, slice_unpack(vm, as_slice(key)), value);
    else
        set_byte(vm, self, to_subscript(vm, key), value);
}

/* Unlike a subscript, iteration gives bytes of length 1. */
static Value map_iter(Vm *vm, Value self)
{
    return get_iter(
        vm, call_method(vm, memoryview_new(vm, map_get_item(vm, self, to_value(slice_new(vm, NONE, NONE, NONE)))),
                        NAME("cast"), ARGS(to_value(NAME("c")))));
}

static void map_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Map *map = readable_map(vm, self);

    *buffer =
        (Buffer){.data = map->data, .size = map->size, .read_only = map->access == ACCESS_READ, .is_foreign = true};
    map->region->was_lent = true;
    map->exports++;
}

static void map_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    ((Map *)self)->exports--;
}

static Value map_repr(Vm *vm, Value self)
{
    static const char *const accesses[] = {"DEFAULT", "READ", "WRITE", "COPY"};
    const Map *map = (Map *)self;

    if (!map->data)
        return to_value(str_format(vm, "<%T closed=True>", self));
    return to_value(str_format(vm, "<%T closed=False, access=ACCESS_%s, length=%zu, pos=%zu, offset=%lld>", self,
                               accesses[map->access], map->size, map->position, (long long)map->offset));
}

static const Method map_methods[] = {
    {"close()", map_close, "Give up the memory. Changes to a shared file are kept."},
    {"__enter__()", map_enter, "Return the map itself."},
    {"__exit__(*exception)", map_close, "Close the map."},
    {"resize(newsize: index, /)", map_resize, "Change the size of the map, and of its file."},
    {"size()", map_size, "The size of the file, which may be larger than the map."},
    {"flush(offset: index = 0, size = ?, /)", map_flush, "Wait until changes are on disk."},
    {"madvise(option: int, start: index = 0, length = ?, /)", map_madvise,
     "Tell the system how the memory will be used."},
    {"read(n: bound = -1, /)", map_read, "Read up to n bytes, or to the end."},
    {"readline()", map_readline, "Read up to and including the next newline."},
    {"read_byte()", map_read_byte, "Read one byte, as an int."},
    {"write(bytes: buffer, /)", map_write, "Write all of the bytes, which must fit, and return their count."},
    {"write_byte(byte: index, /)", map_write_byte, "Write one byte, given as an int."},
    {"tell()", map_tell, "The position."},
    {"seek(pos: index, whence: int = 0, /)", map_seek, "Move to pos, counted as whence says, and return the position."},
    {"seekable()", map_seekable, "Return True."},
    {"find(sub: buffer, start = ?, end: bound = MAX, /)", map_find,
     "The first index of sub from start, or from the position; -1 if there is none."},
    {"rfind(sub: buffer, start = ?, end: bound = MAX, /)", map_rfind, "As find, but the last index."},
    {"move(dest: index, src: index, count: index, /)", map_move, "Copy count bytes within the map."},
    {0},
};

static const TypeSpec map_spec = {
    .name = "mmap.mmap",
    .size = sizeof(Map),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Map, region, region),
    .release = map_release,
    .create = {"mmap(fileno: int, length: index, flags: int = 1, prot: int = 3, access: int = 0, offset: index = 0, *, "
               "trackfd: bool = True)",
               map_create, "Part of a file as memory: all of it for a length of 0, and no file for a fileno of -1."},
    .slots = {.repr = map_repr,
              .finalize = map_finalize,
              .len = map_len,
              .get_item = map_get_item,
              .set_item = map_set_item,
              .iter = map_iter,
              .get_buffer = map_get_buffer,
              .release_buffer = map_release_buffer},
    .methods = map_methods,
    .accessors = (const Accessor[]){{"closed", map_get_closed, NULL, "Whether close has been called."}, {0}},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(ACCESS_DEFAULT), C(ACCESS_READ), C(ACCESS_WRITE), C(ACCESS_COPY), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC),
    C(MAP_SHARED), C(MAP_PRIVATE), C(MAP_ANON), C(MAP_ANONYMOUS), C(MAP_NORESERVE), C(MAP_POPULATE), C(MAP_STACK),
    C(MAP_DENYWRITE), C(MAP_EXECUTABLE),
#ifdef MAP_32BIT
    C(MAP_32BIT),
#endif
    C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED), C(MADV_DONTNEED), C(MADV_FREE), C(MADV_REMOVE),
    C(MADV_DONTFORK), C(MADV_DOFORK), C(MADV_MERGEABLE), C(MADV_UNMERGEABLE), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE),
    C(MADV_DONTDUMP), C(MADV_DODUMP), C(MADV_HWPOISON),
    {0},
};
#undef C
// clang-format on

static void mmap_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add_int(vm, module, "PAGESIZE", sysconf(_SC_PAGESIZE));
    module_add_int(vm, module, "ALLOCATIONGRANULARITY", sysconf(_SC_PAGESIZE));
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_OSError)));
}

const ModuleSpec mmap_module = {
    .name = "mmap",
    .doc = "Files and anonymous memory as mutable sequences of bytes.",
    .types = (const TypeSpec *const[]){&map_spec, NULL},
    .populate = mmap_populate,
};
