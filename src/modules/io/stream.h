/* What the stream types of _io share. */
#pragma once

#include "modules/io/io.h"
#include "modules/system.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/object.h"

enum {
    DEFAULT_BUFFER_SIZE = 8192,
    STREAM_FLAGS = TYPE_SUBCLASSABLE | TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE,
    FILE_FLAGS = STREAM_FLAGS | TYPE_FINALIZES_ON_REQUEST, /* these ask once they are open */
};

extern const TypeSpec io_base_spec, raw_base_spec, buffered_base_spec, text_base_spec;
extern const TypeSpec file_io_spec, bytes_io_spec, string_io_spec, text_wrapper_spec, newline_decoder_spec;
extern const TypeSpec buffered_reader_spec, buffered_writer_spec, buffered_random_spec, buffered_pair_spec;

#define ASK(vm, stream, method) call_method(vm, stream, NAME(method), NO_ARGS)

static inline bool has_exact_spec(Vm *vm, Value value, const TypeSpec *spec)
{
    const Type *type = type_of(vm, value);
    return type->spec == spec && !(type->flags & TYPE_IS_CLASS);
}

Type *unsupported_operation_type(Vm *vm);
NORETURN void raise_unsupported_operation(Vm *vm, const char *message);
NORETURN void raise_closed_file(Vm *vm);

/* The size argument of read and its like: an int, or -1 for None. */
ptrdiff_t stream_size_argument(Vm *vm, Value size);

/* Gives the result, or EMPTY with the exception in *error. */
Value stream_try(Vm *vm, Value stream, Str *method, const Args *args, Value *error);

/* Calls the method again for as long as it raises InterruptedError. */
Value stream_call_patiently(Vm *vm, Value stream, Str *method, const Args *args);

/* Raises whichever of two exceptions there are, the first as the context of the second. */
void raise_in_turn(Vm *vm, Value first, Value second);

bool stream_is_closed(Vm *vm, Value stream);

typedef enum Ability { CAN_READ, CAN_WRITE, CAN_SEEK } Ability;

/* What readable(), writable() or seekable() gives. Native streams answer without a method, so that a VM which only has
 * its standard streams never builds their types' dicts. */
Value stream_ability(Vm *vm, Value stream, Ability ability);

/* Each raises UnsupportedOperation unless the stream says that it can. */
void stream_require_readable(Vm *vm, Value stream);
void stream_require_writable(Vm *vm, Value stream);
void stream_require_seekable(Vm *vm, Value stream);

/* The stream's name for a repr, or EMPTY if it has none to give. */
Value stream_optional_name(Vm *vm, Value stream);

/* Gives write(vm, stream), or RuntimeError if that is already under way. */
Value stream_repr(Vm *vm, Value stream, UnarySlot *write);

/* Methods for several types' tables. */
Value stream_close(Vm *vm, Value self, const Arg *arg);
Value stream_refuse_pickling(Vm *vm, Value self, const Arg *arg);

/* __new__ for a stream in memory, which has nothing to finalize unless a subclass adds it. */
Value memory_stream_new(Vm *vm, Value class, const Arg *arg);

/* The state that a stream in memory adds to a pickle, and the way back. */
Value stream_copy_attributes(Vm *vm, Value stream);
void stream_restore_attributes(Vm *vm, Value stream, Value attributes, const char *ordinal);

/* ---- Layers (layers.c) ---- */

/* The part of a buffered or text stream that concerns the stream under it. */
typedef struct Layer {
    Object object;
    Field inner; /* EMPTY before __init__ and after detach */
    bool detached;
    bool finalizes_inner; /* the inner stream's finalizer is off, as this one's closes it in the right order */
} Layer;

void layer_attach(Vm *vm, Layer *layer, Value inner);

/* Leaves the inner stream to finalize itself again. */
void layer_let_go(Vm *vm, Layer *layer);

/* Flushes the layer and closes the inner stream, even if flushing fails. */
void layer_close(Vm *vm, Layer *layer);

Value layer_detach(Vm *vm, Layer *layer);

/* Whether it is a native layer, over others, over a regular file that is open for writing. */
bool is_open_on_disk(Vm *vm, Value stream);

/* The finalize slots: of any stream, and of one that opens with a Layer. */
void stream_finalize(Vm *vm, Value self);
void layer_finalize(Vm *vm, Value self);

/* What Python code gave as bytes. A dialect's may come in another layout, and are then copied; anything else stays. */
static inline Value in_bytes_layout(Vm *vm, Value value)
{
    if (is_bytes(value) || type_of(vm, value) != CORE_TYPE(vm, BYTES))
        return value;

    Span span = buffer_span(vm, value);
    return to_value(bytes_new(vm, span.data, span.size));
}
