/* _contextvars: context variables, and the contexts that give them values.
 *
 * A context's bindings are a persistent trie, so copying a context takes constant time. It branches on the digits of
 * each variable's serial number. A trie is NULL, an entry (a pair of variable and value) or a tuple of FANOUT tries. */
#include "modules/contextvars.h"

#include "object/module.h"
#include "object/object.h"

typedef struct Context {
    Object object;
    REF(Tuple) bindings;
    size_t len;
    bool is_entered;
} Context;

typedef struct ContextVariable {
    Object object;
    Field name, fallback;
    uint64_t serial;
} ContextVariable;

typedef struct Token {
    Object object;
    REF(Context) context;
    REF(ContextVariable) variable;
    Field old_value; /* EMPTY if it had none */
    bool is_used;
} Token;

typedef struct ContextState {
    uint64_t next_serial;
    Value missing;
} ContextState;

VM_STATE(ContextState, context_state)

static const TypeSpec context_spec, variable_spec, token_spec, missing_spec;

/* ---- The trie ---- */

enum { DIGIT_BITS = 3, FANOUT = 1 << DIGIT_BITS, ENTRY_VARIABLE = 0, ENTRY_VALUE = 1 };

static bool is_branch(const Tuple *trie)
{
    return trie && trie->len == FANOUT;
}

static size_t digit_of(const void *variable, int shift)
{
    return ((const ContextVariable *)variable)->serial >> shift & (FANOUT - 1);
}

/* EMPTY if it is unbound. */
static Value trie_get(const Tuple *trie, const ContextVariable *variable)
{
    for (int shift = 0; is_branch(trie); shift += DIGIT_BITS)
        trie = (Tuple *)trie->items[digit_of(variable, shift)];
    return trie && trie->items[ENTRY_VARIABLE] == to_value(variable) ? trie->items[ENTRY_VALUE] : EMPTY;
}

/* A trie that differs in one variable; EMPTY unbinds it. */
static Tuple *trie_with(Vm *vm, const Tuple *trie, const ContextVariable *variable, Value value, int shift)
{
    if (!trie || (!is_branch(trie) && trie->items[ENTRY_VARIABLE] == to_value(variable)))
        return value ? as_tuple(TUPLE(vm, to_value(variable), value)) : NULL;
    Tuple *branch = is_branch(trie) ? tuple_from_array(vm, trie->items, FANOUT) : tuple_new(vm, FANOUT);
    size_t digit = digit_of(variable, shift);

    if (!is_branch(trie))
        tuple_set(vm, branch, digit_of(trie->items[ENTRY_VARIABLE], shift), to_value(trie));
    tuple_set(vm, branch, digit,
              to_value(trie_with(vm, (Tuple *)branch->items[digit], variable, value, shift + DIGIT_BITS)));
    return branch;
}

/* `part` is ENTRY_VARIABLE, ENTRY_VALUE, or -1 for whole entries. */
static List *trie_collect(Vm *vm, const Tuple *trie, int part, List *list)
{
    if (is_branch(trie))
        for (size_t i = 0; i < FANOUT; i++)
            trie_collect(vm, (Tuple *)trie->items[i], part, list);
    else if (trie)
        list_append(vm, list, part < 0 ? to_value(trie) : trie->items[part]);
    return list;
}

/* ---- Context ---- */

static Context *as_context(Value value)
{
    return (Context *)value;
}

static Context *current_context(Vm *vm)
{
    if (!vm->run.context)
        vm->run.context = to_value(NEW(vm, context_spec));
    return as_context(vm->run.context);
}

/* Gives the old value, or EMPTY. */
static Value context_bind(Vm *vm, Context *context, const ContextVariable *variable, Value value)
{
    Value old = trie_get(context->bindings, variable);

    gc_set(vm, context, bindings, trie_with(vm, context->bindings, variable, value, 0));
    context->len += (size_t)(value != EMPTY) - (old != EMPTY);
    return old;
}

static Value context_lookup(Vm *vm, Value self, Value key)
{
    if (!has_spec(vm, key, &variable_spec))
        raise_error(vm, EXC_TypeError, "a ContextVar key was expected, got %R", key);
    return trie_get(as_context(self)->bindings, (ContextVariable *)key);
}

static Value context_get_item(Vm *vm, Value self, Value key)
{
    Value value = context_lookup(vm, self, key);

    if (!value)
        raise_key_error(vm, key);
    return value;
}

static bool context_contains(Vm *vm, Value self, Value key)
{
    return context_lookup(vm, self, key);
}

static size_t context_len(Vm *vm, Value self)
{
    return as_context(self)->len;
}

