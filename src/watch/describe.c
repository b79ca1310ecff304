/* See describe.h. Only a value's struct is read; the one slot that is called is a native scalar's repr. */
#include "watch/describe.h"

#include "bytecode/numbering.h"
#include "interp/generator.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/object.h"
#include "object/set.h"
#include "object/shape.h"
#include "object/slice.h"

enum {
    WIDTH = 72, /* bytes, after which a container stops listing its items */
    MAX_TEXT = 48,
    MAX_INT_BITS = 200,
    MAX_DEPTH = 3,
};

/* ---- Labels ---- */

typedef struct Labels {
    Numbering addresses;
    VECTOR(Label *) at;
    uint64_t last_number;
} Labels;

VM_STATE(Labels, all_labels)

static void label_trace(Tracer *tracer, Object *object)
{
    trace_weak(tracer, &((Label *)object)->target, EMPTY);
}

static const TypeSpec label_spec = {
    .name = "label", .size = sizeof(Label), .flags = TYPE_INTERNAL, .trace = label_trace};

uint64_t next_number(Vm *vm)
{
    return ++all_labels(vm)->last_number;
}

static Label **label_place(Vm *vm, Value object)
{
    Labels *labels = all_labels(vm);
    size_t index = (size_t)numbering_add(vm, &labels->addresses, address_key(object));

    while (labels->at.len <= index)
        vector_push(vm, &labels->at, NULL);
    return &labels->at.items[index];
}

Label *label_attach(Vm *vm, Value object, uint64_t number)
{
    Label *label = NEW(vm, label_spec);

    gc_set(vm, label, target, object);
    label->number = number;
    *label_place(vm, object) = label;
    return label;
}

static unsigned long long number_of(Vm *vm, Value object)
{
    const Label *label = *label_place(vm, object);

    return (label && label->target == object ? label : label_attach(vm, object, next_number(vm)))->number;
}

/* ---- Values ---- */

static void add_value(Vm *vm, Builder *out, Value value, int depth);

static Type *native_type_of(Vm *vm, Value value)
{
    Type *type = type_of(vm, value);

    while (type->flags & TYPE_IS_CLASS)
        type = type->base;
    return type;
}

static void add_scalar(Vm *vm, Builder *out, Value value)
{
    builder_add_str(vm, out, as_str(native_type_of(vm, value)->slots.repr(vm, value)));
}

static void add_text(Vm *vm, Builder *out, Value text)
{
    const Slots *slots = &native_type_of(vm, text)->slots;
    size_t len = slots->len(vm, text);

    add_scalar(vm, out, slots->get_item(vm, text, to_value(slice_new(vm, NONE, small_int(MAX_TEXT), NONE))));
    if (len > MAX_TEXT)
        builder_add_format(vm, out, "... (%zu long)", len);
}

/* Starts an item, or ends the list with dots and gives false. */
static bool begin_item(Vm *vm, Builder *out, size_t index, int depth)
{
    bool fits = out->size < WIDTH && depth < MAX_DEPTH;

    builder_add_text(vm, out, index ? ", " : "");
    builder_add_text(vm, out, fits ? "" : "...");
    return fits;
}

static void add_items(Vm *vm, Builder *out, const char *open, Field *items, size_t len, const char *close, int depth)
{
    builder_add_text(vm, out, open);
    for (size_t i = 0; i < len && begin_item(vm, out, i, depth); i++)
        add_value(vm, out, items[i], depth + 1);
    builder_add_text(vm, out, close);
}

static void add_dict(Vm *vm, Builder *out, const Dict *dict, int depth)
{
    Value key, value;

    builder_add_byte(vm, out, '{');
    for (size_t at = 0, i = 0; dict_next(dict, &at, &key, &value) && begin_item(vm, out, i, depth); i++) {
        add_value(vm, out, key, depth + 1);
        builder_add_text(vm, out, ": ");
        add_value(vm, out, value, depth + 1);
    }
    builder_add_byte(vm, out, '}');
}

static void add_set(Vm *vm, Builder *out, Value set, int depth)
{
    bool is_bare = has_kind(set, KIND_SET) && set_len((Set *)set);
    Value item;

    if (!is_bare)
        builder_add_format(vm, out, "%U(", native_type_of(vm, set)->name);
    if (set_len((Set *)set)) {
        builder_add_byte(vm, out, '{');
        for (size_t at = 0, i = 0; (item = set_next((Set *)set, &at)) && begin_item(vm, out, i, depth); i++)
            add_value(vm, out, item, depth + 1);
        builder_add_byte(vm, out, '}');
    }
    builder_add_text(vm, out, is_bare ? "" : ")");
}

static void add_data(Vm *vm, Builder *out, Value value, int depth)
{
    if (is_int(value) && int_bit_length(value) > MAX_INT_BITS)
        builder_add_format(vm, out, "<int of %zu bits>", int_bit_length(value));
    else if (!is_object(value) || is_int(value) || is_float(value) || is_complex(value))
        add_scalar(vm, out, value);
    else if (is_str(value) || is_bytes(value) || is_bytearray(value))
        add_text(vm, out, value);
    else if (is_list(value))
        add_items(vm, out, "[", as_list(value)->items, as_list(value)->len, "]", depth);
    else if (is_tuple(value))
        add_items(vm, out, "(", as_tuple(value)->items, as_tuple(value)->len, as_tuple(value)->len == 1 ? ",)" : ")",
                  depth);
    else if (is_dict(value))
        add_dict(vm, out, as_dict(value), depth);
    else
        add_set(vm, out, value, depth);
}

