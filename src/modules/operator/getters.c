/* itemgetter, attrgetter and methodcaller. Each keeps the arguments that it was made with, which give its repr and its
 * pickle. */
#include "modules/operator/getters.h"

#include "heap/interrupt.h"
#include "object/builder.h"

typedef struct Getter {
    Object object;
    REF(Tuple) arguments; /* positional, then the values of the keywords */
    REF(Tuple) keywords;  /* or NULL */
    Field prepared;       /* attrgetter: a tuple of interned names for each path; methodcaller: the interned name */
} Getter;

static Getter *as_getter(Value value)
{
    return (Getter *)value;
}

static Args getter_arguments(const Getter *getter)
{
    return (Args){getter->arguments->items, getter->arguments->len - (getter->keywords ? getter->keywords->len : 0),
                  getter->keywords};
}

static Value getter_new(Vm *vm, Value class, const Args *args, Value prepared)
{
    Tuple *arguments = tuple_from_array(vm, args->values, args->count + args_keyword_count(args));
    Getter *getter = object_new(vm, as_type(class));

    gc_init(getter->arguments, arguments);
    gc_init(getter->keywords, args->keywords);
    gc_init(getter->prepared, prepared);
    return to_value(getter);
}

static void require_some(Vm *vm, Value class, const Args *args)
{
    if (!args->count)
        raise_error(vm, EXC_TypeError, "%U expected 1 argument, got 0", as_type(class)->name);
}

static Value only_argument(Vm *vm, Value self, const Args *args)
{
    if (args->keywords)
        raise_error(vm, EXC_TypeError, "%U() takes no keyword arguments", type_of(vm, self)->name);
    if (args->count != 1)
        raise_error(vm, EXC_TypeError, "%U expected 1 argument, got %zu", type_of(vm, self)->name, args->count);
    return args->values[0];
}

/* One result for one key, and a tuple for more. */
ALWAYS_INLINE Value get_each(Vm *vm, Value object, const Tuple *keys, BinarySlot *get)
{
    if (keys->len == 1)
        return get(vm, object, keys->items[0]);

    Tuple *results = tuple_new(vm, keys->len);
    for (size_t i = 0; i < keys->len; i++) {
        vm_poll_limits(vm);
        tuple_set(vm, results, i, get(vm, object, keys->items[i]));
    }
    return to_value(results);
}

static Value write_getter(Vm *vm, Value self)
{
    Args args = getter_arguments(as_getter(self));
    Builder text;

    builder_start(&text);
    builder_add_format(vm, &text, "%T(", self);
    for (size_t i = 0; i < as_getter(self)->arguments->len; i++) {
        builder_add_text(vm, &text, i ? ", " : "");
        if (i >= args.count)
            builder_add_format(vm, &text, "%U=", as_str(args.keywords->items[i - args.count]));
        builder_add_str(vm, &text, value_repr(vm, args.values[i]));
    }
    builder_add_byte(vm, &text, ')');
    return to_value(builder_to_str(vm, &text));
}

static Value getter_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_getter, str_text(vm, str_format(vm, "%T(...)", self)));
}

/* Pickle has no place for keywords, so a partial carries them. */
static Value getter_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value class = to_value(type_of(vm, self));
    Args args = getter_arguments(as_getter(self));

    if (!args.keywords)
        return TUPLE(vm, class, to_value(as_getter(self)->arguments));

    Value maker = call_with_dict(vm, import_attribute(vm, "functools", "partial"), (Value[]){class, args.values[0]}, 2,
                                 args_keyword_dict(vm, &args));
    return TUPLE(vm, maker, to_value(tuple_from_array(vm, args.values + 1, args.count - 1)));
}

static Value getter_text_signature(Vm *vm, Value self)
{
    return to_value(NAME("(obj, /)"));
}

static const Method getter_methods[] = {{"__reduce__()", getter_reduce, "Say how to pickle it."}, {0}};
static const Accessor getter_accessors[] = {{"__text_signature__", getter_text_signature}, {0}};

/* ---- itemgetter ---- */

