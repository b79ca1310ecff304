/* Blob: one value of one row, as a file and as a sequence of bytes. Its size is fixed. */
#include "modules/sqlite/sqlite.h"

#include "object/buffer.h"
#include "object/bytes.h"
#include "object/slice.h"

#include <stdio.h>

typedef struct Blob {
    Object object;
    REF(Guard) guard;
    size_t size, position;
} Blob;

static int call_open(Request *request)
{
    return request->api->blob_open(request->database, request->schema, request->text, request->other_text,
                                   request->number, request->flags, request->data);
}

Value connection_open_blob(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_settle(vm, self, self);
    Request request = {.text = sql_text(vm, arg[0].str),
                       .other_text = sql_text(vm, arg[1].str),
                       .number = arg[2].index,
                       .flags = !arg[3].flag,
                       .schema = sql_text(vm, arg[4].str)};
    Blob *blob = NEW(vm, blob_spec);
    Visit visit;

    connection_enter(vm, connection, &visit);

    Handle *handle = handle_new(vm, connection, NULL);
    gc_set(vm, blob, guard, guard_new(vm, connection, handle));
    request.data = &handle->pointer;

    int status = connection_call(vm, connection, call_open, &request);
    if (status != SQLITE_OK)
        handle_close(vm, connection, handle);
    check_status(vm, connection, status);
    blob->size = (size_t)connection->api->blob_bytes(handle->pointer);
    connection_leave(vm, &visit);
    return to_value(blob);
}

static Blob *blob_check(Vm *vm, Value self)
{
    Blob *blob = (Blob *)self;

    connection_check(vm, to_value(blob->guard->connection));
    if (!blob->guard->handle->pointer)
        RAISE_SQLITE(vm, ProgrammingError, "Cannot operate on a closed blob.");
    return blob;
}

static int call_transfer(Request *request)
{
    int size = (int)request->size, offset = (int)request->number;

    return request->flags ? request->api->blob_write(request->pointer, request->data, size, offset)
                          : request->api->blob_read(request->pointer, request->data, size, offset);
}

static void transfer(Vm *vm, Blob *blob, Span bytes, size_t offset, bool is_write)
{
    Connection *connection = blob->guard->connection;
    Request request = {.data = bytes.data, .size = (int64_t)bytes.size, .number = (int64_t)offset, .flags = is_write};
    Visit visit;

    if (bytes.size > blob->size - offset)
        raise_error(vm, EXC_ValueError, "data longer than blob length");
    connection_enter(vm, connection, &visit);
    request.pointer = blob_check(vm, to_value(blob))->guard->handle->pointer;
    check_status(vm, connection, connection_call(vm, connection, call_transfer, &request));
    connection_leave(vm, &visit);
}

static Bytes *read_at(Vm *vm, Blob *blob, size_t offset, size_t size)
{
    Bytes *bytes = bytes_new(vm, NULL, size);

    if (size)
        transfer(vm, blob, (Span){bytes->data, size}, offset, false);
    return bytes;
}

/* ---- As a file ---- */

static Value blob_read(Vm *vm, Value self, const Arg *arg)
{
    Blob *blob = blob_check(vm, self);
    size_t start = blob->position;
    Bytes *bytes = read_at(vm, blob, start, MIN((size_t)arg[0].index, blob->size - start));

    blob->position = start + bytes->size;
    return to_value(bytes);
}

static Value blob_write(Vm *vm, Value self, const Arg *arg)
{
    Blob *blob = blob_check(vm, self);
    size_t start = blob->position;

    transfer(vm, blob, *arg[0].span, start, true);
    blob->position = start + arg[0].span->size;
    return NONE;
}

static Value blob_seek(Vm *vm, Value self, const Arg *arg)
{
    Blob *blob = blob_check(vm, self);
    ptrdiff_t origin = arg[1].index;

    if (origin != SEEK_SET && origin != SEEK_CUR && origin != SEEK_END)
        raise_error(vm, EXC_ValueError, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END");

    ptrdiff_t position = arg[0].index + (ptrdiff_t)(origin == SEEK_SET   ? 0
                                                    : origin == SEEK_CUR ? blob->position
                                                                         : blob->size);
    if (position > INT32_MAX)
        raise_error(vm, EXC_OverflowError, "seek offset results in overflow");
    if ((size_t)position > blob->size)
        raise_error(vm, EXC_ValueError, "offset out of blob range");
    blob->position = (size_t)position;
    return NONE;
}

static Value blob_tell(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)blob_check(vm, self)->position);
}

static Value blob_close(Vm *vm, Value self, const Arg *arg)
{
    const Guard *guard = ((Blob *)self)->guard;
    Visit visit;

    connection_enter(vm, connection_check(vm, to_value(guard->connection)), &visit);
    handle_close(vm, guard->connection, guard->handle);
    connection_leave(vm, &visit);
    return NONE;
}

