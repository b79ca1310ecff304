/* _symtable: the compiler's scopes, in the form that the symtable module expects.
 *
 * There, an inlined comprehension is no scope of its own: its names and children are its host's. */
#include "compiler/symbols.h"
#include "object/buffer.h"
#include "object/codec.h"
#include "object/module.h"
#include "object/object.h"

enum { BINDING_SHIFT = 12, BINDING_MASK = 15, SYMBOL_FREE = 1 << 5, SYMBOL_FREE_IN_CLASS = 1 << 6 };

typedef struct TableEntry {
    Object object;
    REF(Str) name;
    REF(Dict) symbols;
    REF(List) parameters;
    REF(List) children;
    int kind, line, is_nested;
} TableEntry;

static Value entry_get_id(Vm *vm, Value self)
{
    return int_from_uint64(vm, value_identity(vm, self));
}

static Value entry_repr(Vm *vm, Value self)
{
    const TableEntry *entry = (TableEntry *)self;
    return to_value(
        str_format(vm, "<symtable entry %U(%S), line %d>", entry->name, entry_get_id(vm, self), entry->line));
}

static const Accessor entry_accessors[] = {{"id", entry_get_id}, {0}};

static const Member entry_members[] = {
    {"name", offsetof(TableEntry, name)},
    {"symbols", offsetof(TableEntry, symbols)},
    {"varnames", offsetof(TableEntry, parameters)},
    {"children", offsetof(TableEntry, children)},
    {"type", offsetof(TableEntry, kind), MEMBER_INT},
    {"lineno", offsetof(TableEntry, line), MEMBER_INT},
    {"nested", offsetof(TableEntry, is_nested), MEMBER_INT},
    {0},
};

static const TypeSpec entry_spec = {
    .name = "symtable entry",
    .size = sizeof(TableEntry),
    .traced = TRACED(TableEntry, name, children),
    .slots = {.repr = entry_repr},
    .accessors = entry_accessors,
    .members = entry_members,
};

static Value entry_new(Vm *vm, const Scope *scope);

static void add_contents(Vm *vm, TableEntry *entry, const Scope *scope)
{
    stack_check(vm);
    for (size_t i = 0; i < scope->symbols.len; i++) {
        const Symbol *symbol = scope->symbols.items[i];

        dict_set_default(vm, entry->symbols, to_value(symbol->name),
                         small_int(symbol->flags | (int)symbol->binding << BINDING_SHIFT));
        if (symbol->flags & SYMBOL_PARAMETER)
            list_append(vm, entry->parameters, to_value(symbol->name));
    }
    for (size_t i = 0; i < scope->children.len; i++) {
        if (scope_is_inlined(scope->children.items[i]))
            add_contents(vm, entry, scope->children.items[i]);
        else
            list_append(vm, entry->children, entry_new(vm, scope->children.items[i]));
    }
}

/* The variables that the scope only carries for those inside it. */
static void add_captured(Vm *vm, TableEntry *entry, const Scope *scope)
{
    for (size_t i = 0; i < scope->captured.len; i++) {
        Value name = to_value(((Symbol *)scope->captured.values[i])->name);
        int64_t flags =
            as_small_int(dict_set_default(vm, entry->symbols, name, small_int(BINDING_FREE << BINDING_SHIFT)));

        if (flags >> BINDING_SHIFT != BINDING_FREE)
            dict_set(vm, entry->symbols, name, small_int(flags | SYMBOL_FREE_IN_CLASS));
    }
}

static Value entry_new(Vm *vm, const Scope *scope)
{
    TableEntry *entry = NEW(vm, entry_spec);

    gc_set(vm, entry, name, scope->name);
    gc_set(vm, entry, symbols, dict_new(vm));
    gc_set(vm, entry, parameters, list_new(vm, 0));
    gc_set(vm, entry, children, list_new(vm, 0));
    entry->kind = (int)scope->kind;
    entry->line = scope->parent ? scope->node->span.line : 0;
    entry->is_nested = scope->is_nested;
    add_contents(vm, entry, scope);
    add_captured(vm, entry, scope);
    return to_value(entry);
}