static Value item_getter_create(Vm *vm, Value class, const Arg *arg)
{
    require_some(vm, class, arg[0].rest);
    return getter_new(vm, class, arg[0].rest, EMPTY);
}

static Value get_one_item(Vm *vm, Value container, Value key)
{
    if (is_exact_tuple(container) && is_small_int(key) && (size_t)as_small_int(key) < as_tuple(container)->len)
        return as_tuple(container)->items[as_small_int(key)];
    return get_item(vm, container, key);
}

static Value item_getter_call(Vm *vm, Value self, const Args *args)
{
    return get_each(vm, only_argument(vm, self, args), as_getter(self)->arguments, get_one_item);
}

const TypeSpec item_getter_spec = {
    .name = "operator.itemgetter",
    .size = sizeof(Getter),
    .traced = TRACED(Getter, arguments, prepared),
    .create = {"itemgetter(*items)", item_getter_create,
               "itemgetter(item, /, *items) is a function that gives its argument's item, or a tuple of several."},
    .slots = {.repr = getter_repr, .call = item_getter_call},
    .methods = getter_methods,
    .accessors = getter_accessors,
};

/* ---- attrgetter ---- */

static Value split_path(Vm *vm, Value path)
{
    if (!is_str(path))
        raise_error(vm, EXC_TypeError, "attribute name must be a string");

    const Str *text = as_str(path);
    List *names = list_new(vm, 1);
    for (size_t start = 0, end = 0; end <= text->size; end++) {
        if (end == text->size || text->data[end] == '.') {
            list_append(vm, names, to_value(str_intern_utf8(vm, text->data + start, end - start)));
            start = end + 1;
        }
    }
    return to_value(tuple_from_array(vm, names->items, names->len));
}

static Value attribute_getter_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Tuple *paths = tuple_new(vm, args->count);

    require_some(vm, class, args);
    for (size_t i = 0; i < args->count; i++)
        tuple_set(vm, paths, i, split_path(vm, args->values[i]));
    return getter_new(vm, class, args, to_value(paths));
}

static Value follow_path(Vm *vm, Value object, Value path)
{
    for (size_t i = 0; i < as_tuple(path)->len; i++)
        object = get_attr(vm, object, as_str(as_tuple(path)->items[i]));
    return object;
}

static Value attribute_getter_call(Vm *vm, Value self, const Args *args)
{
    return get_each(vm, only_argument(vm, self, args), as_tuple(as_getter(self)->prepared), follow_path);
}

const TypeSpec attribute_getter_spec = {
    .name = "operator.attrgetter",
    .size = sizeof(Getter),
    .traced = TRACED(Getter, arguments, prepared),
    .create = {"attrgetter(*attrs)", attribute_getter_create,
               "attrgetter(attr, /, *attrs) is a function that gives its argument's attribute, or a tuple of several. "
               "A name may have dots."},
    .slots = {.repr = getter_repr, .call = attribute_getter_call},
    .methods = getter_methods,
    .accessors = getter_accessors,
};

/* ---- methodcaller ---- */

static Value method_caller_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (!args->count)
        raise_error(vm, EXC_TypeError, "methodcaller needs at least one argument, the method name");
    if (!is_str(args->values[0]))
        raise_error(vm, EXC_TypeError, "method name must be a string");
    return getter_new(vm, class, args, to_value(attribute_name(vm, args->values[0])));
}

static Value method_caller_call(Vm *vm, Value self, const Args *args)
{
    Args given = getter_arguments(as_getter(self)), passed = args_after_first(&given);
    return call_method(vm, only_argument(vm, self, args), as_str(as_getter(self)->prepared), &passed);
}

const TypeSpec method_caller_spec = {
    .name = "operator.methodcaller",
    .size = sizeof(Getter),
    .traced = TRACED(Getter, arguments, prepared),
    .create = {"methodcaller(*args, **)", method_caller_create,
               "methodcaller(name, /, *args, **kwargs) is a function that calls that method of its argument."},
    .slots = {.repr = getter_repr, .call = method_caller_call},
    .methods = getter_methods,
    .accessors = getter_accessors,
};
