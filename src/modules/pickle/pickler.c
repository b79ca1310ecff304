/* Pickler and its memo, dump and dumps. save.c does the writing. */
#include "modules/pickle/pickler.h"

#include "object/descriptor.h"

/* ---- The memo ---- */

static Field *memo_slot(const Pickler *pickler, Value object)
{
    size_t mask = pickler->memo_capacity - 1, at = value_bits(object) * 0x9e3779b97f4a7c15U >> 32 & mask;

    while (pickler->memo[2 * at] && pickler->memo[2 * at] != object)
        at = (at + 1) & mask;
    return &pickler->memo[2 * at];
}

Value memo_find(const Pickler *pickler, Value object)
{
    return pickler->memo ? memo_slot(pickler, object)[1] : EMPTY;
}

static void memo_grow(Vm *vm, Pickler *pickler)
{
    size_t old_capacity = pickler->memo_capacity, capacity = MAX(old_capacity * (old_capacity < 4096 ? 4 : 2), 16);
    Field *old = pickler->memo, *table = heap_payload(vm, heap_array_size(vm, capacity, 2 * sizeof(Value)));

    gc_set(vm, pickler, memo, table);
    pickler->memo_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[2 * i])
            memcpy((Value *)memo_slot(pickler, old[2 * i]), &old[2 * i], 2 * sizeof(Value));
    }
    gc_touch(vm, pickler);
}

void memo_set(Vm *vm, Pickler *pickler, Value object, size_t number)
{
    if (3 * pickler->memo_count >= 2 * pickler->memo_capacity)
        memo_grow(vm, pickler);

    Field *slot = memo_slot(pickler, object);
    pickler->memo_count += !slot[0];
    gc_store(vm, pickler, &slot[0], object);
    gc_init(slot[1], small_int((int64_t)number));
}

static Value pickler_clear_memo(Vm *vm, Value self, const Arg *arg)
{
    Pickler *pickler = (Pickler *)self;

    gc_drop_all(vm, pickler);
    gc_init(pickler->memo, NULL);
    pickler->memo_count = pickler->memo_capacity = 0;
    return NONE;
}

/* ---- Pickler.memo ---- */

typedef struct MemoProxy {
    Object object;
    REF(Pickler) pickler;
} MemoProxy;

static Value proxy_clear(Vm *vm, Value self, const Arg *arg)
{
    return pickler_clear_memo(vm, to_value(((MemoProxy *)self)->pickler), NULL);
}

static Value proxy_copy(Vm *vm, Value self, const Arg *arg)
{
    const Pickler *pickler = ((MemoProxy *)self)->pickler;
    Dict *copy = dict_new(vm);

    for (size_t i = 0; i < pickler->memo_capacity; i++) {
        Value object = pickler->memo[2 * i], number = pickler->memo[2 * i + 1];
        if (object)
            dict_set(vm, copy, int_from_uint64(vm, value_identity(vm, object)), TUPLE(vm, number, object));
    }
    return to_value(copy);
}

static Value proxy_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(CORE_TYPE(vm, DICT)), TUPLE(vm, proxy_copy(vm, self, NULL)));
}

static const Method proxy_methods[] = {
    {"clear()", proxy_clear, "Forget every object."},
    {"copy()", proxy_copy, "Return a dict from each object's id to its number and itself."},
    {"__reduce__()", proxy_reduce, "Pickle as a dict."},
    {0},
};

static const TypeSpec proxy_spec = {
    .name = "_pickle.PicklerMemoProxy",
    .size = sizeof(MemoProxy),
    .flags = TYPE_UNHASHABLE,
    .traced = TRACED(MemoProxy, pickler, pickler),
    .methods = proxy_methods,
};

static Value pickler_get_memo(Vm *vm, Value self)
{
    MemoProxy *proxy = NEW(vm, proxy_spec);

    gc_set(vm, proxy, pickler, (Pickler *)self);
    return to_value(proxy);
}

static void pickler_set_memo(Vm *vm, Value self, Value memo)
{
    Value entry;

    if (!memo)
        raise_error(vm, EXC_TypeError, "attribute deletion is not supported");
    if (has_spec(vm, memo, &proxy_spec))
        memo = proxy_copy(vm, memo, NULL);
    if (!is_dict(memo))
        raise_error(vm, EXC_TypeError, "'memo' attribute must be a PicklerMemoProxy object or dict, not %T", memo);
    pickler_clear_memo(vm, self, NULL);
    for (size_t position = 0; dict_next(as_dict(memo), &position, NULL, &entry);) {
        if (!is_tuple(entry) || as_tuple(entry)->len != 2)
            raise_error(vm, EXC_TypeError, "'memo' values must be 2-item tuples");
        memo_set(vm, (Pickler *)self, as_tuple(entry)->items[1], (size_t)to_ptrdiff(vm, as_tuple(entry)->items[0]));
    }
}

/* ---- Setting up ---- */

