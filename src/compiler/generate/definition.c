/* Functions, classes and type aliases, with their annotations and type parameters.
 *
 * A generic definition is made inside a function of its own, which holds the type parameters and is called at once. */
#include "compiler/generate/unit.h"

/* ---- Annotations and type parameters ---- */

/* `*Ts` stands for the one item that it unpacks to. */
static void emit_maybe_starred(Unit *unit, SourceSpan span, const Node *node)
{
    emit_expression(unit, node->kind == AST_Starred ? node->Starred.value : node);
    if (node->kind == AST_Starred)
        emit_with(unit, span, BC_UNPACK_SEQUENCE, 1);
}

void emit_annotation(Unit *unit, SourceSpan span, const Node *annotation)
{
    if (unit->compilation->flags & CODE_FUTURE_ANNOTATIONS)
        emit_constant(unit, annotation->span, to_value(expression_unparse(unit->vm, annotation)));
    else
        emit_maybe_starred(unit, span, annotation);
}

/* A function that evaluates a bound or default when it is first wanted. */
static void emit_lazy_part(Unit *unit, const Node *parameter, Node *const *field)
{
    const Node *value = *field;
    Unit *inner = unit_start(unit, field, parameter->TypeVar.name, value->span.line);

    if (parameter->kind == AST_TypeVarTuple)
        emit_maybe_starred(inner, value->span, value);
    else
        emit_expression(inner, value);
    emit(inner, value->span, BC_RETURN_VALUE);
    emit_function(unit, value->span, inner, 0);
}

static void emit_bare_type_parameter(Unit *unit, const Node *node)
{
    emit_constant(unit, node->span, to_value(node->TypeVar.name));
    if (node->kind != AST_TypeVar) {
        emit_with(unit, node->span, BC_CALL_INTRINSIC_1,
                  node->kind == AST_ParamSpec ? INTRINSIC_PARAMSPEC : INTRINSIC_TYPEVARTUPLE);
    } else if (!node->TypeVar.bound) {
        emit_with(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_TYPEVAR);
    } else {
        emit_lazy_part(unit, node, &node->TypeVar.bound);
        emit_with(unit, node->span, BC_CALL_INTRINSIC_2,
                  node->TypeVar.bound->kind == AST_Tuple ? INTRINSIC_TYPEVAR_WITH_CONSTRAINTS
                                                         : INTRINSIC_TYPEVAR_WITH_BOUND);
    }
}

/* Binds each, and pushes a tuple of them. */
static void emit_type_parameters(Unit *unit, const NodeList *parameters)
{
    bool needs_default = false;

    for (size_t i = 0; i < parameters->len; i++) {
        const Node *node = parameters->items[i];
        Node *const *fallback =
            node->kind == AST_TypeVar ? &node->TypeVar.default_value : &node->ParamSpec.default_value;

        emit_bare_type_parameter(unit, node);
        if (*fallback) {
            emit_lazy_part(unit, node, fallback);
            emit_with(unit, node->span, BC_CALL_INTRINSIC_2, INTRINSIC_SET_TYPEPARAM_DEFAULT);
            needs_default = true;
        } else if (needs_default) {
            unit_error(unit, node->span, "non-default type parameter '%U' follows default type parameter",
                       node->TypeVar.name);
        }
        emit_with(unit, node->span, BC_COPY, 1);
        emit_name(unit, node->span, node->TypeVar.name, AST_Store);
    }
    emit_with(unit, parameters->items[0]->span, BC_BUILD_TUPLE, parameters->len);
}

static Unit *start_generic(Unit *unit, const NodeList *parameters, Str *name, int first_line)
{
    return unit_start(unit, parameters, str_format(unit->vm, "<generic parameters of %U>", name), first_line);
}

/* Returns the definition from `generic`, and calls that with the arguments that are on the stack. */
static void finish_generic(Unit *unit, SourceSpan span, Unit *generic)
{
    size_t count = (size_t)generic->argument_count;

    emit(generic, NOWHERE, BC_RETURN_VALUE);
    emit_function(unit, span, generic, 0);
    if (count)
        emit_with(unit, span, BC_SWAP, count + 1);
    else
        emit(unit, span, BC_PUSH_NULL);
    emit_with(unit, span, BC_CALL, count ? count - 1 : 0);
}

