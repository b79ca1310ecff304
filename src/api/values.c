/* Values: making them from C data, reading them, and the operations on them. */
#include "api/internal.h"
#include "interp/generator.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"

#define OPERAND(index) (request->values.values[index])

Str *api_str(Vm *vm, const char *text)
{
    return str_decode_utf8(vm, text, strlen(text), NULL, NULL);
}

/* ---- From C to Python ---- */

kr_value kr_none(kr_vm *api)
{
    return NONE;
}

kr_value kr_bool(kr_vm *api, bool truth)
{
    return bool_value(truth);
}

static Value make_int(Vm *vm, const Request *request)
{
    return int_from_int64(vm, *(int64_t *)request->data);
}

kr_value kr_int(kr_vm *api, int64_t number)
{
    return fits_small_int(number) ? small_int(number) : API_VALUE(api, make_int, .data = &number);
}

static Value make_float(Vm *vm, const Request *request)
{
    return float_box(vm, *(double *)request->data);
}

kr_value kr_float(kr_vm *api, double number)
{
    Value value;

    return try_small_float(number, &value) ? value : API_VALUE(api, make_float, .data = &number);
}

static Value make_str(Vm *vm, const Request *request)
{
    return to_value(str_decode_utf8(vm, request->size ? request->text : "", request->size, NULL, NULL));
}

kr_value kr_str_sized(kr_vm *api, const char *text, size_t size)
{
    return API_VALUE(api, make_str, .text = text, .size = size);
}

kr_value kr_str(kr_vm *api, const char *text)
{
    if (text)
        return kr_str_sized(api, text, strlen(text));
    failure_pass_on(api);
    return NULL;
}

static Value make_bytes(Vm *vm, const Request *request)
{
    return to_value(bytes_new(vm, request->text, request->size));
}

kr_value kr_bytes(kr_vm *api, const void *bytes, size_t size)
{
    return API_VALUE(api, make_bytes, .text = bytes, .size = size);
}

static Value make_list(Vm *vm, const Request *request)
{
    return to_value(request->list.count ? list_from_array(vm, request->list.values, request->list.count)
                                        : list_new(vm, 0));
}

kr_value kr_list(kr_vm *api, size_t count, const kr_value *items)
{
    return API_VALUE(api, make_list, .list = {items, count});
}

static Value make_tuple(Vm *vm, const Request *request)
{
    return to_value(request->list.count ? tuple_from_array(vm, request->list.values, request->list.count)
                                        : vm->roots.empty_tuple);
}

kr_value kr_tuple(kr_vm *api, size_t count, const kr_value *items)
{
    return API_VALUE(api, make_tuple, .list = {items, count});
}

static Value make_dict(Vm *vm, const Request *request)
{
    return to_value(dict_new(vm));
}

kr_value kr_dict(kr_vm *api)
{
    return API_VALUE(api, make_dict);
}

/* ---- From Python to C ---- */

kr_kind kr_kind_of(kr_vm *api, kr_value value)
{
    static const kr_kind kinds[KIND_COUNT] = {
        [KIND_INT] = KR_INT,   [KIND_FLOAT] = KR_FLOAT, [KIND_STR] = KR_STR,   [KIND_BYTES] = KR_BYTES,
        [KIND_LIST] = KR_LIST, [KIND_TUPLE] = KR_TUPLE, [KIND_DICT] = KR_DICT,
    };

    if (is_object(value))
        return value ? kinds[as_object(value)->kind & ~KIND_DERIVED] : KR_OTHER;
    if (is_small_int(value) || is_small_float(value))
        return is_small_int(value) ? KR_INT : KR_FLOAT;
    return is_bool(value) ? KR_BOOL : value == NONE ? KR_NONE : KR_OTHER;
}

static Value read_truth(Vm *vm, const Request *request)
{
    *(bool *)request->data = value_truth(vm, OPERAND(0));
    return NONE;
}

kr_status kr_to_bool(kr_vm *api, kr_value value, bool *truth)
{
    *truth = value == TRUE;
    return is_bool(value) ? KR_OK : API_STATUS(api, read_truth, VALUES(value), .data = truth);
}

static Value read_int(Vm *vm, const Request *request)
{
    if (!int_to_int64(to_index(vm, OPERAND(0)), request->data))
        raise_error(vm, EXC_OverflowError, "int too large to convert to a 64-bit C integer");
    return NONE;
}

kr_status kr_to_int(kr_vm *api, kr_value value, int64_t *number)
{
    *number = is_small_int(value) ? as_small_int(value) : 0;
    return is_small_int(value) ? KR_OK : API_STATUS(api, read_int, VALUES(value), .data = number);
}

static Value read_float(Vm *vm, const Request *request)
{
    *(double *)request->data = to_double(vm, OPERAND(0));
    return NONE;
}

kr_status kr_to_float(kr_vm *api, kr_value value, double *number)
{
    *number = is_small_float(value) ? as_small_float(value) : 0;
    return is_small_float(value) ? KR_OK : API_STATUS(api, read_float, VALUES(value), .data = number);
}

/* Each of these gives a bytes object, which the scope then keeps. */

static Value checked_for_nul(Vm *vm, const Request *request, Bytes *bytes)
{
    if (!request->data && memchr(bytes->data, 0, bytes->size))
        raise_error(vm, EXC_ValueError, "embedded null character");
    return to_value(bytes);
}

