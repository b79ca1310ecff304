/* Binds the arguments of a call to a Python function's parameters. */
#include "bytecode/code.h"
#include "object/builder.h"
#include "object/descriptor.h"
#include "object/dialect.h"
#include "object/signature.h"

/* ---- "Did you mean", by the measure that the traceback module uses ---- */

enum { EDIT_COST = 2, CASE_COST = 1, MAX_SUGGESTED_SIZE = 40 };

static size_t replacement_cost(char left, char right)
{
    int lower = left | 0x20;

    if (left == right)
        return 0;
    return lower == (right | 0x20) && lower >= 'a' && lower <= 'z' ? CASE_COST : EDIT_COST;
}

static size_t edit_distance(const Str *left, const Str *right)
{
    size_t row[MAX_SUGGESTED_SIZE + 1];

    if (left->size > MAX_SUGGESTED_SIZE || right->size > MAX_SUGGESTED_SIZE)
        return SIZE_MAX;
    for (size_t j = 0; j <= right->size; j++)
        row[j] = j * EDIT_COST;
    for (size_t i = 0; i < left->size; i++) {
        size_t diagonal = row[0];
        row[0] += EDIT_COST;
        for (size_t j = 0; j < right->size; j++) {
            size_t replaced = diagonal + replacement_cost(left->data[i], right->data[j]);
            size_t shifted = MIN(row[j], row[j + 1]) + EDIT_COST;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, shifted);
        }
    }
    return row[right->size];
}

void raise_unexpected_keyword(Vm *vm, Str *function, Str *keyword, const Value *known, size_t count)
{
    const Str *closest = NULL;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < count; i++) {
        const Str *candidate = as_str(known[i]);
        size_t distance = edit_distance(keyword, candidate);

        /* No more than a third of the characters may need changing. */
        if (distance && distance < least && distance <= (keyword->size + candidate->size + 3) * EDIT_COST / 6) {
            closest = candidate;
            least = distance;
        }
    }
    if (closest)
        raise_error(vm, EXC_TypeError, "%U() got an unexpected keyword argument '%S'. Did you mean '%U'?", function,
                    to_value(keyword), closest);
    raise_error(vm, EXC_TypeError, "%U() got an unexpected keyword argument '%S'", function, to_value(keyword));
}

/* ---- Complaints ---- */

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static size_t default_count(const Function *function)
{
    return function->defaults ? function->defaults->len : 0;
}

static NORETURN void raise_too_many(Vm *vm, const Function *function, const Code *code, size_t given,
                                    const Value *locals)
{
    size_t most = (size_t)code->argument_count, defaults = default_count(function), keywords = 0;
    Str *takes = defaults ? str_format(vm, "from %td to %zu positional arguments", (ptrdiff_t)(most - defaults), most)
                          : str_format(vm, "%zu positional argument%s", most, plural(most));

    for (int i = 0; i < code->keyword_only_count; i++)
        keywords += locals[code->argument_count + i] != EMPTY;

    Str *also = keywords ? str_format(vm, " positional argument%s (and %zu keyword-only argument%s)", plural(given),
                                      keywords, plural(keywords))
                         : vm->roots.empty_str;
    raise_error(vm, EXC_TypeError, "%U() takes %U but %zu%U %s given", function_qualified_name(function), takes, given,
                also, given == 1 && !keywords ? "was" : "were");
}

/* Raises if any of these parameters has no value. */
static void require_filled(Vm *vm, const Function *function, const Code *code, const Value *locals, size_t start,
                           size_t end, const char *kind)
{
    size_t count = 0, listed = 0;
    Builder names;

    for (size_t i = start; i < end; i++)
        count += !locals[i];
    if (LIKELY(!count))
        return;
    builder_start(&names);
    for (size_t i = start; i < end; i++) {
        if (locals[i])
            continue;
        const char *separator = ++listed == 1 ? "" : listed < count ? ", " : count == 2 ? " and " : ", and ";
        builder_add_format(vm, &names, "%s%R", separator, code->local_names->items[i]);
    }
    raise_error(vm, EXC_TypeError, "%U() missing %zu required %s argument%s: %U", function_qualified_name(function),
                count, kind, plural(count), builder_to_str(vm, &names));
}

static NORETURN void raise_unmatched(Vm *vm, const Function *function, const Code *code, const Tuple *keywords,
                                     Str *keyword)
{
    const Value *names = code->local_names->items;
    int start = code->positional_only_count;
    List *misplaced = list_new(vm, 0);

    for (int i = 0; i < start; i++) {
        for (size_t j = 0; j < keywords->len; j++) {
            if (values_equal(vm, names[i], keywords->items[j]))
                list_append(vm, misplaced, keywords->items[j]);
        }
    }
    if (misplaced->len)
        raise_error(vm, EXC_TypeError, "%U() got some positional-only arguments passed as keyword arguments: '%U'",
                    function_qualified_name(function), str_join(vm, NAME(", "), misplaced->items, misplaced->len));
    raise_unexpected_keyword(vm, function_qualified_name(function), keyword, names + start,
                             (size_t)(code->argument_count + code->keyword_only_count - start));
}

