/* Unpickler, its memo and its input; load and loads. load.c does the reading. */
#include "modules/pickle/unpickler.h"

#include "runtime/sys.h"

enum { PEEK_SIZE = 128 << 10, LARGEST_FIRST_READ = 16 << 20 };

/* ---- Input ---- */

void raise_truncated(Vm *vm)
{
    RAISE_UNPICKLING(vm, "pickle data was truncated");
}

static Span call_for_bytes(Vm *vm, Value method, const Args *args)
{
    return buffer_steady_span(vm, call(vm, method, args));
}

static void input_take(Input *input, Span bytes, bool was_peeked)
{
    *input = (Input){bytes.data, bytes.data + bytes.size, was_peeked ? bytes.data : NULL};
}

void input_settle(Vm *vm, Load *load)
{
    Input input = load->input;

    if (!input.peeked)
        return;
    load->input = (Input){0};
    if (input.at > input.peeked)
        CALL(vm, load->unpickler->read, small_int(input.at - input.peeked));
}

/* False if the file can't peek after all. */
static bool input_peek(Vm *vm, Load *load)
{
    Value error, bytes = try_call(vm, load->unpickler->peek, ARGS(small_int(PEEK_SIZE)), &error);

    if (bytes)
        input_take(&load->input, buffer_steady_span(vm, bytes), true);
    else if (exception_is(vm, error, EXC_NotImplementedError))
        gc_init(load->unpickler->peek, EMPTY);
    else
        rethrow(vm, error);
    return bytes;
}

/* Adds up to `wanted` bytes of the file to those at hand. False if it gave fewer. */
static bool input_read(Vm *vm, Load *load, size_t wanted)
{
    size_t kept = (size_t)(load->input.end - load->input.at);
    Span more = call_for_bytes(vm, load->unpickler->read, ARGS(small_int((int64_t)wanted))), all = more;

    if (kept) {
        all = (Span){heap_payload(vm, kept + more.size), kept + more.size};
        memcpy(all.data, load->input.at, kept);
        memcpy(all.data + kept, more.data, more.size);
    }
    input_take(&load->input, all, false);
    return more.size >= wanted;
}

bool input_fill(Vm *vm, Load *load, size_t size)
{
    Input *input = &load->input;

    if (!load->unpickler->read)
        return false;
    input_settle(vm, load);
    if (input->at == input->end && size < PEEK_SIZE && load->unpickler->peek && input_peek(vm, load) &&
        (size_t)(input->end - input->at) < size)
        *input = (Input){0};

    /* The size may be a lie, so reads grow only with what has come so far. */
    for (size_t held; (held = (size_t)(input->end - input->at)) < size;) {
        if (!input_read(vm, load, MIN(size - held, MAX(held, LARGEST_FIRST_READ))))
            return false;
    }
    return true;
}

Span input_line(Vm *vm, Load *load)
{
    Input *input = &load->input;
    const char *end = input->at == input->end ? NULL : memchr(input->at, '\n', (size_t)(input->end - input->at));

    if (!end && load->unpickler->read) {
        input_settle(vm, load);
        if (input->at == input->end) {
            Span line = call_for_bytes(vm, load->unpickler->read_line, NO_ARGS);
            input_take(input, line, false);
            end = memchr(line.data, '\n', line.size);
        }
    }
    if (!end)
        raise_truncated(vm);

    Span line = {(char *)input->at, (size_t)(end - input->at)};
    input->at = end + 1;
    return line;
}

/* ---- The memo ---- */

Value memo_fetch(Vm *vm, const Unpickler *unpickler, size_t number)
{
    if (number < unpickler->memo->len)
        return unpickler->memo->items[number];
    return unpickler->sparse_memo ? dict_get(vm, unpickler->sparse_memo, int_from_uint64(vm, number)) : EMPTY;
}