static Value read_str(Vm *vm, const Request *request)
{
    if (!is_str(OPERAND(0)))
        raise_error(vm, EXC_TypeError, "expected str, not %T", OPERAND(0));
    return checked_for_nul(vm, request, str_encode(vm, as_str(OPERAND(0)), NULL, NULL));
}

static Value read_bytes(Vm *vm, const Request *request)
{
    if (is_bytes(OPERAND(0)))
        return checked_for_nul(vm, request, as_bytes(OPERAND(0)));

    Span span = buffer_flat_span(vm, OPERAND(0));
    return checked_for_nul(vm, request, bytes_new(vm, span.data, span.size));
}

static Value read_repr(Vm *vm, const Request *request)
{
    return to_value(str_encode(vm, value_repr(vm, OPERAND(0)), NULL, "backslashreplace"));
}

static const char *contents(kr_vm *api, RequestWork *read, Value value, size_t *size)
{
    Value bytes = API_VALUE(api, read, VALUES(value), .data = size);

    if (size)
        *size = bytes ? as_bytes(bytes)->size : 0;
    return bytes ? as_bytes(bytes)->data : NULL;
}

const char *kr_to_str(kr_vm *api, kr_value value, size_t *size)
{
    return contents(api, read_str, value, size);
}

const void *kr_to_bytes(kr_vm *api, kr_value value, size_t *size)
{
    return contents(api, read_bytes, value, size);
}

const char *kr_repr(kr_vm *api, kr_value value)
{
    return contents(api, read_repr, value, NULL);
}

/* ---- Attributes and items ---- */

static Value get_named(Vm *vm, const Request *request)
{
    return get_attr(vm, OPERAND(0), api_name(vm, request->text));
}

kr_value kr_get(kr_vm *api, kr_value object, const char *name)
{
    return API_VALUE(api, get_named, VALUES(object), .text = name);
}

static Value set_named(Vm *vm, const Request *request)
{
    set_attr(vm, OPERAND(0), api_name(vm, request->text), OPERAND(1));
    return NONE;
}

kr_status kr_set(kr_vm *api, kr_value object, const char *name, kr_value value)
{
    return API_STATUS(api, set_named, VALUES(object, value), .text = name);
}

static Value get_keyed(Vm *vm, const Request *request)
{
    return get_item(vm, OPERAND(0), OPERAND(1));
}

kr_value kr_get_item(kr_vm *api, kr_value container, kr_value key)
{
    return API_VALUE(api, get_keyed, VALUES(container, key));
}

static Value set_keyed(Vm *vm, const Request *request)
{
    set_item(vm, OPERAND(0), OPERAND(1), OPERAND(2));
    return NONE;
}

kr_status kr_set_item(kr_vm *api, kr_value container, kr_value key, kr_value value)
{
    return API_STATUS(api, set_keyed, VALUES(container, key, value));
}

static Value read_len(Vm *vm, const Request *request)
{
    *(size_t *)request->data = value_len(vm, OPERAND(0));
    return NONE;
}

kr_status kr_len(kr_vm *api, kr_value container, size_t *len)
{
    *len = 0;
    return API_STATUS(api, read_len, VALUES(container), .data = len);
}

/* ---- Calls ---- */

static Value call_plainly(Vm *vm, const Request *request)
{
    return call(vm, OPERAND(0), &request->list);
}

kr_value kr_call(kr_vm *api, kr_value function, size_t count, const kr_value *args)
{
    return API_VALUE(api, call_plainly, VALUES(function), .list = {args, count});
}

static Value call_named(Vm *vm, const Request *request)
{
    return call_method(vm, OPERAND(0), api_name(vm, request->text), &request->list);
}

kr_value kr_call_method(kr_vm *api, kr_value object, const char *name, size_t count, const kr_value *args)
{
    return API_VALUE(api, call_named, VALUES(object), .list = {args, count}, .text = name);
}

static Value call_unpacking(Vm *vm, const Request *request)
{
    const Tuple *positional = tuple_from_iterable(vm, OPERAND(1));
    Dict *keywords = dict_new(vm);

    dict_merge(vm, keywords, OPERAND(2), false);
    return call_with_dict(vm, OPERAND(0), positional->items, positional->len, keywords);
}

kr_value kr_apply(kr_vm *api, kr_value function, kr_value args, kr_value keywords)
{
    return API_VALUE(api, call_unpacking, VALUES(function, args, keywords));
}

/* ---- Iteration ---- */

static Value start_iterating(Vm *vm, const Request *request)
{
    return get_iter(vm, OPERAND(0));
}

kr_value kr_iter(kr_vm *api, kr_value iterable)
{
    return API_VALUE(api, start_iterating, VALUES(iterable));
}

static Value send_into(Vm *vm, const Request *request)
{
    if (OPERAND(1) == NONE && !type_of(vm, OPERAND(0))->slots.next && !has_kind(OPERAND(0), KIND_COROUTINE))
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", OPERAND(0));

    Resumed resumed = iterator_send(vm, OPERAND(0), OPERAND(1));
    *(bool *)request->data = resumed.returned;
    return resumed.value;
}

kr_status kr_send(kr_vm *api, kr_value generator, kr_value value, kr_value *item)
{
    bool returned = false;

    *item = API_VALUE(api, send_into, VALUES(generator, value), .data = &returned);
    return !*item ? api->failure : returned ? KR_DONE : KR_OK;
}

kr_status kr_next(kr_vm *api, kr_value iterator, kr_value *item)
{
    return kr_send(api, iterator, NONE, item);
}
