/* Binds the arguments of a call to a native function's parameters, and converts them.
 *
 * CPython words its complaints differently for functions of no argument, of one, of positional ones only and of any;
 * the form of the signature picks the same wording here. */
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/descriptor.h"
#include "object/dialect.h"
#include "object/gate.h"
#include "object/set.h"
#include "object/signature.h"

typedef struct {
    const Signature *signature;
    const Native *native; /* or NULL */
    Type *owner;          /* or NULL */
    const Args *args;
    Span *next_span;
    Loans loans; /* of the buffer parameters, until the function returns */
} Binding;

/* ---- Complaints ---- */

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

Str *argument_type_name(Vm *vm, Value argument)
{
    return argument == NONE ? NAME("None") : type_display_name(vm, type_of(vm, argument));
}

static bool is_constructor(const Binding *binding)
{
    const Method *method = binding->native ? binding->native->method : NULL;
    return binding->owner && (method == &binding->owner->spec->create || method == &binding->owner->spec->init);
}

/* "list.append", "math.sqrt" or "len". */
static Str *qualified_name(Vm *vm, const Binding *binding)
{
    Str *name = binding->signature->name;
    Value module = binding->native ? binding->native->module : EMPTY;

    if (binding->owner && !is_constructor(binding))
        return str_format(vm, "%U.%U", binding->owner->qualified_name, name);
    if (module && is_str(module) && !str_equals_text(as_str(module), "builtins") && !vm->dialect)
        return str_format(vm, "%U.%U", as_str(module), name);
    return name;
}

static bool takes_keywords(const Signature *signature)
{
    return signature->positional_only + signature->has_rest < signature->count || signature->passes_keywords;
}

/* Whether a wrong number of positional arguments is reported with no thought for keywords. */
static bool counts_by_position(const Signature *signature)
{
    bool open_ended = signature->has_rest || signature->has_keywords;
    return !takes_keywords(signature) || (open_ended && signature->positional_only == signature->positional);
}

static bool takes_exactly(const Binding *binding, size_t count)
{
    const Signature *signature = binding->signature;
    return signature->count == count && signature->required_positional == count && !takes_keywords(signature) &&
           !is_constructor(binding);
}

static NORETURN void raise_positional_count(Vm *vm, const Binding *binding)
{
    const Signature *signature = binding->signature;
    size_t given = binding->args->count, least = signature->required_positional;
    size_t limit = given < least ? least : signature->positional;
    bool exact = least == signature->positional && !signature->has_rest;

    if (takes_exactly(binding, 0))
        raise_error(vm, EXC_TypeError, "%U() takes no arguments (%zu given)", qualified_name(vm, binding), given);
    if (takes_exactly(binding, 1))
        raise_error(vm, EXC_TypeError, "%U() takes exactly one argument (%zu given)", qualified_name(vm, binding),
                    given);
    raise_error(vm, EXC_TypeError, "%U expected %s%zu argument%s, got %zu", signature->name,
                exact           ? ""
                : given < least ? "at least "
                                : "at most ",
                limit, plural(limit), given);
}

static NORETURN void raise_too_many(Vm *vm, const Binding *binding)
{
    const Signature *signature = binding->signature;
    size_t given = binding->args->count, total = given + args_keyword_count(binding->args);
    size_t limit = signature->positional, named = signature->keyword_only_end;

    if (limit ? counts_by_position(signature) : !takes_keywords(signature))
        raise_positional_count(vm, binding);
    if (total > named && !signature->has_keywords)
        raise_error(vm, EXC_TypeError, "%U() takes at most %zu %sargument%s (%zu given)", signature->name, named,
                    given ? "" : "keyword ", plural(named), total);
    if (!limit)
        raise_error(vm, EXC_TypeError, "%U() takes no positional arguments", signature->name);
    raise_error(vm, EXC_TypeError, "%U() takes %s %zu positional argument%s (%zu given)", signature->name,
                signature->required_positional < limit ? "at most" : "exactly", limit, plural(limit), given);
}