/* The options are protocol, fix_imports and buffer_callback. `file` may be EMPTY. */
static void pickler_configure(Vm *vm, Pickler *pickler, Value file, const Arg *options)
{
    ptrdiff_t protocol = options[0].value == NONE ? DEFAULT_PROTOCOL : to_ptrdiff(vm, options[0].value);
    Value callback = options[2].value == NONE ? EMPTY : options[2].value;

    if (protocol > HIGHEST_PROTOCOL)
        raise_error(vm, EXC_ValueError, "pickle protocol must be <= %d", HIGHEST_PROTOCOL);
    pickler->protocol = protocol < 0 ? HIGHEST_PROTOCOL : (int)protocol;
    pickler->is_binary = pickler->protocol > 0;
    pickler->fixes_imports = options[1].flag && pickler->protocol < 3;
    if (callback && pickler->protocol < 5)
        raise_error(vm, EXC_ValueError, "buffer_callback needs protocol >= 5");
    gc_set(vm, pickler, buffer_callback, callback);

    Value write = file ? get_attr_optional(vm, file, NAME("write")) : EMPTY;
    if (file && !write)
        raise_error(vm, EXC_TypeError, "file must have a 'write' attribute");
    gc_set(vm, pickler, write, write);
}

static Value pickler_init(Vm *vm, Value self, const Arg *arg)
{
    Pickler *pickler = (Pickler *)self;

    pickler_configure(vm, pickler, arg[0].value, arg + 1);
    pickler_clear_memo(vm, self, NULL);
    pickler->is_fast = false;
    if (!pickler->dispatch_table)
        gc_set(vm, pickler, dispatch_table, get_attr_optional(vm, self, NAME("dispatch_table")));
    return NONE;
}

/* ---- Dumping ---- */

static Value pickler_persistent_id(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static Value pickler_dump(Vm *vm, Value self, const Arg *arg)
{
    Dump dump = {.pickler = (Pickler *)self};

    if (!dump.pickler->write)
        RAISE_PICKLING(vm, "Pickler.__init__() was not called by %T.__init__()", self);

    Value hook = get_attr(vm, self, NAME("persistent_id"));
    if (!has_exact_kind(hook, KIND_NATIVE) || ((Native *)hook)->method->function != pickler_persistent_id)
        dump.persistent_id = hook;
    dump.reducer_override = get_attr_optional(vm, self, NAME("reducer_override"));
    return dump_run(vm, &dump, arg[0].value);
}

static Value dump_once(Vm *vm, Value object, Value file, const Arg *options)
{
    Dump dump = {.pickler = NEW(vm, pickler_spec)};

    pickler_configure(vm, dump.pickler, file, options);
    return dump_run(vm, &dump, object);
}

Value pickle_dump(Vm *vm, Value self, const Arg *arg)
{
    return dump_once(vm, arg[0].value, arg[1].value, arg + 2);
}

Value pickle_dumps(Vm *vm, Value self, const Arg *arg)
{
    return dump_once(vm, arg[0].value, EMPTY, arg + 1);
}

/* ---- The type. persistent_id is a method that an instance can replace, though it has no __dict__. ---- */

static Value pickler_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value hook = ((Pickler *)self)->persistent_id;

    return hook && name == NAME("persistent_id") ? hook : object_get_attr(vm, self, name, optional);
}

static void pickler_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    if (name == NAME("persistent_id"))
        gc_set(vm, (Pickler *)self, persistent_id, value);
    else
        object_set_attr(vm, self, name, value);
}

static void pickler_trace(Tracer *tracer, Object *object)
{
    const Pickler *pickler = (Pickler *)object;

    trace_array(tracer, pickler->memo, 2 * pickler->memo_capacity);
}

static const Method pickler_methods[] = {
    {"dump(obj, /)", pickler_dump, "Write the pickle of obj to the file."},
    {"clear_memo()", pickler_clear_memo, "Forget which objects have been written, so that they are written anew."},
    {"persistent_id(obj, /)", pickler_persistent_id, "Return what should stand for obj in the pickle, or None."},
    {0},
};

static const Member pickler_members[] = {
    {"bin", offsetof(Pickler, is_binary), MEMBER_INT | MEMBER_WRITABLE},
    {"fast", offsetof(Pickler, is_fast), MEMBER_INT | MEMBER_WRITABLE, "If set, no memo is kept."},
    {"dispatch_table", offsetof(Pickler, dispatch_table), MEMBER_WRITABLE | MEMBER_REQUIRED},
    {0},
};

const TypeSpec pickler_spec = {
    .name = "_pickle.Pickler",
    .size = sizeof(Pickler),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Pickler, write, persistent_id),
    .trace = pickler_trace,
    .init = {"Pickler(file, protocol = None, fix_imports: bool = True, buffer_callback = None)", pickler_init,
             "Writes pickles to a binary file."},
    .slots = {.get_attr = pickler_get_attr, .set_attr = pickler_set_attr},
    .methods = pickler_methods,
    .members = pickler_members,
    .accessors = (const Accessor[]){{"memo", pickler_get_memo, pickler_set_memo}, {0}},
};