static CompileMode mode_named(Vm *vm, const Str *name)
{
    static const char *const names[] = {[COMPILE_EXEC] = "exec", [COMPILE_EVAL] = "eval", [COMPILE_SINGLE] = "single"};

    for (size_t mode = 0; mode < COUNT_OF(names); mode++)
        if (str_equals_text(name, names[mode]))
            return (CompileMode)mode;
    raise_error(vm, EXC_ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'");
}

static Value symtable_analyse(Vm *vm, Value self, const Arg *arg)
{
    Value text = arg[0].value, filename = CALL(vm, import_attribute(vm, "os", "fsdecode"), arg[1].value);

    if (!is_str(text) && !has_buffer(vm, text))
        raise_error(vm, EXC_TypeError, "symtable() arg 1 must be a string or bytes object");
    if (!is_str(filename))
        raise_error(vm, EXC_TypeError, "symtable() arg 2 must be a path");
    CompileOptions options = {as_str(filename), mode_named(vm, arg[2].str), .is_text = is_str(text)};
    Span bytes = buffer_span(vm, is_str(text) ? to_value(str_encode(vm, as_str(text), NULL, NULL)) : text);
    Source source;
    const Node *root = compile_parse(vm, bytes.data, bytes.size, &options, &source);
    Compilation compilation = compilation_start(vm, root, &source, &options);

    return entry_new(vm, symbols_analyse(&compilation, root));
}

static void symtable_populate(Vm *vm, Module *module)
{
    static const struct {
        const char *name;
        int value;
    } constants[] = {
        {"USE", SYMBOL_USED},
        {"DEF_GLOBAL", SYMBOL_GLOBAL},
        {"DEF_NONLOCAL", SYMBOL_NONLOCAL},
        {"DEF_LOCAL", SYMBOL_ASSIGNED},
        {"DEF_PARAM", SYMBOL_PARAMETER},
        {"DEF_TYPE_PARAM", SYMBOL_TYPE_PARAMETER},
        {"DEF_FREE", SYMBOL_FREE},
        {"DEF_FREE_CLASS", SYMBOL_FREE_IN_CLASS},
        {"DEF_IMPORT", SYMBOL_IMPORTED},
        {"DEF_BOUND", SYMBOL_BOUND},
        {"DEF_ANNOT", SYMBOL_ANNOTATED},
        {"DEF_COMP_ITER", SYMBOL_ITERATED},
        {"TYPE_FUNCTION", SCOPE_FUNCTION},
        {"TYPE_CLASS", SCOPE_CLASS},
        {"TYPE_MODULE", SCOPE_MODULE},
        {"TYPE_ANNOTATION", SCOPE_ANNOTATION},
        {"TYPE_TYPE_ALIAS", SCOPE_TYPE_ALIAS},
        {"TYPE_TYPE_PARAMETERS", SCOPE_TYPE_PARAMETERS},
        {"TYPE_TYPE_VARIABLE", SCOPE_TYPE_VARIABLE},
        {"LOCAL", BINDING_LOCAL},
        {"GLOBAL_EXPLICIT", BINDING_DECLARED_GLOBAL},
        {"GLOBAL_IMPLICIT", BINDING_GLOBAL},
        {"FREE", BINDING_FREE},
        {"CELL", BINDING_CELL},
        {"SCOPE_OFF", BINDING_SHIFT},
        {"SCOPE_MASK", BINDING_MASK},
    };

    for (size_t i = 0; i < COUNT_OF(constants); i++)
        module_add_int(vm, module, constants[i].name, constants[i].value);
}

static const Method symtable_functions[] = {
    {"symtable(source, filename, startstr: str, /)", symtable_analyse, "The table of the source's outermost scope."},
    {0},
};

const ModuleSpec symtable_module = {
    .name = "_symtable",
    .doc = "The compiler's view of scopes and names.",
    .functions = symtable_functions,
    .populate = symtable_populate,
};