static NORETURN void raise_missing(Vm *vm, const Binding *binding, size_t index)
{
    const Signature *signature = binding->signature;
    size_t least = MIN(signature->required_positional, signature->positional_only);

    if (counts_by_position(signature) && index < least)
        raise_positional_count(vm, binding);
    if (index < least)
        raise_error(vm, EXC_TypeError, "%U() takes %s %zu positional argument%s (%zu given)", signature->name,
                    least < signature->positional || signature->has_rest ? "at least" : "exactly", least, plural(least),
                    binding->args->count);
    raise_error(vm, EXC_TypeError, "%U() missing required argument '%U' (pos %zu)", signature->name,
                signature->parameters[index].name, index + 1);
}

static NORETURN void raise_unknown_keyword(Vm *vm, const Binding *binding, Str *keyword)
{
    const Signature *signature = binding->signature;
    Value known[MAX_PARAMETERS];
    size_t count = 0;

    for (size_t i = signature->positional_only; i < signature->keyword_only_end; i++) {
        if (i < signature->positional || i >= signature->keyword_only_start)
            known[count++] = to_value(signature->parameters[i].name);
    }
    raise_unexpected_keyword(vm, signature->name, keyword, known, count);
}

static NORETURN void raise_wrong_type(Vm *vm, const Binding *binding, size_t index, const char *wanted, Value value)
{
    const Signature *signature = binding->signature;
    const Parameter *parameter = &signature->parameters[index];
    Str *which = takes_exactly(binding, 1)            ? vm->roots.empty_str
                 : index < signature->positional_only ? str_format(vm, " %zu", index + 1)
                                                      : str_format(vm, " '%U'", parameter->name);

    raise_error(vm, EXC_TypeError, "%U() argument%U must be %s%s, not %U", signature->name, which, wanted,
                parameter->accepts_none ? " or None" : "", argument_type_name(vm, value));
}

/* ---- Conversions ---- */

typedef struct {
    Value exporter;
    Span *span;
    Loans *loans;
} SpanRequest;

static void request_writable_span(Vm *vm, void *data)
{
    SpanRequest *request = data;
    *request->span = loans_take_writable(vm, request->loans, request->exporter);
}

static const Span *convert_writable(Vm *vm, Binding *binding, size_t index, Value value)
{
    SpanRequest request = {value, binding->next_span++, &binding->loans};
    Value error = protect(vm, request_writable_span, &request);

    if (error && !exception_is(vm, error, EXC_TypeError) && !exception_is(vm, error, EXC_BufferError))
        rethrow(vm, error);
    if (error)
        raise_wrong_type(vm, binding, index, "read-write bytes-like object", value);
    return request.span;
}

static NOINLINE Arg convert_slowly(Vm *vm, Binding *binding, size_t index, Value value)
{
    const Parameter *parameter = &binding->signature->parameters[index];

    if (value == NONE && parameter->accepts_none) {
        bool is_number = parameter->conversion >= CONVERT_INDEX && parameter->conversion <= CONVERT_FLOAT;
        return is_number ? binding->signature->defaults[index] : (Arg){0};
    }
    switch ((Conversion)parameter->conversion) {
    case CONVERT_INDEX:
        return (Arg){.index = to_ptrdiff(vm, value)};
    case CONVERT_BOUND:
        if (!has_index(vm, value))
            raise_error(vm, EXC_TypeError, "slice indices must be integers or None or have an __index__ method");
        return (Arg){.index = to_ptrdiff_clamped(vm, value)};
    case CONVERT_INT:
        return (Arg){.index = to_c_int(vm, value)};
    case CONVERT_BOOL:
        return (Arg){.flag = value_truth(vm, value)};
    case CONVERT_FLOAT:
        return (Arg){.real = to_double(vm, value)};
    case CONVERT_BUFFER:
        *binding->next_span = loans_take(vm, &binding->loans, value);
        return (Arg){.span = binding->next_span++};
    case CONVERT_WRITABLE:
        return (Arg){.span = convert_writable(vm, binding, index, value)};
    case CONVERT_TEXT:
        if (is_str(value) && !str_is_ascii(as_str(value)))
            str_encode(vm, as_str(value), "utf-8", "strict"); /* This refuses surrogates. */
        if (str_or_null(vm, value))
            return (Arg){.text = str_text(vm, str_or_null(vm, value))};
        break;
    case CONVERT_KIND:
        if (parameter->kind == KIND_STR && str_or_null(vm, value))
            return (Arg){.str = str_or_null(vm, value)};
        if (parameter->kind == KIND_BYTES && type_of(vm, value) == CORE_TYPE(vm, BYTES)) { /* in a dialect's layout */
            Span span = buffer_span(vm, value);
            return (Arg){.bytes = bytes_new(vm, span.data, span.size)};
        }
        break;
    case CONVERT_NOTHING:
        break;
    }
    raise_wrong_type(vm, binding, index, vm->roots.types[parameter->kind]->spec->name, value);
}

