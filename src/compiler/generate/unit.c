/* Starts and finishes code objects, and generates the outermost one. */
#include "compiler/generate/unit.h"

#include "object/builder.h"

static void number_in_order(Vm *vm, Numbering *numbering, List *names)
{
    list_sort(vm, names, NONE, false);
    for (size_t i = 0; i < names->len; i++)
        numbering_add(vm, numbering, names->items[i]);
}

static void number_variables(Unit *unit)
{
    Vm *vm = unit->vm;
    const Scope *host = unit->host;

    for (size_t i = 0; i < host->symbols.len; i++)
        if (host->symbols.items[i]->flags & SYMBOL_PARAMETER)
            local_number(unit, host->symbols.items[i]->name);
    if (host->cells.len)
        number_in_order(vm, &unit->graph.cells, list_from_array(vm, host->cells.values, host->cells.len));
    if (host->captured.len) {
        List *names = list_new(vm, host->captured.len);

        for (size_t i = 0; i < host->captured.len; i++)
            list_append(vm, names, to_value(((Symbol *)host->captured.values[i])->name));
        number_in_order(vm, &unit->graph.frees, names);
    }
}

static Str *qualify(const Unit *unit)
{
    Vm *vm = unit->vm;
    const Unit *outer = unit->parent;

    if (outer && outer->host->kind > SCOPE_ANNOTATION)
        outer = outer->parent;
    if (!outer || !outer->parent)
        return unit->name;
    const Symbol *symbol = scope_find(vm, outer->host, scope_mangle(vm, outer->host, unit->name));
    if (symbol && symbol->binding == BINDING_DECLARED_GLOBAL && unit->host->kind < SCOPE_ANNOTATION)
        return unit->name;
    bool in_function = outer->host->kind == SCOPE_FUNCTION && !outer->host->is_comprehension;
    return str_format(vm, in_function ? "%U.<locals>.%U" : "%U.%U", outer->qualified_name, unit->name);
}

static Unit *unit_new(Compilation *compilation, Unit *parent, const void *key, Str *name, int first_line)
{
    Unit *unit = heap_scratch(compilation->vm, sizeof(Unit));

    graph_start(&unit->graph, compilation);
    unit->vm = compilation->vm;
    unit->compilation = compilation;
    unit->parent = parent;
    unit->scope = unit->host = scope_for(compilation, key);
    unit->name = name;
    unit->qualified_name = qualify(unit);
    unit->first_line = first_line;
    number_variables(unit);
    emit_with(unit, (SourceSpan){parent ? first_line : 0, 0, first_line, 0}, BC_RESUME, RESUME_START);
    return unit;
}

Unit *unit_start(Unit *parent, const void *key, Str *name, int first_line)
{
    return unit_new(parent->compilation, parent, key, name, first_line);
}

bool unit_is_async_function(const Unit *unit)
{
    return unit->host->node->kind == AST_AsyncFunctionDef && unit->host->kind == SCOPE_FUNCTION;
}

bool unit_awaits_at_top_level(const Unit *unit)
{
    return !unit->parent && (unit->compilation->flags & COMPILE_TOP_LEVEL_AWAIT);
}

static int code_flags(const Unit *unit)
{
    const Scope *host = unit->host;
    int flags = unit->flags | (unit->compilation->flags & COMPILE_FUTURE_FLAGS);

    if (host->is_coroutine && (scope_is_function(host) || unit_awaits_at_top_level(unit)))
        flags |= host->is_generator ? CODE_ASYNC_GENERATOR : CODE_COROUTINE;
    else if (host->is_generator)
        flags |= CODE_GENERATOR;
    if (scope_is_function(host))
        flags |= CODE_OPTIMIZED | CODE_NEW_LOCALS | (host->is_nested ? CODE_NESTED : 0);
    return flags;
}

Code *unit_finish(Unit *unit)
{
    const Code header = {
        .name = unit->name,
        .qualified_name = unit->qualified_name,
        .filename = unit->compilation->source->filename,
        .argument_count = unit->argument_count,
        .positional_only_count = unit->positional_only_count,
        .keyword_only_count = unit->keyword_only_count,
        .flags = code_flags(unit),
        .first_line = unit->first_line,
    };

    if (unit->graph.is_reachable) {
        emit_constant(unit, NOWHERE, NONE);
        emit(unit, NOWHERE, BC_RETURN_VALUE);
    }
    graph_optimize(&unit->graph);
    graph_check_unbound(&unit->graph, code_parameter_count(&header));
    return graph_assemble(&unit->graph, &header);
}