static Value context_get(Vm *vm, Value self, const Arg *arg)
{
    Value value = context_lookup(vm, self, arg[0].value);
    return value ? value : arg[1].value;
}

static Value context_parts(Vm *vm, Value self, int part)
{
    return to_value(trie_collect(vm, as_context(self)->bindings, part, list_new(vm, as_context(self)->len)));
}

static Value context_iter(Vm *vm, Value self)
{
    return get_iter(vm, context_parts(vm, self, ENTRY_VARIABLE));
}

static Value context_keys(Vm *vm, Value self, const Arg *arg)
{
    return context_parts(vm, self, ENTRY_VARIABLE);
}

static Value context_values(Vm *vm, Value self, const Arg *arg)
{
    return context_parts(vm, self, ENTRY_VALUE);
}

static Value context_items(Vm *vm, Value self, const Arg *arg)
{
    return context_parts(vm, self, -1);
}

static Value context_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &context_spec))
        return NOT_IMPLEMENTED;
    const List *entries = as_list(context_parts(vm, self, -1));
    bool equal = entries->len == as_context(other)->len;

    for (size_t i = 0; equal && i < entries->len; i++) {
        const Tuple *entry = as_tuple(entries->items[i]);
        Value value = context_lookup(vm, other, entry->items[ENTRY_VARIABLE]);

        equal = value && values_equal(vm, entry->items[ENTRY_VALUE], value);
    }
    return bool_value(equal == (op == COMPARE_EQ));
}

static Value context_copy(Vm *vm, Value self, const Arg *arg)
{
    Context *copy = NEW(vm, context_spec);

    gc_set(vm, copy, bindings, as_context(self)->bindings);
    copy->len = as_context(self)->len;
    return to_value(copy);
}

typedef struct Entry {
    Cleanup cleanup;
    Context *context;
    Value outer;
} Entry;

static void leave_context(Vm *vm, Cleanup *cleanup)
{
    const Entry *entry = (Entry *)cleanup;

    entry->context->is_entered = false;
    vm->run.context = entry->outer;
}

static Value context_run(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Entry entry = {.context = as_context(self), .outer = vm->run.context};

    if (!args->count)
        raise_error(vm, EXC_TypeError, "run() missing 1 required positional argument");
    if (entry.context->is_entered)
        raise_error(vm, EXC_RuntimeError, "cannot enter context: %R is already entered", self);
    entry.context->is_entered = true;
    vm->run.context = self;
    cleanup_push(vm, &entry.cleanup, leave_context);
    Value result = call(vm, args->values[0], &(Args){args->values + 1, args->count - 1, args->keywords});
    cleanup_run(vm, &entry.cleanup);
    return result;
}

static Value context_create(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].rest->count || arg[0].rest->keywords)
        raise_error(vm, EXC_TypeError, "Context() does not accept any arguments");
    return to_value(NEW(vm, context_spec));
}

static const Method context_methods[] = {
    {"get(key, default = None, /)", context_get, "The value of a variable in this context, or default."},
    {"keys()", context_keys, "The variables that have values here."},
    {"values()", context_values, "The values of the variables."},
    {"items()", context_items, "Pairs of variable and value."},
    {"copy()", context_copy, "A new context with the same values."},
    {"run(*args, **)", context_run, "Call the first argument with the others, while this is the current context."},
    {0},
};

static const TypeSpec context_spec = {
    .name = "_contextvars.Context",
    .size = sizeof(Context),
    .flags = TYPE_UNHASHABLE | TYPE_WEAKLY_REFERABLE | TYPE_MAPPING_ONLY,
    .traced = TRACED(Context, bindings, bindings),
    .create = {"Context(*args, **)", context_create, "A mapping from context variables to their values."},
    .slots = {.compare = context_compare,
              .len = context_len,
              .get_item = context_get_item,
              .contains = context_contains,
              .iter = context_iter},
    .methods = context_methods,
};

/* ---- ContextVar ---- */

static Value variable_create(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "context variable name must be a str");
    value_hash(vm, arg[0].value);
    ContextVariable *variable = NEW(vm, variable_spec);
    gc_set(vm, variable, name, arg[0].value);
    gc_set(vm, variable, fallback, arg[1].value);
    variable->serial = context_state(vm)->next_serial++;
    return to_value(variable);
}

static Value variable_get(Vm *vm, Value self, const Arg *arg)
{
    const ContextVariable *variable = (ContextVariable *)self;
    Value value = trie_get(current_context(vm)->bindings, variable);

    if (!value)
        value = arg[0].value ? arg[0].value : variable->fallback;
    if (!value)
        raise_value(vm, exception_new(vm, EXC_LookupError, ARGS(self)));
    return value;
}

