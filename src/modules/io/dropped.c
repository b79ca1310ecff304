/* Streams that are dropped without being closed.
 *
 * With reference counts, `open(path, "w").write(text)` is on disk at once. To keep that idiom, streams that may hold
 * unwritten data are listed, weakly, and flushed before the system next looks at their file. Whether they can still be
 * reached is not asked: that would take a full collection, and a buffer may always be flushed early.
 *
 * The layers of one file die together, and must be closed from the outside in. So each takes over the finalizer of the
 * one under it. */
#include "modules/io/file.h"

#include "object/weakref.h"
#include "runtime/runtime.h"

typedef struct Unwritten {
    List *streams; /* weak references to Layers; NULL if there are none */
} Unwritten;

VM_STATE(Unwritten, unwritten)

static bool is_native_layer(Vm *vm, Value stream)
{
    return has_exact_spec(vm, stream, &buffered_reader_spec) || has_exact_spec(vm, stream, &buffered_writer_spec) ||
           has_exact_spec(vm, stream, &buffered_random_spec) || has_exact_spec(vm, stream, &text_wrapper_spec);
}

/* The FileIO under any native layers, or NULL. */
static FileIo *file_under(Vm *vm, Value stream)
{
    for (int depth = 0; depth < 2 && stream && is_native_layer(vm, stream); depth++)
        stream = ((Layer *)stream)->inner;
    return stream ? as_native_file(vm, stream) : NULL;
}

void layer_let_go(Vm *vm, Layer *layer)
{
    if (!layer->finalizes_inner)
        return;
    layer->finalizes_inner = false;
    FileIo *file = file_under(vm, layer->inner);
    if (!file || file->is_open)
        gc_register_finalizer(vm, as_object(layer->inner));
}

void layer_attach(Vm *vm, Layer *layer, Value inner)
{
    FileIo *file = file_under(vm, inner);

    layer_let_go(vm, layer);
    gc_set(vm, layer, inner, inner);
    layer->detached = false;
    layer->on_disk = file && file->regular && file->fd > 2;
    layer->finalizes_inner = has_spec(vm, inner, &io_base_spec) && (as_object(inner)->gc_flags & GC_FINALIZABLE);
    if (layer->finalizes_inner)
        gc_cancel_finalizer(as_object(inner));
}

void layer_close(Vm *vm, Layer *layer)
{
    Value flush_error, close_error, inner = layer->inner;

    stream_try(vm, to_value(layer), NAME("flush"), NO_ARGS, &flush_error);
    stream_try(vm, inner, NAME("close"), NO_ARGS, &close_error);
    layer_let_go(vm, layer);
    raise_in_turn(vm, flush_error, close_error);
}

Value layer_detach(Vm *vm, Layer *layer)
{
    Value inner = layer->inner;

    ASK(vm, to_value(layer), "flush");
    layer_let_go(vm, layer);
    gc_set(vm, layer, inner, EMPTY);
    layer->detached = true;
    return inner;
}

/* A stream that can't say whether it is closed never finished __init__, and is left alone. */
static bool is_known_open(Vm *vm, Value stream)
{
    Value error;
    Value closed = stream_try(vm, stream, NAME("closed"), NULL, &error);
    return closed && !value_truth(vm, closed);
}

void stream_finalize(Vm *vm, Value self)
{
    if (!is_known_open(vm, self))
        return;
    FileIo *file = has_spec(vm, self, &file_io_spec) ? (FileIo *)self : NULL;
    if (file)
        file_io_warn_unclosed(vm, file, self);
    ASK(vm, self, "close");
}

static void close_dropped_layer(Vm *vm, void *data)
{
    Layer *layer = data;

    if (!layer->inner || !is_known_open(vm, to_value(layer)))
        return;
    FileIo *file = file_under(vm, layer->inner);
    if (file)
        file_io_warn_unclosed(vm, file, to_value(layer));
    ASK(vm, to_value(layer), "close");
}

void layer_finalize(Vm *vm, Value self)
{
    Value error = protect(vm, close_dropped_layer, self);

    layer_let_go(vm, (Layer *)self);
    raise_in_turn(vm, error, EMPTY);
}

static void add_reference(Vm *vm, Value reference)
{
    Unwritten *state = unwritten(vm);

    if (!state->streams)
        state->streams = list_new(vm, 0);
    list_append(vm, state->streams, reference);
}

void layer_list(Vm *vm, Layer *layer)
{
    add_reference(vm, weakref_new(vm, to_value(layer), NONE));
    layer->listed = true;
}

/* Flushes the listed streams of one file, or of all if `target` is NULL, and forgets those that are closed. */
static void flush_listed(Vm *vm, const struct stat *target)
{
    List *streams = unwritten(vm)->streams;

    unwritten(vm)->streams = NULL;
    for (size_t i = 0; streams && i < streams->len; i++) {
        Layer *layer = (Layer *)weakref_target(streams->items[i]);
        FileIo *file = layer ? file_under(vm, layer->inner) : NULL;
        bool is_open = file && file->is_open;
        Value error = EMPTY;

        if (is_open && target && (file->inode != target->st_ino || file->device != target->st_dev)) {
            add_reference(vm, streams->items[i]);
            continue;
        }
        if (layer)
            layer->listed = false;
        if (is_open)
            stream_try(vm, to_value(layer), NAME("flush"), NO_ARGS, &error);
        /* The data stays buffered, so closing the stream will report the error; but nothing follows the exit. */
        if (error && vm_is_finalizing(vm))
            report_unraisable(vm, error, NULL, to_value(layer));
    }
    /* The streams that were already found dead are waiting for their finalizers. */
    gc_run_finalizers(vm);
}

void io_flush_path(Vm *vm, const char *path)
{
    struct stat status;

    if (unwritten(vm)->streams)
        flush_listed(vm, vm->host->stat(vm->host, path, &status) == 0 ? &status : &(struct stat){0});
}

void io_flush_all(Vm *vm)
{
    if (unwritten(vm)->streams)
        flush_listed(vm, NULL);
}

const List *io_unwritten_streams(Vm *vm)
{
    return unwritten(vm)->streams;
}
