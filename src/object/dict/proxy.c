/* mappingproxy: a read-only face on any mapping. */
#include "object/object.h"

typedef struct MappingProxy {
    Object object;
    Field mapping;
} MappingProxy;

/* A proxy may be of a proxy, to any depth. */
static Value proxied(Vm *vm, Value proxy)
{
    stack_check(vm);
    return ((MappingProxy *)proxy)->mapping;
}

static Value unwrapped(Vm *vm, Value value)
{
    return has_spec(vm, value, &mapping_proxy_spec) ? proxied(vm, value) : value;
}

Value mapping_proxy_new(Vm *vm, Value mapping)
{
    MappingProxy *proxy = NEW(vm, mapping_proxy_spec);

    gc_init(proxy->mapping, mapping);
    return to_value(proxy);
}

static Value proxy_create(Vm *vm, Value class, const Arg *arg)
{
    Value mapping = arg[0].value;

    if (!type_of(vm, mapping)->slots.get_item || is_list(mapping) || is_tuple(mapping))
        raise_error(vm, EXC_TypeError, "mappingproxy() argument must be a mapping, not %T", mapping);
    return mapping_proxy_new(vm, mapping);
}

static Value proxy_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "mappingproxy(%R)", proxied(vm, self)));
}

static Value proxy_str(Vm *vm, Value self)
{
    return to_value(value_str(vm, proxied(vm, self)));
}

static Hash proxy_hash(Vm *vm, Value self)
{
    return value_hash(vm, proxied(vm, self));
}

static Value proxy_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_op(vm, op, proxied(vm, self), other);
}

static size_t proxy_len(Vm *vm, Value self)
{
    return value_len(vm, proxied(vm, self));
}

static Value proxy_get_item(Vm *vm, Value self, Value key)
{
    return get_item(vm, proxied(vm, self), key);
}

static bool proxy_contains(Vm *vm, Value self, Value key)
{
    return value_contains(vm, proxied(vm, self), key);
}

static Value proxy_iter(Vm *vm, Value self)
{
    return get_iter(vm, proxied(vm, self));
}

static Value proxy_or(Vm *vm, Value left, Value right)
{
    return binary_op(vm, BINARY_OR, unwrapped(vm, left), unwrapped(vm, right));
}

static Value proxy_in_place_or(Vm *vm, Value self, Value other)
{
    raise_error(vm, EXC_TypeError, "'|=' is not supported by %T; use '|' instead", self);
}

static Value proxy_get(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, proxied(vm, self), NAME("get"), ARGS(arg[0].value, arg[1].value));
}

#define FORWARD(function, method)                                         \
    static Value function(Vm *vm, Value self, const Arg *arg)             \
    {                                                                     \
        return call_method(vm, proxied(vm, self), NAME(method), NO_ARGS); \
    }

FORWARD(proxy_copy, "copy")
FORWARD(proxy_items, "items")
FORWARD(proxy_keys, "keys")
FORWARD(proxy_values, "values")
FORWARD(proxy_reversed, "__reversed__")

static const Method proxy_methods[] = {
    {"copy()", proxy_copy, "A copy of the mapping."},
    {"get(key, default = None, /)", proxy_get, "The value of key, or default if it is absent."},
    {"items()", proxy_items, "The mapping's (key, value) pairs."},
    {"keys()", proxy_keys, "The mapping's keys."},
    {"values()", proxy_values, "The mapping's values."},
    {"__reversed__()", proxy_reversed, "An iterator over the keys, last first."},
    {0},
};

const TypeSpec mapping_proxy_spec = {
    .name = "mappingproxy",
    .size = sizeof(MappingProxy),
    .flags = TYPE_MATCHES_MAPPING | TYPE_MAPPING_ONLY | TYPE_GENERIC,
    .traced = TRACED(MappingProxy, mapping, mapping),
    .create = {"mappingproxy(mapping)", proxy_create, "A read-only view of a mapping."},
    .slots =
        {
            .repr = proxy_repr,
            .str = proxy_str,
            .hash = proxy_hash,
            .compare = proxy_compare,
            .len = proxy_len,
            .get_item = proxy_get_item,
            .contains = proxy_contains,
            .iter = proxy_iter,
            .binary[BINARY_OR] = proxy_or,
            .in_place[BINARY_OR] = proxy_in_place_or,
        },
    .methods = proxy_methods,
};