void emit_type_alias(Unit *unit, const Node *node)
{
    const NodeList *parameters = node->TypeAlias.type_params;
    Str *name = node->TypeAlias.name->Name.id;
    Unit *maker = parameters->len ? start_generic(unit, parameters, name, node->span.line) : unit;

    emit_constant(maker, node->span, to_value(name));
    if (parameters->len)
        emit_type_parameters(maker, parameters);
    else
        emit_constant(maker, node->span, NONE);

    Unit *value = unit_start(maker, node, name, node->span.line);
    graph_constant(&value->graph, NONE);
    emit_expression(value, node->TypeAlias.value);
    emit(value, node->span, BC_RETURN_VALUE);
    emit_function(maker, node->span, value, 0);

    emit_with(maker, node->span, BC_BUILD_TUPLE, 3);
    emit_with(maker, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_TYPEALIAS);
    if (maker != unit)
        finish_generic(unit, node->span, maker);
    emit_name(unit, node->span, name, AST_Store);
}

/* ---- Decorators ---- */

/* Gives the first line of the definition. */
static int emit_decorators(Unit *unit, const Node *node, const NodeList *decorators)
{
    emit_expressions(unit, decorators);
    return decorators->len ? decorators->items[0]->span.line : node->span.line;
}

static void decorate_and_store(Unit *unit, const Node *node, const NodeList *decorators, Str *name)
{
    for (size_t i = decorators->len; i-- > 0;)
        emit_with(unit, decorators->items[i]->span, BC_CALL, 0);
    emit_name(unit, node->span, name, AST_Store);
}

/* ---- Functions ---- */

/* All of them, in the order of __annotations__. */
static NodeList *list_parameters(Unit *unit, const Node *signature)
{
    const NodeList *plain = signature->arguments.args, *positional = signature->arguments.posonlyargs;
    const NodeList *keyword = signature->arguments.kwonlyargs;
    NodeList *all = node_list_new(&unit->compilation->arena, plain->len + positional->len + keyword->len + 2);

    all->len = 0;
    for (size_t i = 0; i < plain->len; i++)
        all->items[all->len++] = plain->items[i];
    for (size_t i = 0; i < positional->len; i++)
        all->items[all->len++] = positional->items[i];
    if (signature->arguments.vararg)
        all->items[all->len++] = signature->arguments.vararg;
    for (size_t i = 0; i < keyword->len; i++)
        all->items[all->len++] = keyword->items[i];
    if (signature->arguments.kwarg)
        all->items[all->len++] = signature->arguments.kwarg;
    return all;
}

static void check_parameters(Unit *unit, const NodeList *parameters)
{
    for (size_t i = 0; i < parameters->len; i++)
        check_assignable(unit, parameters->items[i]->span, parameters->items[i]->arg.arg, AST_Store);
}

/* Gives the attributes that it pushed. */
static int emit_defaults(Unit *unit, SourceSpan span, const Node *signature)
{
    Vm *vm = unit->vm;
    const NodeList *positional = signature->arguments.defaults, *keyword = signature->arguments.kw_defaults;
    VECTOR(Value) names = {0};

    emit_expressions(unit, positional);
    if (positional->len)
        emit_with(unit, span, BC_BUILD_TUPLE, positional->len);
    for (size_t i = 0; i < keyword->len; i++) {
        if (keyword->items[i]) {
            Str *name = signature->arguments.kwonlyargs->items[i]->arg.arg;

            vector_push(vm, &names, to_value(scope_mangle(vm, unit->scope, name)));
            emit_expression(unit, keyword->items[i]);
        }
    }
    if (names.len) {
        emit_constant(unit, span, to_value(tuple_from_array(vm, names.items, names.len)));
        emit_with(unit, span, BC_BUILD_CONST_KEY_MAP, names.len);
    }
    return (positional->len ? HAS_DEFAULTS : 0) | (names.len ? HAS_KEYWORD_DEFAULTS : 0);
}

/* Gives the number of values that it pushed. */
static size_t emit_named_annotation(Unit *unit, SourceSpan span, Str *name, const Node *annotation)
{
    if (!annotation)
        return 0;
    emit_constant(unit, span, to_value(scope_mangle(unit->vm, unit->scope, name)));
    emit_annotation(unit, span, annotation);
    return 2;
}

static int emit_annotations(Unit *unit, const Node *node, const NodeList *parameters)
{
    Vm *vm = unit->vm;
    size_t count = 0;

    for (size_t i = 0; i < parameters->len; i++) {
        const Node *parameter = parameters->items[i];
        count += emit_named_annotation(unit, node->span, parameter->arg.arg, parameter->arg.annotation);
    }
    count += emit_named_annotation(unit, node->span, NAME("return"), node->FunctionDef.returns);
    if (count)
        emit_with(unit, node->span, BC_BUILD_TUPLE, count);
    return count ? HAS_ANNOTATIONS : 0;
}