/* ---- Binding ---- */

/* The parameter that a keyword names, or -1. */
static int find_parameter(Vm *vm, const Code *code, Value keyword)
{
    const Value *names = code->local_names->items;
    int end = code->argument_count + code->keyword_only_count;

    for (int i = code->positional_only_count; i < end; i++) {
        if (names[i] == keyword)
            return i;
    }
    if (as_str(keyword)->flags & STR_INTERNED)
        return -1;
    for (int i = code->positional_only_count; i < end; i++) {
        if (values_equal(vm, keyword, names[i]))
            return i;
    }
    return -1;
}

static void bind_keywords(Vm *vm, const Function *function, const Code *code, const Args *args, Value *locals,
                          Dict *others)
{
    for (size_t i = 0; i < args->keywords->len; i++) {
        Value keyword = args->keywords->items[i], value = args->values[args->count + i];
        int index = find_parameter(vm, code, keyword);

        if (index < 0 && !others)
            raise_unmatched(vm, function, code, args->keywords, as_str(keyword));
        if (index < 0)
            dict_set(vm, others, keyword, value);
        else if (UNLIKELY(locals[index]))
            raise_error(vm, EXC_TypeError, "%U() got multiple values for argument '%S'",
                        function_qualified_name(function), keyword);
        else
            locals[index] = value;
    }
}

/* The positional arguments from number `start`, counting `first` if there is one. */
static Tuple *collect_rest(Vm *vm, Value first, const Args *args, size_t start)
{
    size_t offset = first != EMPTY;

    if (start >= args->count + offset)
        return vm->roots.empty_tuple;
    if (start >= offset)
        return tuple_from_array(vm, args->values + (start - offset), args->count + offset - start);

    Tuple *rest = tuple_new(vm, args->count + 1);
    gc_init(rest->items[0], first);
    for (size_t i = 0; i < args->count; i++)
        gc_init(rest->items[i + 1], args->values[i]);
    return rest;
}

/* A dialect says so before it looks at the keywords. */
static bool has_too_many(const Code *code, size_t given, const Args *args)
{
    return (given > (size_t)code->argument_count && !(code->flags & CODE_VARIADIC)) ||
           (args->keywords && !code_parameter_count(code));
}

static NORETURN void raise_too_few_in_dialect(Vm *vm, const Function *function, const Code *code, const Value *locals)
{
    size_t filled = 0;

    for (int i = 0; i < code->argument_count; i++)
        filled += locals[i] != EMPTY;
    vm->dialect->refuse_call(vm, function, code, filled, false);
    __builtin_unreachable();
}

static void fill_positional_defaults(Vm *vm, const Function *function, const Code *code, size_t given, Value *locals)
{
    size_t count = (size_t)code->argument_count, defaults = default_count(function);
    bool complete = true;

    for (size_t i = given; i < count; i++) {
        if (!locals[i] && i + defaults >= count)
            locals[i] = function->defaults->items[i + defaults - count];
        if (UNLIKELY(!locals[i]) && vm->dialect)
            raise_too_few_in_dialect(vm, function, code, locals);
        complete &= locals[i] != EMPTY;
    }
    if (UNLIKELY(!complete))
        require_filled(vm, function, code, locals, given, count, "positional");
}

static void fill_keyword_defaults(Vm *vm, const Function *function, const Code *code, Value *locals)
{
    size_t start = (size_t)code->argument_count, end = start + (size_t)code->keyword_only_count;

    for (size_t i = start; i < end; i++) {
        if (!locals[i] && function->keyword_defaults)
            locals[i] = dict_get_str(vm, function->keyword_defaults, as_str(code->local_names->items[i]));
    }
    require_filled(vm, function, code, locals, start, end, "keyword-only");
}

/* A keyword's __eq__ can assign __code__, so the code that `locals` was laid out for is read just once. */
void bind_function(Vm *vm, Function *function, Value first, const Args *args, Value *locals)
{
    const Code *code = function->code;
    size_t offset = first != EMPTY, given = args->count + offset, positional = (size_t)code->argument_count;
    Value *extra = locals + positional + code->keyword_only_count;
    Dict *others = NULL;

    if (first && positional)
        locals[0] = first;
    for (size_t i = offset, end = MIN(given, positional); i < end; i++)
        locals[i] = args->values[i - offset];
    if (code->flags & CODE_VARIADIC)
        *extra++ = to_value(collect_rest(vm, first, args, positional));
    if (code->flags & CODE_VARIADIC_KEYWORDS)
        *extra = to_value(others = dict_new(vm));
    if (UNLIKELY(vm->dialect) && has_too_many(code, given, args))
        vm->dialect->refuse_call(vm, function, code, given + args_keyword_count(args), true);
    if (args->keywords)
        bind_keywords(vm, function, code, args, locals, others);
    if (UNLIKELY(given > positional && !(code->flags & CODE_VARIADIC)))
        raise_too_many(vm, function, code, given, locals);
    if (given < positional)
        fill_positional_defaults(vm, function, code, given, locals);
    if (code->keyword_only_count)
        fill_keyword_defaults(vm, function, code, locals);
}
