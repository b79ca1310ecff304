/* FrameLocalsProxy: a frame's variables as a mapping. Keys that name no variable go to the frame's extra_locals. */
#include "interp/frame_locals.h"

#include "object/bytes.h"
#include "object/object.h"

typedef struct LocalsProxy {
    Object object;
    REF(FrameObject) frame;
} LocalsProxy;

static const TypeSpec locals_proxy_spec;

static FrameObject *frame_of(Value proxy)
{
    return ((LocalsProxy *)proxy)->frame;
}

static bool is_proxy(Vm *vm, Value value)
{
    return has_spec(vm, value, &locals_proxy_spec);
}

static bool is_hidden(const Code *code, size_t index)
{
    return code->local_kinds->data[index] & LOCAL_HIDDEN;
}

static Value proxy_new(Vm *vm, FrameObject *frame)
{
    LocalsProxy *proxy = NEW(vm, locals_proxy_spec);

    gc_set(vm, proxy, frame, frame);
    return to_value(proxy);
}

Value frame_locals_view(Vm *vm, FrameObject *frame)
{
    const Code *code = frame_code(frame->frame);
    Value namespace = frame_namespace(frame->frame);

    for (size_t i = 0; namespace && i < code->local_names->len; i++)
        if (is_hidden(code, i) && frame_get_variable(frame->frame, i))
    namespace = EMPTY;
    return namespace ? namespace : proxy_new(vm, frame);
}

/* ---- Items ---- */

/* The variable that a key names, or -1. Only a bound one can be read, and a hidden one can't be written. */
static ptrdiff_t find_variable(Vm *vm, const FrameObject *frame, Value key, bool for_reading)
{
    const Code *code = frame_code(frame->frame);
    Hash hash = value_hash(vm, key);

    for (size_t i = 0; i < code->local_names->len; i++) {
        Value name = code->local_names->items[i];

        if (str_hash(vm, as_str(name)) == hash && values_equal(vm, name, key) &&
            (for_reading ? frame_get_variable(frame->frame, i) != EMPTY : !is_hidden(code, i)))
            return (ptrdiff_t)i;
    }
    return -1;
}

/* Before 3.13, locals() leaves copies of the variables among the extra ones. */
static Value extra_local(Vm *vm, const FrameObject *frame, Value key)
{
    return frame->extra_locals && find_variable(vm, frame, key, false) < 0 ? dict_get(vm, frame->extra_locals, key)
                                                                           : EMPTY;
}

/* EMPTY if absent. */
static Value proxy_lookup(Vm *vm, Value self, Value key)
{
    const FrameObject *frame = frame_of(self);
    ptrdiff_t index = find_variable(vm, frame, key, true);

    if (index >= 0)
        return frame_get_variable(frame->frame, (size_t)index);
    return extra_local(vm, frame, key);
}

static Value proxy_get_item(Vm *vm, Value self, Value key)
{
    Value value = proxy_lookup(vm, self, key);

    if (!value)
        raise_key_error(vm, key);
    return value;
}

static bool proxy_contains(Vm *vm, Value self, Value key)
{
    return proxy_lookup(vm, self, key);
}

static void proxy_set_item(Vm *vm, Value self, Value key, Value value)
{
    FrameObject *frame = frame_of(self);

    if (!value)
        raise_error(vm, EXC_TypeError, "cannot remove variables from FrameLocalsProxy");

    ptrdiff_t index = find_variable(vm, frame, key, false);
    if (index >= 0) {
        frame_set_variable(vm, frame, (size_t)index, value);
        return;
    }
    if (!frame->extra_locals)
        gc_set(vm, frame, extra_locals, dict_new(vm));
    dict_set(vm, frame->extra_locals, key, value);
}

static Value proxy_get(Vm *vm, Value self, const Arg *arg)
{
    Value value = proxy_lookup(vm, self, arg[0].value);
    return value ? value : arg[1].value;
}

static Value proxy_set_default(Vm *vm, Value self, const Arg *arg)
{
    Value value = proxy_lookup(vm, self, arg[0].value);

    if (!value)
        proxy_set_item(vm, self, arg[0].value, arg[1].value);
    return value ? value : arg[1].value;
}

/* ---- As a whole ---- */

static Dict *snapshot(Vm *vm, Value self)
{
    const FrameObject *frame = frame_of(self);
    const Tuple *names = frame_code(frame->frame)->local_names;
    Dict *dict = dict_new(vm);

    for (size_t i = 0; i < names->len; i++) {
        Value value = frame_get_variable(frame->frame, i);

        if (value)
            dict_set_default(vm, dict, names->items[i], value);
    }

    Value key, value;
    for (size_t position = 0; frame->extra_locals && dict_next(frame->extra_locals, &position, &key, &value);) {
        if (extra_local(vm, frame, key))
            dict_set(vm, dict, key, value);
    }
    return dict;
}

