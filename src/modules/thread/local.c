/* _thread._local: an object whose attributes each thread sees its own set of.
 *
 * The object owns one dict for each thread, so they die with it. A thread knows the objects that it has used only
 * weakly, and takes its dicts out of them when it ends. */
#include "modules/thread/thread.h"
#include "object/weakref.h"

typedef struct Local {
    Object object;
    REF(Dict) dicts;      /* by thread_key */
    REF(Tuple) arguments; /* for __init__, which runs once in each thread */
    REF(Dict) keywords;
} Local;

typedef struct LocalsState {
    int64_t last_key;
} LocalsState;

VM_STATE(LocalsState, locals_state)

Dict *thread_store(Vm *vm)
{
    if (!vm->thread->locals)
        vm->thread->locals = to_value(dict_new(vm));
    return as_dict(vm->thread->locals);
}

/* Unlike a thread's identifier, this is never used again. */
static Value thread_key(Vm *vm)
{
    Value key = dict_get_str(vm, thread_store(vm), NAME("_local key"));

    if (!key) {
        key = small_int(++locals_state(vm)->last_key);
        dict_set_str(vm, thread_store(vm), NAME("_local users"), to_value(list_new(vm, 4)));
        dict_set_str(vm, thread_store(vm), NAME("_local key"), key);
    }
    return key;
}

static void remember_use(Vm *vm, Value local)
{
    List *used = as_list(dict_get_str(vm, thread_store(vm), NAME("_local users")));

    /* Before the list would grow, the dead make room; it then has as much again to spare. */
    if (used->len == used->capacity) {
        size_t kept = 0;

        for (size_t i = 0; i < used->len; i++) {
            if (weakref_target(used->items[i]))
                gc_store(vm, used, &used->items[kept++], used->items[i]);
        }
        list_replace(vm, used, kept, used->len, NULL, 0);
        list_reserve(vm, used, 2 * kept);
    }
    list_append(vm, used, weakref_new(vm, local, NONE));
}

void thread_locals_clear(Vm *vm)
{
    Value used = vm->thread->locals ? dict_get_str(vm, thread_store(vm), NAME("_local users")) : EMPTY;

    for (size_t i = 0; used && i < as_list(used)->len; i++) {
        Local *local = (Local *)weakref_target(as_list(used)->items[i]);
        if (local)
            dict_pop(vm, local->dicts, thread_key(vm));
    }
}

static Dict *add_own_dict(Vm *vm, Local *local)
{
    Dict *dict = dict_new(vm);

    dict_set(vm, local->dicts, thread_key(vm), to_value(dict));
    remember_use(vm, to_value(local));
    return dict;
}

static bool has_own_init(Vm *vm, Type *type)
{
    return type_lookup(vm, type, NAME("__init__")) != type_lookup(vm, CORE_TYPE(vm, OBJECT), NAME("__init__"));
}

static void run_init(Vm *vm, void *data)
{
    const Local *local = data;

    call_with_dict(vm, lookup_special(vm, data, NAME("__init__")), local->arguments->items, local->arguments->len,
                   local->keywords);
}

static Dict *own_dict(Vm *vm, Value self)
{
    Local *local = (Local *)self;
    Value found = dict_get(vm, local->dicts, thread_key(vm));

    if (found)
        return as_dict(found);

    Dict *dict = add_own_dict(vm, local);
    Value error = has_own_init(vm, type_of(vm, self)) ? protect(vm, run_init, local) : EMPTY;
    if (error) {
        dict_pop(vm, local->dicts, thread_key(vm));
        rethrow(vm, error);
    }
    return dict;
}

static Value local_create(Vm *vm, Value class, const Arg *arg)
{
    if ((arg[0].rest->count || arg[1].dict) && !has_own_init(vm, as_type(class)))
        raise_error(vm, EXC_TypeError, "Initialization arguments are not supported");

    Local *local = object_new(vm, as_type(class));
    gc_set(vm, local, dicts, dict_new(vm));
    gc_set(vm, local, arguments, tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count));
    gc_set(vm, local, keywords, arg[1].dict);
    add_own_dict(vm, local);
    return to_value(local);
}

static bool has_data_descriptor(Vm *vm, Value self, Str *name)
{
    Value attribute = type_lookup(vm, type_of(vm, self), name);

    return attribute && type_of(vm, attribute)->slots.descriptor_set;
}

static Value local_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Dict *dict = own_dict(vm, self);

    if (name == NAME("__dict__"))
        return to_value(dict);

    Value value = dict_get_str(vm, dict, name);
    return value && !has_data_descriptor(vm, self, name) ? value : object_get_attr(vm, self, name, optional);
}

static void local_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    Dict *dict = own_dict(vm, self);

    if (name == NAME("__dict__"))
        raise_error(vm, EXC_AttributeError, "'%T' object attribute '__dict__' is read-only", self);
    if (has_data_descriptor(vm, self, name))
        object_set_attr(vm, self, name, value);
    else if (value)
        dict_set_str(vm, dict, name, value);
    else if (!dict_pop(vm, dict, to_value(name)))
        raise_no_attribute(vm, self, name);
}

const TypeSpec thread_local_spec = {
    .name = "_thread._local",
    .size = sizeof(Local),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Local, dicts, keywords),
    .create = {"_local(*args, **kwargs)", local_create, "An object on which each thread has attributes of its own."},
    .slots = {.get_attr = local_get_attr, .set_attr = local_set_attr},
};