ALWAYS_INLINE Arg convert(Vm *vm, Binding *binding, const Parameter *parameter, size_t index, Value value)
{
    Conversion conversion = parameter->conversion;

    if (conversion == CONVERT_NOTHING || (conversion == CONVERT_KIND && has_kind(value, parameter->kind)))
        return (Arg){.value = value};
    if (is_small_int(value) && (conversion == CONVERT_INDEX || conversion == CONVERT_BOUND))
        return (Arg){.index = as_small_int(value)};
    if (conversion == CONVERT_FLOAT && is_small_float(value))
        return (Arg){.real = as_small_float(value)};
    return convert_slowly(vm, binding, index, value);
}

/* ---- Binding ---- */

/* The parameter that a keyword names, or -1. */
static int find_parameter(const Signature *signature, const Str *keyword)
{
    bool interned = keyword->flags & STR_INTERNED;

    for (int i = signature->positional_only; i < signature->keyword_only_end; i++) {
        const Str *name = signature->parameters[i].name;
        if (name == keyword || (!interned && str_equal(name, keyword)))
            return signature->has_rest && i == signature->positional ? -1 : i;
    }
    return -1;
}

/* Puts each keyword's value, unconverted, in its parameter's place. Gives the first that has none, or NULL. */
static Str *place_keywords(Vm *vm, const Binding *binding, Arg *arg)
{
    const Signature *signature = binding->signature;
    const Args *args = binding->args;
    Str *unknown = NULL;

    for (size_t i = 0; i < args->keywords->len; i++) {
        Str *keyword = as_str(args->keywords->items[i]);
        Value value = args->values[args->count + i];
        int index = find_parameter(signature, keyword);

        if (index >= 0) {
            if (arg[index].value)
                raise_error(vm, EXC_TypeError, "argument for %U() given by name ('%U') and position (%d)",
                            signature->name, keyword, index + 1);
            arg[index].value = value;
        } else if (signature->has_keywords) {
            Arg *others = &arg[signature->count - 1];
            others->dict = others->dict ? others->dict : dict_new(vm);
            dict_set(vm, others->dict, to_value(keyword), value);
        } else if (!unknown) {
            unknown = keyword;
        }
    }
    return unknown;
}

static void convert_range(Vm *vm, Binding *binding, Arg *arg, size_t start, size_t end)
{
    const Signature *signature = binding->signature;

    for (size_t i = start; i < end; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (!arg[i].value && parameter->required)
            raise_missing(vm, binding, i);
        arg[i] = arg[i].value ? convert(vm, binding, parameter, i, arg[i].value) : signature->defaults[i];
    }
}