static Value blob_enter(Vm *vm, Value self, const Arg *arg)
{
    return to_value(blob_check(vm, self));
}

static Value blob_exit(Vm *vm, Value self, const Arg *arg)
{
    blob_close(vm, to_value(blob_check(vm, self)), NULL);
    return FALSE;
}

/* ---- As a sequence ---- */

static size_t blob_len(Vm *vm, Value self)
{
    return blob_check(vm, self)->size;
}

static size_t subscript_offset(Vm *vm, const Blob *blob, Value key)
{
    if (!has_index(vm, key))
        raise_error(vm, EXC_TypeError, "Blob indices must be integers");

    ptrdiff_t index = to_subscript(vm, key);
    if (!index_resolve(&index, blob->size))
        raise_error(vm, EXC_IndexError, "Blob index out of range");
    return (size_t)index;
}

/* A slice's items, and the stretch of the blob that covers them. */
typedef struct Selection {
    size_t count, offset, size;
    ptrdiff_t first, step; /* within the stretch */
} Selection;

static Selection select_slice(Vm *vm, const Blob *blob, const Slice *slice)
{
    SliceBounds bounds = slice_unpack(vm, slice);
    size_t count = slice_fit(&bounds, blob->size);

    if (count == 0)
        return (Selection){0};

    ptrdiff_t last = bounds.start + (ptrdiff_t)(count - 1) * bounds.step, low = MIN(bounds.start, last);
    return (Selection){count, (size_t)low, (size_t)(MAX(bounds.start, last) - low + 1), bounds.start - low,
                       bounds.step};
}

static Value blob_get_item(Vm *vm, Value self, Value key)
{
    Blob *blob = blob_check(vm, self);

    if (!is_slice(key))
        return small_int((uint8_t)read_at(vm, blob, subscript_offset(vm, blob, key), 1)->data[0]);

    Selection selection = select_slice(vm, blob, as_slice(key));
    Value stretch = to_value(read_at(vm, blob, selection.offset, selection.size));
    return selection.count
               ? get_item(vm, stretch, to_value(slice_new(vm, NONE, NONE, int_from_int64(vm, selection.step))))
               : stretch;
}

static void set_slice(Vm *vm, Blob *blob, const Slice *slice, Value value)
{
    Selection selection = select_slice(vm, blob, slice);

    if (selection.count == 0)
        return;

    Loans loans = {0};
    Span bytes = loans_take(vm, &loans, value);
    if (bytes.size != selection.count)
        raise_error(vm, EXC_IndexError, "Blob slice assignment is wrong size");
    if (selection.step != 1) {
        char *stretch = memcpy(heap_payload(vm, selection.size),
                               read_at(vm, blob, selection.offset, selection.size)->data, selection.size);
        for (size_t i = 0; i < selection.count; i++)
            stretch[selection.first + (ptrdiff_t)i * selection.step] = bytes.data[i];
        bytes = (Span){stretch, selection.size};
    }
    transfer(vm, blob, bytes, selection.offset, true);
    loans_end(vm, &loans);
}

static void blob_set_item(Vm *vm, Value self, Value key, Value value)
{
    Blob *blob = blob_check(vm, self);

    if (!value)
        raise_error(vm, EXC_TypeError, "Blob doesn't support %s deletion", is_slice(key) ? "slice" : "item");
    if (is_slice(key)) {
        set_slice(vm, blob, as_slice(key), value);
        return;
    }

    size_t offset = subscript_offset(vm, blob, key);
    ptrdiff_t byte = to_ptrdiff_clamped(vm, to_index(vm, value));
    if ((size_t)byte > UINT8_MAX)
        raise_error(vm, EXC_ValueError, "byte must be in range(0, 256)");
    transfer(vm, blob, (Span){&(char){(char)byte}, 1}, offset, true);
}

static const Method blob_methods[] = {
    {"read(length: int = -1, /)", blob_read, "Read up to length bytes, or to the end if that is negative."},
    {"write(data: buffer, /)", blob_write, "Overwrite bytes from the position on. The blob can't grow."},
    {"seek(offset: int, origin: int = 0, /)", blob_seek, "Move the position, as in a file."},
    {"tell()", blob_tell, "Return the position."},
    {"close()", blob_close, "Let go of the blob."},
    {"__enter__()", blob_enter, "Return the blob."},
    {"__exit__(type, val, tb, /)", blob_exit, "Close the blob."},
    {0},
};

const TypeSpec blob_spec = {
    .name = "sqlite3.Blob",
    .doc = "One value of one row, to read and write in place.",
    .size = sizeof(Blob),
    .flags = TYPE_WEAKLY_REFERABLE | TYPE_MAPPING_ONLY,
    .traced = TRACED(Blob, guard, guard),
    .slots = {.len = blob_len, .get_item = blob_get_item, .set_item = blob_set_item},
    .methods = blob_methods,
};