void memo_store(Vm *vm, Unpickler *unpickler, size_t number, Value object)
{
    List *memo = unpickler->memo;

    if (number < memo->len) {
        gc_store(vm, memo, &memo->items[number], object);
    } else if (number == memo->len && !unpickler->sparse_memo) {
        list_append(vm, memo, object);
    } else {
        if (!unpickler->sparse_memo)
            gc_set(vm, unpickler, sparse_memo, dict_new(vm));
        dict_set(vm, unpickler->sparse_memo, int_from_uint64(vm, number), object);
    }
}

static void memo_reset(Vm *vm, Unpickler *unpickler)
{
    gc_set(vm, unpickler, memo, list_new(vm, 0));
    gc_clear(vm, unpickler, sparse_memo);
}

/* ---- Unpickler.memo ---- */

typedef struct MemoProxy {
    Object object;
    REF(Unpickler) unpickler;
} MemoProxy;

static Value proxy_clear(Vm *vm, Value self, const Arg *arg)
{
    memo_reset(vm, ((MemoProxy *)self)->unpickler);
    return NONE;
}

static Value proxy_copy(Vm *vm, Value self, const Arg *arg)
{
    const Unpickler *unpickler = ((MemoProxy *)self)->unpickler;
    Dict *copy = dict_new(vm);

    for (size_t i = 0; unpickler->memo && i < unpickler->memo->len; i++)
        dict_set(vm, copy, small_int((int64_t)i), unpickler->memo->items[i]);
    if (unpickler->sparse_memo)
        dict_update(vm, copy, to_value(unpickler->sparse_memo));
    return to_value(copy);
}

static Value proxy_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(CORE_TYPE(vm, DICT)), TUPLE(vm, proxy_copy(vm, self, NULL)));
}

static const Method proxy_methods[] = {
    {"clear()", proxy_clear, "Forget every object."},
    {"copy()", proxy_copy, "Return a dict from each number to its object."},
    {"__reduce__()", proxy_reduce, "Pickle as a dict."},
    {0},
};

static const TypeSpec proxy_spec = {
    .name = "_pickle.UnpicklerMemoProxy",
    .size = sizeof(MemoProxy),
    .flags = TYPE_UNHASHABLE,
    .traced = TRACED(MemoProxy, unpickler, unpickler),
    .methods = proxy_methods,
};

static Value unpickler_get_memo(Vm *vm, Value self)
{
    MemoProxy *proxy = NEW(vm, proxy_spec);

    gc_set(vm, proxy, unpickler, (Unpickler *)self);
    return to_value(proxy);
}

static void unpickler_set_memo(Vm *vm, Value self, Value memo)
{
    Value key, object;

    if (!memo)
        raise_error(vm, EXC_TypeError, "attribute deletion is not supported");
    if (has_spec(vm, memo, &proxy_spec))
        memo = proxy_copy(vm, memo, NULL);
    if (!is_dict(memo))
        raise_error(vm, EXC_TypeError, "'memo' attribute must be an UnpicklerMemoProxy object or dict, not %T", memo);
    memo_reset(vm, (Unpickler *)self);
    for (size_t position = 0; dict_next(as_dict(memo), &position, &key, &object);) {
        if (!is_int(key))
            raise_error(vm, EXC_TypeError, "memo key must be integers");
        if (int_sign(key) < 0)
            raise_error(vm, EXC_ValueError, "memo key must be positive integers.");
        memo_store(vm, (Unpickler *)self, (size_t)to_ptrdiff(vm, key), object);
    }
}

/* ---- Setting up ---- */

/* The options are fix_imports, encoding, errors and buffers. */
static void unpickler_configure(Vm *vm, Unpickler *unpickler, const Arg *options)
{
    memo_reset(vm, unpickler);
    unpickler->protocol = 0;
    unpickler->fixes_imports = options[0].flag;
    gc_set(vm, unpickler, encoding, options[1].str);
    gc_set(vm, unpickler, errors, options[2].str);
    gc_set(vm, unpickler, buffers, options[3].value == NONE ? EMPTY : get_iter(vm, options[3].value));
}