static Value variable_set(Vm *vm, Value self, const Arg *arg)
{
    Token *token = NEW(vm, token_spec);

    gc_set(vm, token, context, current_context(vm));
    gc_set(vm, token, variable, (ContextVariable *)self);
    gc_set(vm, token, old_value, context_bind(vm, token->context, token->variable, arg[0].value));
    return to_value(token);
}

static Value variable_reset(Vm *vm, Value self, const Arg *arg)
{
    Token *token = (Token *)arg[0].value;

    if (!has_spec(vm, arg[0].value, &token_spec))
        raise_error(vm, EXC_TypeError, "expected an instance of Token, got %R", arg[0].value);
    if (token->is_used)
        raise_error(vm, EXC_RuntimeError, "%R has already been used once", arg[0].value);
    if (to_value(token->variable) != self)
        raise_error(vm, EXC_ValueError, "%R was created by a different ContextVar", arg[0].value);
    if (token->context != current_context(vm))
        raise_error(vm, EXC_ValueError, "%R was created in a different Context", arg[0].value);
    context_bind(vm, token->context, token->variable, token->old_value);
    token->is_used = true;
    return NONE;
}

static Value variable_repr(Vm *vm, Value self)
{
    const ContextVariable *variable = (ContextVariable *)self;
    Str *fallback = variable->fallback ? str_format(vm, " default=%R", variable->fallback) : vm->roots.empty_str;

    return to_value(
        str_format(vm, "<ContextVar name=%R%U at 0x%lx>", variable->name, fallback, value_identity(vm, self)));
}

static const Method variable_methods[] = {
    {"get(default = ?, /)", variable_get, "The value in the current context, else this default, else the variable's."},
    {"set(value, /)", variable_set, "Give the variable a value in the current context. Returns a token for reset."},
    {"reset(token, /)", variable_reset, "Undo the call of set that returned the token."},
    {0},
};

static const Member variable_members[] = {{"name", offsetof(ContextVariable, name)}, {0}};

static const TypeSpec variable_spec = {
    .name = "_contextvars.ContextVar",
    .size = sizeof(ContextVariable),
    .flags = TYPE_GENERIC,
    .traced = TRACED(ContextVariable, name, fallback),
    .create = {"ContextVar(name, /, *, default = ?)", variable_create, "A variable with a value for each context."},
    .slots = {.repr = variable_repr},
    .methods = variable_methods,
    .members = variable_members,
};

/* ---- Token ---- */

static Value missing_repr(Vm *vm, Value self)
{
    return to_value(NAME("<Token.MISSING>"));
}

static const TypeSpec missing_spec = {.name = "Token.MISSING", .size = sizeof(Object), .slots = {.repr = missing_repr}};

static Value missing_value(Vm *vm)
{
    ContextState *state = context_state(vm);

    if (!state->missing)
        state->missing = to_value(NEW(vm, missing_spec));
    return state->missing;
}

static Value token_get_old_value(Vm *vm, Value self)
{
    Value old = ((Token *)self)->old_value;
    return old ? old : missing_value(vm);
}

static Value token_repr(Vm *vm, Value self)
{
    const Token *token = (Token *)self;

    return to_value(str_format(vm, "<Token%s var=%R at 0x%lx>", token->is_used ? " used" : "",
                               to_value(token->variable), value_identity(vm, self)));
}

static Value token_create(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_RuntimeError, "Tokens can only be created by ContextVars");
}

static void token_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("MISSING"), missing_value(vm));
}

static const Accessor token_accessors[] = {{"old_value", token_get_old_value}, {0}};
static const Member token_members[] = {{"var", offsetof(Token, variable)}, {0}};

static const TypeSpec token_spec = {
    .name = "_contextvars.Token",
    .size = sizeof(Token),
    .flags = TYPE_UNHASHABLE | TYPE_GENERIC,
    .traced = TRACED(Token, context, old_value),
    .create = {"Token(*args, **)", token_create, "What ContextVar.set returns, for ContextVar.reset."},
    .slots = {.repr = token_repr},
    .accessors = token_accessors,
    .members = token_members,
    .populate = token_populate,
};

Value context_copy_current(Vm *vm)
{
    return context_copy(vm, to_value(current_context(vm)), NULL);
}

static Value copy_current_context(Vm *vm, Value self, const Arg *arg)
{
    return context_copy_current(vm);
}

static const Method contextvars_functions[] = {
    {"copy_context()", copy_current_context, "A copy of the current context."},
    {0},
};

const ModuleSpec contextvars_module = {
    .name = "_contextvars",
    .doc = "Variables whose values follow a task or a thread.",
    .functions = contextvars_functions,
    .types = (const TypeSpec *const[]){&context_spec, &variable_spec, &token_spec, NULL},
};