/* The first constant of a function is its docstring. */
static Unit *start_function(Unit *unit, const Node *node, Str *name, int line, const Node *signature, Value docstring)
{
    Unit *inner = unit_start(unit, node, name, line);

    inner->positional_only_count = (int)signature->arguments.posonlyargs->len;
    inner->argument_count = inner->positional_only_count + (int)signature->arguments.args->len;
    inner->keyword_only_count = (int)signature->arguments.kwonlyargs->len;
    inner->flags =
        (signature->arguments.vararg ? CODE_VARIADIC : 0) | (signature->arguments.kwarg ? CODE_VARIADIC_KEYWORDS : 0);
    graph_constant(&inner->graph, docstring);
    return inner;
}

Block *guard_generator(Unit *unit, Nesting *nesting)
{
    Block *handler = emit_protect(unit, NOWHERE, PROTECT_CLEANUP);

    /* The first instruction, RESUME, is where a generator that has not started is thrown into. */
    block_operations(&unit->graph, unit->graph.entry)->handler = handler;
    *nesting = (Nesting){NESTING_PLAIN};
    nesting_push(unit, NOWHERE, nesting);
    return handler;
}

void end_generator_guard(Unit *unit, Block *handler)
{
    nesting_pop(unit);
    emit_constant(unit, NOWHERE, NONE);
    emit(unit, NOWHERE, BC_RETURN_VALUE);
    place(unit, handler);
    emit_with(unit, NOWHERE, BC_CALL_INTRINSIC_1, INTRINSIC_STOPITERATION_ERROR);
    emit_with(unit, NOWHERE, BC_RERAISE, 1);
}

static void emit_function_body(Unit *unit, const Node *node, int first_line, int attributes)
{
    const NodeList *body = node->FunctionDef.body;
    Unit *inner = start_function(unit, node, node->FunctionDef.name, first_line, node->FunctionDef.args,
                                 unit_docstring(unit, body));
    Nesting nesting;
    Block *guard = inner->host->is_generator || inner->host->is_coroutine ? guard_generator(inner, &nesting) : NULL;

    for (size_t i = docstring_of(body) != NULL; i < body->len; i++)
        emit_statement(inner, body->items[i]);
    if (guard)
        end_generator_guard(inner, guard);
    emit_function(unit, node->span, inner, attributes);
}

/* The defaults are evaluated outside the scope of the type parameters, and passed in. */
static void emit_generic_function(Unit *unit, const Node *node, const NodeList *parameters, int line, int defaults)
{
    int count = __builtin_popcount((unsigned)defaults);

    if (count == 2)
        emit_with(unit, node->span, BC_SWAP, 2);
    Unit *generic = start_generic(unit, node->FunctionDef.type_params, node->FunctionDef.name, line);
    generic->argument_count = count;
    emit_type_parameters(generic, node->FunctionDef.type_params);
    for (int i = 0; i < count; i++)
        emit_with(generic, node->span, BC_LOAD_FAST, (size_t)i);
    emit_function_body(generic, node, line, defaults | emit_annotations(generic, node, parameters));
    emit_with(generic, node->span, BC_SWAP, 2);
    emit_with(generic, node->span, BC_CALL_INTRINSIC_2, INTRINSIC_SET_FUNCTION_TYPE_PARAMS);
    finish_generic(unit, node->span, generic);
}

void emit_function_definition(Unit *unit, const Node *node)
{
    const NodeList *parameters = list_parameters(unit, node->FunctionDef.args);

    check_parameters(unit, parameters);
    int first_line = emit_decorators(unit, node, node->FunctionDef.decorator_list);
    int defaults = emit_defaults(unit, node->span, node->FunctionDef.args);

    if (node->FunctionDef.type_params->len)
        emit_generic_function(unit, node, parameters, first_line, defaults);
    else
        emit_function_body(unit, node, first_line, defaults | emit_annotations(unit, node, parameters));
    decorate_and_store(unit, node, node->FunctionDef.decorator_list, node->FunctionDef.name);
}

void emit_lambda(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;

    check_parameters(unit, list_parameters(unit, node->Lambda.args));
    int defaults = emit_defaults(unit, node->span, node->Lambda.args);
    Unit *inner = start_function(unit, node, NAME("<lambda>"), node->span.line, node->Lambda.args, NONE);

    emit_expression(inner, node->Lambda.body);
    emit(inner, inner->host->is_generator ? NOWHERE : node->Lambda.body->span, BC_RETURN_VALUE);
    emit_function(unit, node->span, inner, defaults);
}