static void emit_closure(Unit *unit, SourceSpan span, const Unit *inner)
{
    const Numbering *captured = &inner->host->captured;
    const Symbol **in_order = heap_scratch(unit->vm, captured->len * sizeof(Symbol *));

    for (size_t i = 0; i < captured->len; i++) {
        const Symbol *variable = (Symbol *)captured->values[i];
        in_order[numbering_find(unit->vm, &inner->graph.frees, to_value(variable->name))] = variable;
    }
    for (size_t i = 0; i < captured->len; i++)
        emit_with(unit, span, PSEUDO_LOAD_CLOSURE, cell_number(unit, in_order[i]));
    emit_with(unit, span, BC_BUILD_TUPLE, captured->len);
}

void emit_function(Unit *unit, SourceSpan span, Unit *inner, int attributes)
{
    Code *code = unit_finish(inner);

    if (inner->host->captured.len) {
        emit_closure(unit, span, inner);
        attributes |= HAS_CLOSURE;
    }
    emit_constant(unit, span, to_value(code));
    emit(unit, span, BC_MAKE_FUNCTION);
    for (int attribute = HAS_CLOSURE; attribute; attribute >>= 1)
        if (attributes & attribute)
            emit_with(unit, span, BC_SET_FUNCTION_ATTRIBUTE, (size_t)attribute);
}

/* ---- Docstrings ---- */

static size_t count_spaces(const char *at, const char *end)
{
    size_t count = 0;

    while (at + count < end && at[count] == ' ')
        count++;
    return count;
}

static const char *next_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

/* Removes the first line's leading spaces, and the indentation that the other lines share. */
static Str *dedent(Vm *vm, Str *text)
{
    if (memchr(text->data, '\t', text->size))
        text = as_str(call_method(vm, to_value(text), NAME("expandtabs"), NO_ARGS));
    const char *start = text->data, *end = start + text->size;
    size_t margin = SIZE_MAX;
    Builder result;

    for (const char *line = next_line(start, end); line < end; line = next_line(line, end)) {
        size_t spaces = count_spaces(line, end);

        if (line + spaces < end && line[spaces] != '\n')
            margin = MIN(margin, spaces);
    }
    margin = margin == SIZE_MAX ? 0 : margin;
    builder_start(&result);
    for (const char *line = start, *next; line < end; line = next) {
        size_t spaces = count_spaces(line, end), skipped = line == start ? spaces : MIN(spaces, margin);

        next = next_line(line, end);
        builder_add(vm, &result, line + skipped, (size_t)(next - line) - skipped);
    }
    return builder_to_str(vm, &result);
}

Value unit_docstring(Unit *unit, const NodeList *body)
{
    const Node *docstring = docstring_of(body);

    if (!docstring || unit->compilation->optimize >= 2)
        return NONE;
    return to_value(dedent(unit->vm, as_str(docstring->Constant.value)));
}

/* ---- Modules ---- */

void emit_namespace_body(Unit *unit, SourceSpan span, const NodeList *body)
{
    Vm *vm = unit->vm;
    bool is_documented = unit->host->node->kind != AST_Interactive && docstring_of(body);
    Value docstring = is_documented ? unit_docstring(unit, body) : NONE;

    if (unit->host->has_annotations)
        emit(unit, span, BC_SETUP_ANNOTATIONS);
    if (docstring != NONE) {
        emit_constant(unit, docstring_of(body)->span, docstring);
        emit_name(unit, NOWHERE, NAME("__doc__"), AST_Store);
    }
    for (size_t i = is_documented; i < body->len; i++)
        emit_statement(unit, body->items[i]);
}

Code *generate_module(Compilation *compilation, const Node *root)
{
    Vm *vm = compilation->vm;
    Unit *unit = unit_new(compilation, NULL, root, NAME("<module>"), 1);

    if (root->kind == AST_Expression) {
        emit_expression(unit, root->Expression.body);
        emit(unit, NOWHERE, BC_RETURN_VALUE);
    } else if (root->Module.body->len) {
        emit_namespace_body(unit, root->Module.body->items[0]->span, root->Module.body);
    }
    return unit_finish(unit);
}