static Value unpickler_init(Vm *vm, Value self, const Arg *arg)
{
    Unpickler *unpickler = (Unpickler *)self;
    Value file = arg[0].value, peek = get_attr_optional(vm, file, NAME("peek"));
    Value read = get_attr_optional(vm, file, NAME("read")), read_line = get_attr_optional(vm, file, NAME("readline"));

    if (!read || !read_line)
        raise_error(vm, EXC_TypeError, "file must have 'read' and 'readline' attributes");
    unpickler_configure(vm, unpickler, arg + 1);
    gc_set(vm, unpickler, peek, peek);
    gc_set(vm, unpickler, read, read);
    gc_set(vm, unpickler, read_line, read_line);
    return NONE;
}

/* ---- Loading ---- */

static Value unpickler_load(Vm *vm, Value self, const Arg *arg)
{
    Load load = {.unpickler = (Unpickler *)self};

    if (!load.unpickler->read)
        RAISE_UNPICKLING(vm, "Unpickler.__init__() was not called by %T.__init__()", self);
    return load_run(vm, &load);
}

Value pickle_load(Vm *vm, Value self, const Arg *arg)
{
    Value unpickler = to_value(NEW(vm, unpickler_spec));

    unpickler_init(vm, unpickler, arg);
    return unpickler_load(vm, unpickler, NULL);
}

Value pickle_loads(Vm *vm, Value self, const Arg *arg)
{
    Load load = {.unpickler = NEW(vm, unpickler_spec)};
    Loans loans = {0};

    input_take(&load.input, loans_take_steady(vm, &loans, arg[0].value), false);
    unpickler_configure(vm, load.unpickler, arg + 1);

    Value result = load_run(vm, &load);
    loans_end(vm, &loans);
    return result;
}

static Value unpickler_find_class(Vm *vm, Value self, const Arg *arg)
{
    const Unpickler *unpickler = (Unpickler *)self;
    GlobalName global = {arg[0].value, arg[1].value};

    audit(vm, "pickle.find_class", ARGS(global.module, global.name));
    if (unpickler->protocol < 3 && unpickler->fixes_imports)
        global = global_from_python2(vm, global);
    return global_find(vm, global, unpickler->protocol >= 4);
}

static Value unpickler_persistent_load(Vm *vm, Value self, const Arg *arg)
{
    RAISE_UNPICKLING(vm, "A load persistent id instruction was encountered, "
                         "but no persistent_load function was specified.");
}

/* ---- The type. persistent_load is a method that an instance can replace, though it has no __dict__. ---- */

static Value unpickler_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value hook = ((Unpickler *)self)->persistent_load;

    return hook && name == NAME("persistent_load") ? hook : object_get_attr(vm, self, name, optional);
}

static void unpickler_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    if (name == NAME("persistent_load"))
        gc_set(vm, (Unpickler *)self, persistent_load, value);
    else
        object_set_attr(vm, self, name, value);
}

static const Method unpickler_methods[] = {
    {"load()", unpickler_load, "Read one pickle from the file, and return its object."},
    {"find_class(module_name, global_name, /)", unpickler_find_class,
     "Import a module and return its class or function. A subclass can restrict what a pickle may use."},
    {"persistent_load(pid, /)", unpickler_persistent_load, "Return the object that a persistent ID stands for."},
    {0},
};

const TypeSpec unpickler_spec = {
    .name = "_pickle.Unpickler",
    .size = sizeof(Unpickler),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Unpickler, read, sparse_memo),
    .init = {"Unpickler(file, *, fix_imports: bool = True, encoding: str = 'ASCII', errors: str = 'strict', "
             "buffers = None)",
             unpickler_init, "Reads pickles from a binary file."},
    .slots = {.get_attr = unpickler_get_attr, .set_attr = unpickler_set_attr},
    .methods = unpickler_methods,
    .accessors = (const Accessor[]){{"memo", unpickler_get_memo, unpickler_set_memo}, {0}},
};