static void add_instance(Vm *vm, Builder *out, Value instance, int depth)
{
    const Type *type = type_of(vm, instance);
    Value name, value;

    builder_add_format(vm, out, "<%U #%llu", type->name, number_of(vm, instance));
    if (depth == 0 && type->flags & TYPE_IS_CLASS && shape_of(instance)->flags & SHAPE_HAS_ATTRIBUTES) {
        const Dict *attributes = instance_dict(vm, as_object(instance));

        for (size_t at = 0; dict_next(attributes, &at, &name, &value);) {
            if (out->size >= WIDTH || !is_str(name) || as_str(name)->length > MAX_TEXT) {
                builder_add_text(vm, out, " ...");
                break;
            }
            builder_add_format(vm, out, " %U=", as_str(name));
            add_value(vm, out, value, depth + 1);
        }
    }
    builder_add_byte(vm, out, '>');
}

static void add_cell(Vm *vm, Builder *out, const Cell *cell, int depth)
{
    builder_add_format(vm, out, "<cell #%llu: ", number_of(vm, to_value(cell)));
    if (cell->contents && depth < MAX_DEPTH)
        add_value(vm, out, cell->contents, depth + 1);
    else
        builder_add_text(vm, out, cell->contents ? "..." : "empty");
    builder_add_byte(vm, out, '>');
}

static void add_function(Vm *vm, Builder *out, const Function *function, int depth)
{
    builder_add_format(vm, out, "<function %U", function->code->name);
    if (function->closure && function->closure->len && depth == 0)
        add_items(vm, out, " with ", function->closure->items, function->closure->len, "", depth);
    builder_add_byte(vm, out, '>');
}

static void add_method(Vm *vm, Builder *out, const BoundMethod *method, int depth)
{
    bool is_bound = method->self != NONE;

    builder_add_text(vm, out, is_bound ? "<method" : "<unbound method");
    if (is_function(method->function))
        builder_add_format(vm, out, " %U", as_function(method->function)->code->name);
    add_items(vm, out, is_bound ? " of " : "", &method->self, is_bound, ">", depth);
}

static void add_native(Vm *vm, Builder *out, const Native *native)
{
    const char *signature = native->method->signature;
    const char *name = *signature == '@' ? strchr(signature, ' ') + 1 : signature;

    if (vm->dialect && strcmp(name, "__next__()") == 0)
        name = "next";
    builder_add_text(vm, out, "<built-in ");
    if (native->owner)
        builder_add_format(vm, out, "%U.", native->owner->name);
    builder_add_format(vm, out, "%.*s>", (int)strcspn(name, "("), name);
}

static void add_module(Vm *vm, Builder *out, const Module *module)
{
    Value key, name;

    /* A lookup could call the __eq__ of some other key. */
    if (module->dict && dict_next(module->dict, &(size_t){0}, &key, &name) && key == to_value(NAME("__name__")) &&
        is_str(name))
        builder_add_format(vm, out, "<module %U>", as_str(name));
    else
        builder_add_text(vm, out, "<module>");
}

static void add_object(Vm *vm, Builder *out, Value value, int depth)
{
    const Str *type_name = type_of(vm, value)->name;

    switch (as_object(value)->kind & ~KIND_DERIVED) {
    case KIND_TYPE:
        return builder_add_format(vm, out, "<class %U>", as_type(value)->name);
    case KIND_CODE:
        return builder_add_format(vm, out, "<code %U>", as_code(value)->name);
    case KIND_CELL:
        return add_cell(vm, out, as_cell(value), depth);
    case KIND_FUNCTION:
        return add_function(vm, out, as_function(value), depth);
    case KIND_BOUND_METHOD:
        return add_method(vm, out, as_bound_method(value), depth);
    case KIND_NATIVE:
    case KIND_NATIVE_METHOD:
        return add_native(vm, out, (Native *)value);
    case KIND_MODULE:
        return add_module(vm, out, as_module(value));
    case KIND_GENERATOR:
    case KIND_COROUTINE:
    case KIND_ASYNC_GENERATOR:
        return builder_add_format(vm, out, "<%U %U #%llu>", type_name,
                                  frame_code(generator_frame((Generator *)value))->name, number_of(vm, value));
    case KIND_EXCEPTION: {
        const Tuple *args = as_exception(value)->args;
        builder_add_str(vm, out, type_name);
        return add_items(vm, out, "(", args ? args->items : NULL, args ? args->len : 0, ")", depth);
    }
    case KIND_RANGE: {
        const Range *range = as_range(value);
        builder_add_str(vm, out, type_name);
        return add_items(vm, out, "(", &range->start, range->step == small_int(1) ? 2 : 3, ")", depth);
    }
    case KIND_SLICE:
        return add_items(vm, out, "slice(", &as_slice(value)->start, 3, ")", depth);
    default:
        return add_instance(vm, out, value, depth);
    }
}

static bool is_data(Value value)
{
    return !is_object(value) || is_int(value) || is_float(value) || is_complex(value) || is_str(value) ||
           is_bytes(value) || is_bytearray(value) || is_list(value) || is_tuple(value) || is_dict(value) ||
           is_any_set(value);
}

static void add_value(Vm *vm, Builder *out, Value value, int depth)
{
    if (!value)
        return builder_add_text(vm, out, "NULL");
    if (!is_data(value))
        return add_object(vm, out, value, depth);

    const Type *type = type_of(vm, value);
    if (type->flags & TYPE_IS_CLASS)
        builder_add_format(vm, out, "%U(", type->name);
    add_data(vm, out, value, depth);
    if (type->flags & TYPE_IS_CLASS)
        builder_add_byte(vm, out, ')');
}

Str *describe(Vm *vm, Value value)
{
    Builder out;

    builder_start(&out);
    add_value(vm, &out, value, 0);
    return builder_to_str(vm, &out);
}
