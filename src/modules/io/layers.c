/* How a buffered or text stream holds the stream under it, and what becomes of both when they are dropped unclosed.
 *
 * The layers of one file die together, and must be closed from the outside in. So each takes over the finalizer of the
 * one under it, and the whole file is one mortal (heap/mortal.h). */
#include "modules/io/file.h"

#include "heap/inspect.h"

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

Stake stake_of_file(const FileIo *file)
{
    if (!file || !file->closes_fd)
        return STAKE_ACTION;
    return file->writable ? STAKE_OUTPUT : STAKE_RESOURCE;
}

void layer_let_go(Vm *vm, Layer *layer)
{
    if (!layer->finalizes_inner)
        return;
    layer->finalizes_inner = false;
    FileIo *file = file_under(vm, layer->inner);
    if (!file || file->is_open)
        gc_register_finalizer(vm, as_object(layer->inner), stake_of_file(file));
}

void layer_attach(Vm *vm, Layer *layer, Value inner)
{
    FileIo *file = file_under(vm, inner);

    layer_let_go(vm, layer);
    gc_set(vm, layer, inner, inner);
    layer->detached = false;
    gc_register_finalizer(vm, layer, stake_of_file(file));
    layer->finalizes_inner = has_spec(vm, inner, &io_base_spec) && (as_object(inner)->gc_flags & GC_FINALIZABLE);
    if (layer->finalizes_inner)
        gc_cancel_finalizer(vm, as_object(inner));
}

void layer_close(Vm *vm, Layer *layer)
{
    Value flush_error, close_error, inner = layer->inner;

    stream_try(vm, to_value(layer), NAME("flush"), NO_ARGS, &flush_error);
    stream_try(vm, inner, NAME("close"), NO_ARGS, &close_error);
    layer_let_go(vm, layer);
    if (!close_error)
        object_note_closed(vm, &layer->object);
    raise_in_turn(vm, flush_error, close_error);
}

Value layer_detach(Vm *vm, Layer *layer)
{
    Value inner = layer->inner;

    ASK(vm, to_value(layer), "flush");
    layer_let_go(vm, layer);
    gc_set(vm, layer, inner, EMPTY);
    layer->detached = true;
    object_note_closed(vm, &layer->object);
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

/* ---- When no finalizer can run ---- */

bool is_open_on_disk(Vm *vm, Value stream)
{
    const FileIo *file = is_native_layer(vm, stream) ? file_under(vm, stream) : NULL;

    return file && file->is_open && file->regular && file->writable;
}

typedef struct Gathering {
    Vm *vm;
    List *streams; /* NULL while they are only counted */
    size_t count;
} Gathering;

static void gather_stream(Object *object, void *data)
{
    Gathering *gathering = data;

    if (!is_open_on_disk(gathering->vm, to_value(object)))
        return;
    gathering->count++;
    if (gathering->streams)
        list_append(gathering->vm, gathering->streams, to_value(object));
}

void io_flush_all(Vm *vm)
{
    Gathering gathering = {vm};
    Value error;

    heap_each_finalizable(vm, gather_stream, &gathering);
    gathering.streams = list_new(vm, gathering.count);
    heap_each_finalizable(vm, gather_stream, &gathering);
    for (size_t i = 0; i < gathering.streams->len; i++)
        stream_try(vm, gathering.streams->items[i], NAME("flush"), NO_ARGS, &error);
}
