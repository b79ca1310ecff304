/* operator, itertools, and the modules of containers and of the collector. */
#include "object/iterators.h"
#include "object/signature.h"
#include "py2/classes/classes.h"
#include "py2/modules/adapter.h"
#include "py2/numbers/numbers.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"

extern const TypeSpec zip_spec;

/* ---- operator ---- */

static Value operator_div(Vm *vm, Value self, const Arg *arg)
{
    return classic_divide(vm, arg[0].value, arg[1].value, false);
}

static Value operator_idiv(Vm *vm, Value self, const Arg *arg)
{
    return classic_divide(vm, arg[0].value, arg[1].value, true);
}

static Value operator_getslice(Vm *vm, Value self, const Arg *arg)
{
    return sequence_get_slice(vm, arg[0].value, to_index(vm, arg[1].value), to_index(vm, arg[2].value));
}

static Value operator_setslice(Vm *vm, Value self, const Arg *arg)
{
    sequence_set_slice(vm, arg[0].value, to_index(vm, arg[1].value), to_index(vm, arg[2].value), arg[3].value);
    return NONE;
}

static Value operator_delslice(Vm *vm, Value self, const Arg *arg)
{
    return operator_setslice(vm, self, (Arg[]){arg[0], arg[1], arg[2], {.value = EMPTY}});
}

static bool has_items(Vm *vm, Value value)
{
    return special_method(vm, value, NAME("__getitem__"));
}

static Value operator_is_sequence(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(has_items(vm, arg[0].value) && !is_dict(arg[0].value));
}

static Value operator_is_mapping(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[0].value;
    bool has_slices = !is_classic_instance(vm, value) && special_method(vm, value, NAME("__getslice__"));

    return bool_value(has_items(vm, value) && !has_slices && !is_bytearray(value) && !has_kind(value, KIND_RANGE));
}

static Value operator_is_number(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_number(vm, arg[0].value));
}

static Value operator_is_callable(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, import_attribute(vm, "builtins", "callable"), arg[0].value);
}

static Value repeatable(Vm *vm, Value value)
{
    if (!has_items(vm, value))
        raise_error(vm, EXC_TypeError, "'%T' object can't be repeated", value);
    return value;
}

static Value operator_repeat(Vm *vm, Value self, const Arg *arg)
{
    return binary_op(vm, BINARY_MULTIPLY, repeatable(vm, arg[0].value), to_index(vm, arg[1].value));
}

static Value operator_irepeat(Vm *vm, Value self, const Arg *arg)
{
    return in_place_op(vm, BINARY_MULTIPLY, repeatable(vm, arg[0].value), to_index(vm, arg[1].value));
}

static const Method operator_functions[] = {
    {"div(a, b, /)", operator_div, "a / b, by classic division."},
    {"idiv(a, b, /)", operator_idiv, "a /= b, by classic division."},
    {"getslice(a, b, c, /)", operator_getslice, "a[b:c]."},
    {"setslice(a, b, c, d, /)", operator_setslice, "a[b:c] = d."},
    {"delslice(a, b, c, /)", operator_delslice, "del a[b:c]."},
    {"repeat(a, b, /)", operator_repeat, "a * b, for a sequence and an int."},
    {"irepeat(a, b, /)", operator_irepeat, "a *= b, for a sequence and an int."},
    {"isCallable(a, /)", operator_is_callable, "callable(a)."},
    {"isMappingType(a, /)", operator_is_mapping, "Whether a has items, and is not known to be a sequence."},
    {"isNumberType(a, /)", operator_is_number, "Whether a can be made an int or a float."},
    {"isSequenceType(a, /)", operator_is_sequence, "Whether a has items, and is not a dict."},
    {0},
};

#define OPERATORS                                                                                                    \
    "abs add concat contains delitem eq floordiv ge getitem gt iadd iand iconcat ifloordiv ilshift imod imul index " \
    "inv invert ior ipow irshift isub itruediv ixor le lshift lt mod mul ne neg pos pow rshift setitem sub truediv " \
    "xor "