/* ---- Classes ---- */

static void store_constant(Unit *unit, SourceSpan span, Str *name, Value value)
{
    emit_constant(unit, span, value);
    emit_name(unit, span, name, AST_Store);
}

static void emit_class_preamble(Unit *class, SourceSpan span, const Node *node)
{
    Vm *vm = class->vm;

    emit_name(class, span, NAME("__name__"), AST_Load);
    emit_name(class, span, NAME("__module__"), AST_Store);
    store_constant(class, span, NAME("__qualname__"), to_value(class->qualified_name));
    store_constant(class, span, NAME("__firstlineno__"), small_int(class->first_line));
    if (node->ClassDef.type_params->len) {
        emit_name(class, span, NAME(".type_params"), AST_Load);
        emit_name(class, span, NAME("__type_params__"), AST_Store);
    }
    if (class->host->namespace_cell) {
        emit(class, span, BC_LOAD_LOCALS);
        emit_with(class, span, BC_STORE_DEREF, cell_number(class, class->host->namespace_cell));
    }
}

/* Hands type.__new__ the cells that it must fill. */
static void emit_class_ending(Unit *class)
{
    Vm *vm = class->vm;
    List *attributes = list_from_array(vm, class->static_attributes.values, class->static_attributes.len);

    list_sort(vm, attributes, NONE, false);
    store_constant(class, NOWHERE, NAME("__static_attributes__"),
                   to_value(tuple_from_iterable(vm, to_value(attributes))));
    if (class->host->namespace_cell) {
        emit_with(class, NOWHERE, PSEUDO_LOAD_CLOSURE, cell_number(class, class->host->namespace_cell));
        emit_name(class, NOWHERE, NAME("__classdictcell__"), AST_Store);
    }
    if (class->host->class_cell) {
        emit_with(class, NOWHERE, PSEUDO_LOAD_CLOSURE, cell_number(class, class->host->class_cell));
        emit_with(class, NOWHERE, BC_COPY, 1);
        emit_name(class, NOWHERE, NAME("__classcell__"), AST_Store);
        emit(class, NOWHERE, BC_RETURN_VALUE);
    }
}

/* Pushes __build_class__ and its first two arguments. */
static void emit_class_body(Unit *unit, const Node *node, int first_line)
{
    Unit *class = unit_start(unit, node, node->ClassDef.name, first_line);
    SourceSpan start = {first_line, 0, first_line, 0};

    emit_class_preamble(class, start, node);
    emit_namespace_body(class, start, node->ClassDef.body);
    emit_class_ending(class);
    emit(unit, node->span, BC_LOAD_BUILD_CLASS);
    emit(unit, node->span, BC_PUSH_NULL);
    emit_function(unit, node->span, class, 0);
    emit_constant(unit, node->span, to_value(node->ClassDef.name));
}

static void emit_generic_class(Unit *unit, const Node *node, int first_line)
{
    Vm *vm = unit->vm;
    Unit *generic = start_generic(unit, node->ClassDef.type_params, node->ClassDef.name, first_line);
    size_t count = node->ClassDef.bases->len;
    NodeList *bases = node_list_new(&unit->compilation->arena, count + 1);

    memcpy(bases->items, node->ClassDef.bases->items, count * sizeof(Node *));
    bases->items[count] = node_new(&unit->compilation->arena, AST_Name, node->span);
    bases->items[count]->Name.id = NAME(".generic_base");

    emit_type_parameters(generic, node->ClassDef.type_params);
    emit_name(generic, node->span, NAME(".type_params"), AST_Store);
    emit_class_body(generic, node, first_line);
    emit_name(generic, node->span, NAME(".type_params"), AST_Load);
    emit_with(generic, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_SUBSCRIPT_GENERIC);
    emit_name(generic, node->span, NAME(".generic_base"), AST_Store);
    emit_call_arguments(generic, node->span, 2, bases, node->ClassDef.keywords);
    finish_generic(unit, node->span, generic);
}

void emit_class_definition(Unit *unit, const Node *node)
{
    int first_line = emit_decorators(unit, node, node->ClassDef.decorator_list);

    if (node->ClassDef.type_params->len) {
        emit_generic_class(unit, node, first_line);
    } else {
        emit_class_body(unit, node, first_line);
        emit_call_arguments(unit, node->span, 2, node->ClassDef.bases, node->ClassDef.keywords);
    }
    decorate_and_store(unit, node, node->ClassDef.decorator_list, node->ClassDef.name);
}