/* Any call, right or wrong, but for *rest. */
static NOINLINE void bind_generally(Vm *vm, Binding *binding, Arg *arg)
{
    const Signature *signature = binding->signature;
    const Args *args = binding->args;
    size_t named = signature->keyword_only_end, taken = MIN(args->count, signature->positional);
    bool matches_keywords = args->keywords && !signature->passes_keywords;

    if (args->keywords && !takes_keywords(signature))
        raise_error(vm, EXC_TypeError, "%U() takes no keyword arguments", qualified_name(vm, binding));
    if (!signature->has_rest &&
        (args->count > taken || (!signature->has_keywords && args->count + args_keyword_count(args) > named)))
        raise_too_many(vm, binding);
    for (size_t i = 0; i < signature->count; i++)
        arg[i].value = i < taken ? args->values[i] : EMPTY;

    Str *unknown = matches_keywords ? place_keywords(vm, binding, arg) : NULL;
    for (size_t i = taken; i < signature->required_positional; i++) {
        if (!arg[i].value)
            raise_missing(vm, binding, i);
    }
    if (unknown)
        raise_unknown_keyword(vm, binding, unknown);
    convert_range(vm, binding, arg, 0, signature->positional);
    convert_range(vm, binding, arg, signature->keyword_only_start, named);
}

ALWAYS_INLINE Value bind_and_call(Vm *vm, Binding *binding, NativeFunction *function, Value self)
{
    const Signature *signature = binding->signature;
    const Args *args = binding->args;
    size_t taken = MIN(args->count, signature->positional);
    Arg arg[MAX_PARAMETERS];
    Span spans[MAX_SPANS];
    Args rest;

    binding->next_span = spans;
    if (LIKELY((!args->keywords || signature->passes_keywords) && taken >= signature->required_positional &&
               (taken == args->count || signature->has_rest) && !signature->requires_keyword)) {
        for (size_t i = 0, count = signature->count; i < count; i++)
            arg[i] = i < taken ? convert(vm, binding, &signature->parameters[i], i, args->values[i])
                               : signature->defaults[i];
    } else {
        bind_generally(vm, binding, arg);
    }
    if (signature->has_rest) {
        rest = (Args){taken ? args->values + taken : args->values, args->count - taken,
                      signature->passes_keywords ? args->keywords : NULL};
        arg[signature->positional].rest = &rest;
    }

    Value result = function(vm, self, arg);
    loans_end(vm, &binding->loans);
    return result;
}

Value method_call(Vm *vm, const Method *method, Type *owner, Value self, const Args *args)
{
    Binding binding = {method_signature(vm, method), NULL, owner, args};
    return bind_and_call(vm, &binding, method->function, self);
}

NOINLINE void native_prepare(Vm *vm, Native *native)
{
    if (is_sandboxed(vm))
        gate_pass(vm, native->method);

    Signature *signature = method_signature(vm, native->method);
    gc_set(vm, native, signature, signature);
    gc_init(native->defaults, signature->defaults);
    native->parameter_count = signature->count;
    native->direct_counts = signature->direct_counts;
}

/* A constructor that takes no keywords lets them pass if a subclass has replaced the other one, which may want them. */
static bool ignores_keywords(Vm *vm, const Native *native, Value self)
{
    const Type *owner = native->owner;

    if (!owner || takes_keywords(native->signature))
        return false;
    if (native == owner->creator)
        return as_type(self)->initializer != owner->initializer;
    return native == owner->initializer && type_of(vm, self)->creator != owner->creator && !is_any_set(self);
}

static NOINLINE Value native_bind_and_call(Vm *vm, Native *native, Value self, const Args *args)
{
    if (UNLIKELY(!native->signature))
        native_prepare(vm, native);

    Binding binding = {native->signature, native, native->owner, args};
    Args positional;

    if (args->keywords && ignores_keywords(vm, native, self)) {
        positional = (Args){args->values, args->count, NULL};
        binding.args = &positional;
    }
    return bind_and_call(vm, &binding, native->method->function, self);
}

Value native_call(Vm *vm, Native *native, Value self, const Args *args)
{
    Arg arg[MAX_PARAMETERS];

    if (args->keywords || args->count > MAX_PARAMETERS || !(native->direct_counts >> args->count & 1))
        return native_bind_and_call(vm, native, self, args);
    if (args->count == native->parameter_count)
        return native->method->function(vm, self, (const Arg *)args->values);
    for (size_t i = 0; i < native->parameter_count; i++)
        arg[i] = i < args->count ? (Arg){.value = args->values[i]} : native->defaults[i];
    return native->method->function(vm, self, arg);
}