static void operator_populate(Vm *vm, Module *module)
{
    const char *names = OPERATORS "delslice div getslice idiv irepeat repeat setslice";

    for (Str *name; (name = names_next(vm, &names));)
        dict_set_str(vm, module->dict, str_intern(vm, str_format(vm, "__%U__", name)),
                     dict_get_str(vm, module->dict, name));
}

/* ---- itertools ---- */

static Value gather_arguments(Vm *vm, Value self, const Arg *arg)
{
    return to_value(tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count));
}

static Value imap_create(Vm *vm, Value class, const Arg *arg)
{
    static const Method gather = {"gather(*items)", gather_arguments};
    Tuple *given = tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count);

    if (given->len < 2)
        raise_error(vm, EXC_TypeError, "imap() must have at least two arguments.");
    if (given->items[0] == NONE)
        tuple_set(vm, given, 0, native_new(vm, &gather, NONE));
    return method_call(vm, &map_spec.create, NULL, class, &(Args){given->items, given->len});
}

static Value izip_create(Vm *vm, Value class, const Arg *arg)
{
    return method_call(vm, &zip_spec.create, NULL, class, arg[0].rest);
}

static void belongs_to_itertools(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("__module__"), to_value(NAME("itertools")));
}

/* The core's warns that a later Python will bind it. */
static Value partial_unbound(Vm *vm, Value self, Value instance, Value owner)
{
    return self;
}

const Adaptation tool_adaptations[] = {
    {"functools.partial", {.slots.descriptor_get = partial_unbound}, .removed = "__get__"},
    {"map",
     {.name = "imap",
      .create = {"imap(*function_and_iterables)", imap_create, "Call a function with an item of each iterable."},
      .populate = belongs_to_itertools}},
    {"zip",
     {.name = "izip",
      .create = {"izip(*iterables)", izip_create, "Tuples with an item of each iterable."},
      .populate = belongs_to_itertools}},
    {"filter", {.name = "ifilter", .populate = belongs_to_itertools}},
    {"itertools.filterfalse", {.name = "ifilterfalse"}},
    {"itertools.zip_longest", {.name = "izip_longest"}},
    {"collections.deque", .removed = "copy index insert"},
    {0},
};

const ModuleAdapter tool_adapters[] = {
    {
        {"operator", .functions = operator_functions, .populate = operator_populate},
        "_operator",
        .kept = OPERATORS "and_ or_ not_ __and__=and_ __or__=or_ __not__=not_ is_ is_not truth countOf indexOf "
                          "sequenceIncludes=contains attrgetter itemgetter methodcaller _compare_digest",
    },
    {
        {"itertools", .types = (const TypeSpec *const[]){&map_spec, &zip_spec, &filter_spec, NULL}},
        .kept = "chain combinations combinations_with_replacement compress count cycle dropwhile groupby "
                "ifilterfalse islice izip_longest permutations product repeat starmap "
                "takewhile tee",
    },
    {{"krait"}, .kept = "LimitError RunError VirtualMachine"},
    {{"_functools"}, .kept = "partial reduce"},
    {{"_collections"}, .kept = "defaultdict deque"},
    {{"_heapq"}, .kept = "heapify heappop heappush heappushpop heapreplace"},
    {{"_bisect"}, .kept = "bisect=bisect_right bisect_left bisect_right insort=insort_right insort_left insort_right"},
    {
        {"_weakref"},
        .kept = "CallableProxyType ProxyType ReferenceType _remove_dead_weakref getweakrefcount getweakrefs proxy ref",
    },
    {
        {"gc"},
        .kept = "collect disable enable garbage get_count get_debug get_objects get_referents get_referrers "
                "get_threshold is_tracked isenabled set_debug set_threshold",
    },
    {{0}},
};