static Value list_view(Vm *vm, Value self, Str *view)
{
    return to_value(list_from_iterable(vm, call_method(vm, to_value(snapshot(vm, self)), view, NO_ARGS)));
}

static Value proxy_keys(Vm *vm, Value self, const Arg *arg)
{
    return to_value(dict_keys(vm, snapshot(vm, self)));
}

static Value proxy_values(Vm *vm, Value self, const Arg *arg)
{
    return list_view(vm, self, NAME("values"));
}

static Value proxy_items(Vm *vm, Value self, const Arg *arg)
{
    return list_view(vm, self, NAME("items"));
}

static Value proxy_reversed(Vm *vm, Value self, const Arg *arg)
{
    return list_view(vm, self, NAME("__reversed__"));
}

static Value proxy_copy(Vm *vm, Value self, const Arg *arg)
{
    return to_value(snapshot(vm, self));
}

static Value proxy_iter(Vm *vm, Value self)
{
    return get_iter(vm, proxy_keys(vm, self, NULL));
}

static size_t proxy_len(Vm *vm, Value self)
{
    return dict_len(snapshot(vm, self));
}

static Value write_repr(Vm *vm, Value self)
{
    return to_value(value_repr(vm, to_value(snapshot(vm, self))));
}

static Value proxy_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_repr, "{...}");
}

static Value proxy_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (op != COMPARE_EQ && op != COMPARE_NE)
        return NOT_IMPLEMENTED;
    if (is_proxy(vm, other))
        return bool_value((frame_of(self) == frame_of(other)) == (op == COMPARE_EQ));
    return is_dict(other) ? compare_op(vm, op, to_value(snapshot(vm, self)), other) : NOT_IMPLEMENTED;
}

static bool can_merge(Vm *vm, Value value)
{
    return is_dict(value) || is_proxy(vm, value);
}

static Value proxy_or(Vm *vm, Value left, Value right)
{
    if (!can_merge(vm, left) || !can_merge(vm, right))
        return NOT_IMPLEMENTED;
    Dict *merged = dict_new(vm);
    dict_update(vm, merged, left);
    dict_update(vm, merged, right);
    return to_value(merged);
}

static Value proxy_or_in_place(Vm *vm, Value self, Value other)
{
    if (!can_merge(vm, other))
        return NOT_IMPLEMENTED;
    FOR_EACH(vm, key, to_value(list_from_iterable(vm, other)))
    {
        proxy_set_item(vm, self, key, get_item(vm, other, key));
    }
    return self;
}

static Value proxy_update(Vm *vm, Value self, const Arg *arg)
{
    if (proxy_or_in_place(vm, self, arg[0].value) == NOT_IMPLEMENTED)
        raise_error(vm, EXC_TypeError, "update() argument must be dict or another FrameLocalsProxy");
    return NONE;
}

static Value proxy_create(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &frame_spec))
        raise_error(vm, EXC_TypeError, "expect frame, not %T", arg[0].value);
    return proxy_new(vm, (FrameObject *)arg[0].value);
}

static const Method proxy_methods[] = {
    {"get(key, default = None, /)", proxy_get, "The value for key, or default."},
    {"setdefault(key, default = None, /)", proxy_set_default,
     "The value for key, after storing default if it has none."},
    {"update(other, /)", proxy_update, "Store each item of a dict or of another frame's variables."},
    {"keys()", proxy_keys, "A list of the names."},
    {"values()", proxy_values, "A list of the values."},
    {"items()", proxy_items, "A list of (name, value) pairs."},
    {"copy()", proxy_copy, "A dict of the variables as they are now."},
    {"__reversed__()", proxy_reversed, "A list of the names, last first."},
    {0},
};

static const TypeSpec locals_proxy_spec = {
    .name = "FrameLocalsProxy",
    .size = sizeof(LocalsProxy),
    .flags = TYPE_UNHASHABLE | TYPE_MATCHES_MAPPING | TYPE_MAPPING_ONLY,
    .traced = TRACED(LocalsProxy, frame, frame),
    .create = {"FrameLocalsProxy(frame, /)", proxy_create, "A view of a frame's variables that writes through."},
    .slots =
        {
            .repr = proxy_repr,
            .compare = proxy_compare,
            .len = proxy_len,
            .get_item = proxy_get_item,
            .set_item = proxy_set_item,
            .contains = proxy_contains,
            .iter = proxy_iter,
            .binary[BINARY_OR] = proxy_or,
            .in_place[BINARY_OR] = proxy_or_in_place,
        },
    .methods = proxy_methods,
};
