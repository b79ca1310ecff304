/* Bytecode for statements, and for the bodies of modules, classes and functions. */
#include "py2/compiler/generating.h"
#include "py2/text/strings.h"

enum { MAX_NESTING = 20, COMPARE_EXCEPTION = 10 };

static void generate_statement(Unit *unit, const Node *node);

static void generate_block(Unit *unit, const NodeList *statements)
{
    for (size_t i = 0; i < statements->len; i++)
        generate_statement(unit, statements->items[i]);
}

/* ---- Definitions ---- */

static const Node *docstring_in(const NodeList *body)
{
    const Node *first = body->len && body->items[0]->kind == AST_Expr ? body->items[0]->Expr.value : NULL;

    return first && first->kind == AST_Constant && is_basestring(first->Constant.value) ? first : NULL;
}

static bool keeps_docstrings(const Unit *unit)
{
    return unit->program->compilation.optimize < 2;
}

static void generate_after_docstring(Unit *unit, const NodeList *body)
{
    for (size_t i = docstring_in(body) != NULL; i < body->len; i++)
        generate_statement(unit, body->items[i]);
}

/* Of a module or a class. */
static void generate_documented(Unit *unit, const NodeList *body)
{
    Vm *vm = unit->vm;

    if (docstring_in(body) && keeps_docstrings(unit)) {
        generate_value(unit, docstring_in(body));
        generate_variable(unit, NAME("__doc__"), AST_Store);
    }
    generate_after_docstring(unit, body);
}

static NOINLINE Code *function_code(Program *program, const Node *node, const Node *parameters)
{
    const Node *docstring = node->kind == AST_Lambda ? NULL : docstring_in(node->FunctionDef.body);
    const NodeList *positional = parameters->arguments.args;
    Unit unit;

    unit_begin(&unit, program, scope_for(&program->compilation, node));
    numbering_add(unit.vm, &unit.constants, docstring && keeps_docstrings(&unit) ? docstring->Constant.value : NONE);
    for (size_t i = 0; i < positional->len; i++) {
        if (positional->items[i]->arg.annotation) {
            generate_variable(&unit, positional->items[i]->arg.arg, AST_Load);
            generate_value(&unit, positional->items[i]->arg.annotation);
        }
    }
    if (node->kind == AST_Lambda) {
        generate_value(&unit, node->Lambda.body);
        emit_plain(&unit, unit.scope->is_generator ? BC_POP_TOP : BC_RETURN_VALUE);
    } else {
        generate_after_docstring(&unit, node->FunctionDef.body);
    }
    return unit_assemble(&unit, unit.scope->name, parameters);
}

void generate_function_object(Unit *unit, const Node *node)
{
    const Node *parameters = node->kind == AST_Lambda ? node->Lambda.args : node->FunctionDef.args;

    generate_values(unit, parameters->arguments.defaults);
    generate_closure(unit, function_code(unit->program, node, parameters), parameters->arguments.defaults->len);
}

static NOINLINE Code *class_code(Program *program, const Node *node)
{
    Vm *vm = program->compilation.vm;
    Unit unit;

    unit_begin(&unit, program, scope_for(&program->compilation, node));
    generate_variable(&unit, NAME("__name__"), AST_Load);
    generate_variable(&unit, NAME("__module__"), AST_Store);
    generate_documented(&unit, node->ClassDef.body);
    emit_plain(&unit, BC_LOAD_LOCALS);
    emit_plain(&unit, BC_RETURN_VALUE);
    return unit_assemble(&unit, node->ClassDef.name, NULL);
}

static void generate_class_object(Unit *unit, const Node *node)
{
    emit_constant(unit, to_value(node->ClassDef.name));
    generate_values(unit, node->ClassDef.bases);
    emit_tuple(unit, node->ClassDef.bases->len);
    generate_closure(unit, class_code(unit->program, node), 0);
    emit_op(unit, BC_CALL_FUNCTION, 0);
    emit_plain(unit, BC_BUILD_CLASS);
}

static void generate_definition(Unit *unit, const Node *node, Str *name, const NodeList *decorators)
{
    generate_values(unit, decorators);
    (node->kind == AST_ClassDef ? generate_class_object : generate_function_object)(unit, node);
    for (size_t i = 0; i < decorators->len; i++)
        emit_op(unit, BC_CALL_FUNCTION, 1);
    generate_variable(unit, name, AST_Store);
}

/* ---- Conditions and loops ---- */

typedef enum Truth { NEVER, ALWAYS, SOMETIMES } Truth;

static Truth truth_of(const Unit *unit, const Node *test)
{
    if (test->kind == AST_Constant)
        return value_truth(unit->vm, test->Constant.value) ? ALWAYS : NEVER;
    if (test->kind == AST_Name && str_equals_text(test->Name.id, "__debug__"))
        return unit->program->compilation.optimize ? NEVER : ALWAYS;
    return SOMETIMES;
}

static void generate_if(Unit *unit, const Node *node)
{
    Truth truth = truth_of(unit, node->If.test);

    if (truth != SOMETIMES)
        return generate_block(unit, truth == ALWAYS ? node->If.body : node->If.orelse);

    Label *otherwise = label_new(unit), *end = label_new(unit);
    generate_value(unit, node->If.test);
    emit_jump(unit, BC_POP_JUMP_IF_FALSE, otherwise);
    generate_block(unit, node->If.body);
    emit_jump(unit, BC_JUMP_FORWARD, end);
    label_place(unit, otherwise);
    generate_block(unit, node->If.orelse);
    label_place(unit, end);
}

/* The caller leaves it by going back to enclosure->outer. */
static void enclose(Unit *unit, Enclosure *enclosure)
{
    enclosure->outer = unit->enclosure;
    enclosure->nesting = enclosure->outer ? enclosure->outer->nesting + 1 : 1;
    if (enclosure->nesting > MAX_NESTING)
        program_error(unit->program, unit->line, "too many statically nested blocks");
    unit->enclosure = enclosure;
}

static void generate_enclosed(Unit *unit, Enclosure enclosure, const NodeList *statements)
{
    enclose(unit, &enclosure);
    generate_block(unit, statements);
    unit->enclosure = enclosure.outer;
}

static void generate_loop(Unit *unit, const Node *node, const NodeList *body, const NodeList *orelse)
{
    Label *finished = label_new(unit), *end = label_new(unit);
    Truth truth = node->kind == AST_For ? SOMETIMES : truth_of(unit, node->While.test);

    if (truth == NEVER)
        return generate_block(unit, orelse);
    emit_jump(unit, BC_SETUP_LOOP, end);
    if (node->kind == AST_For) {
        generate_value(unit, node->For.iter);
        emit_plain(unit, BC_GET_ITER);
    }

    Label *start = label_here(unit);
    if (node->kind == AST_For) {
        emit_jump(unit, BC_FOR_ITER, finished);
        generate_value(unit, node->For.target);
    } else if (truth == SOMETIMES) {
        generate_value(unit, node->While.test);
        emit_jump(unit, BC_POP_JUMP_IF_FALSE, finished);
    }
    generate_enclosed(unit, (Enclosure){IN_LOOP, start}, body);
    emit_jump(unit, BC_JUMP_ABSOLUTE, start);
    unit->depth = end->depth;
    label_place(unit, finished);
    emit_plain(unit, BC_POP_BLOCK);
    generate_block(unit, orelse);
    label_place(unit, end);
}

static void generate_loop_exit(Unit *unit, const Node *node)
{
    const Enclosure *loop = unit->enclosure;

    for (; loop && loop->kind != IN_LOOP; loop = loop->outer) {
        if (loop->kind == IN_FINALLY && node->kind == AST_Continue)
            program_error(unit->program, unit->line, "'continue' not supported inside 'finally' clause");
    }
    if (!loop)
        program_error(unit->program, unit->line,
                      node->kind == AST_Break ? "'break' outside loop" : "'continue' not properly in loop");
    if (node->kind == AST_Break)
        emit_plain(unit, BC_BREAK_LOOP);
    else
        emit_jump(unit, loop == unit->enclosure ? BC_JUMP_ABSOLUTE : BC_CONTINUE_LOOP, loop->start);
}

/* ---- Exceptions ---- */

/* The stack has the traceback, the value and the class. */
static void generate_catch(Unit *unit, const Node *node, Label *end)
{
    Label *next = label_new(unit);

    start_line(unit, node->span.line);
    if (node->Catch.type) {
        emit_plain(unit, BC_DUP_TOP);
        generate_value(unit, node->Catch.type);
        emit_op(unit, BC_COMPARE_OP, COMPARE_EXCEPTION);
        emit_jump(unit, BC_POP_JUMP_IF_FALSE, next);
    }
    emit_plain(unit, BC_POP_TOP);
    if (node->Catch.target)
        generate_value(unit, node->Catch.target);
    else
        emit_plain(unit, BC_POP_TOP);
    emit_plain(unit, BC_POP_TOP);
    generate_block(unit, node->Catch.body);
    emit_jump(unit, BC_JUMP_FORWARD, end);
    label_place(unit, next);
}

static void generate_try_except(Unit *unit, const Node *node)
{
    const NodeList *catches = node->Try.handlers;
    Label *handler = label_new(unit), *unharmed = label_new(unit), *end = label_new(unit);

    emit_jump(unit, BC_SETUP_EXCEPT, handler);
    generate_enclosed(unit, (Enclosure){IN_TRY}, node->Try.body);
    emit_plain(unit, BC_POP_BLOCK);
    emit_jump(unit, BC_JUMP_FORWARD, unharmed);
    label_place(unit, handler);
    for (size_t i = 0; i < catches->len; i++) {
        if (!catches->items[i]->Catch.type && i + 1 < catches->len)
            program_error(unit->program, unit->line, "default 'except:' must be last");
        generate_catch(unit, catches->items[i], end);
    }
    emit_plain(unit, BC_END_FINALLY);
    label_place(unit, unharmed);
    generate_block(unit, node->Try.orelse);
    label_place(unit, end);
}

static void enter_cleanup(Unit *unit, const Enclosure *guarded, Label *cleanup)
{
    unit->enclosure = guarded->outer;
    emit_plain(unit, BC_POP_BLOCK);
    emit_constant(unit, NONE);
    label_place(unit, cleanup);
}

static void generate_try(Unit *unit, const Node *node)
{
    if (!node->Try.finalbody->len)
        return generate_try_except(unit, node);

    Label *cleanup = label_new(unit);
    Enclosure guarded = {IN_TRY};
    emit_jump(unit, BC_SETUP_FINALLY, cleanup);
    enclose(unit, &guarded);
    if (node->Try.handlers->len) {
        start_line(unit, node->span.line);
        generate_try_except(unit, node);
    } else {
        generate_block(unit, node->Try.body);
    }
    enter_cleanup(unit, &guarded, cleanup);
    generate_enclosed(unit, (Enclosure){IN_FINALLY}, node->Try.finalbody);
    emit_plain(unit, BC_END_FINALLY);
}

static void generate_with(Unit *unit, const Node *node, size_t index)
{
    if (index == node->With.items->len)
        return generate_block(unit, node->With.body);

    const Node *item = node->With.items->items[index];
    Label *cleanup = label_new(unit);
    Enclosure guarded = {IN_TRY};

    if (index > 0)
        start_line(unit, item->span.line);
    generate_value(unit, item->withitem.context_expr);
    emit_jump(unit, BC_SETUP_WITH, cleanup);
    enclose(unit, &guarded);
    if (item->withitem.optional_vars)
        generate_value(unit, item->withitem.optional_vars);
    else
        emit_plain(unit, BC_POP_TOP);
    generate_with(unit, node, index + 1);
    enter_cleanup(unit, &guarded, cleanup);
    emit_plain(unit, BC_WITH_CLEANUP);
    emit_plain(unit, BC_END_FINALLY);
}

static void generate_assert(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const Node *test = node->Assert.test;
    Label *end = label_new(unit);

    if (unit->program->compilation.optimize)
        return;
    if (test->kind == AST_Tuple && test->Tuple.elts->len)
        syntax_warning(vm, unit->program->compilation.source, node->span,
                       "assertion is always true, perhaps remove parentheses?");
    generate_value(unit, test);
    emit_jump(unit, BC_POP_JUMP_IF_TRUE, end);
    emit_named(unit, BC_LOAD_GLOBAL, NAME("AssertionError"));
    if (node->Assert.msg) {
        generate_value(unit, node->Assert.msg);
        emit_op(unit, BC_CALL_FUNCTION, 1);
    }
    emit_op(unit, BC_RAISE_VARARGS, 1);
    label_place(unit, end);
}

/* ---- Imports ---- */

/* A level of -1 tries the importer's own package first. */
static void generate_import_call(Unit *unit, int level, Value wanted, Str *module)
{
    bool is_implicit = level == 0 && !(unit->program->compilation.flags & FUTURE_ABSOLUTE_IMPORT);

    emit_constant(unit, small_int(is_implicit ? -1 : level));
    emit_constant(unit, wanted);
    emit_named(unit, BC_IMPORT_NAME, module);
}

/* Takes the part of a dotted name that starts at *start, and moves that to the next. */
static Str *next_part(Vm *vm, const Str *name, size_t *start)
{
    const char *part = name->data + *start, *dot = memchr(part, '.', name->size - *start);
    size_t size = dot ? (size_t)(dot - part) : name->size - *start;

    *start += size + 1;
    return str_intern_utf8(vm, part, size);
}

static void generate_import(Unit *unit, const Node *node)
{
    for (size_t i = 0; i < node->Import.names->len; i++) {
        const Node *alias = node->Import.names->items[i];
        size_t start = 0;
        Str *top = next_part(unit->vm, alias->alias.name, &start);

        generate_import_call(unit, 0, NONE, alias->alias.name);
        while (alias->alias.asname && start < alias->alias.name->size)
            emit_named(unit, BC_LOAD_ATTR, next_part(unit->vm, alias->alias.name, &start));
        generate_variable(unit, alias->alias.asname ? alias->alias.asname : top, AST_Store);
    }
}

static void generate_import_from(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const NodeList *aliases = node->ImportFrom.names;
    Tuple *names = tuple_new(vm, aliases->len);

    for (size_t i = 0; i < aliases->len; i++)
        tuple_set(vm, names, i, to_value(aliases->items[i]->alias.name));
    generate_import_call(unit, node->ImportFrom.level, to_value(names),
                         node->ImportFrom.module ? node->ImportFrom.module : NAME(""));
    if (str_equals_text(aliases->items[0]->alias.name, "*"))
        return emit_plain(unit, BC_IMPORT_STAR);
    for (size_t i = 0; i < aliases->len; i++) {
        const Node *alias = aliases->items[i];

        emit_named(unit, BC_IMPORT_FROM, alias->alias.name);
        generate_variable(unit, alias->alias.asname ? alias->alias.asname : alias->alias.name, AST_Store);
    }
    emit_plain(unit, BC_POP_TOP);
}

/* ---- The rest ---- */

static void generate_print(Unit *unit, const Node *node)
{
    const Node *file = node->Print.dest;

    if (file)
        generate_value(unit, file);
    for (size_t i = 0; i < node->Print.values->len; i++) {
        if (file)
            emit_plain(unit, BC_DUP_TOP);
        generate_value(unit, node->Print.values->items[i]);
        if (file)
            emit_plain(unit, BC_ROT_TWO);
        emit_plain(unit, file ? BC_PRINT_ITEM_TO : BC_PRINT_ITEM);
    }
    if (node->Print.ends_line)
        emit_plain(unit, file ? BC_PRINT_NEWLINE_TO : BC_PRINT_NEWLINE);
    else if (file)
        emit_plain(unit, BC_POP_TOP);
}

static void generate_exec(Unit *unit, const Node *node)
{
    generate_values(unit, node->Exec.operands);
    if (node->Exec.operands->len == 1)
        emit_constant(unit, NONE);
    if (node->Exec.operands->len < 3)
        emit_plain(unit, BC_DUP_TOP);
    emit_plain(unit, BC_EXEC_STMT);
}

static void generate_assignment(Unit *unit, const Node *node)
{
    const NodeList *targets = node->Assign.targets;

    generate_value(unit, node->Assign.value);
    for (size_t i = 0; i < targets->len; i++) {
        if (i + 1 < targets->len)
            emit_plain(unit, BC_DUP_TOP);
        generate_value(unit, targets->items[i]);
    }
}

static void generate_return(Unit *unit, const Node *node)
{
    if (unit->scope->kind != SCOPE_FUNCTION)
        program_error(unit->program, unit->line, "'return' outside function");
    if (node->Return.value)
        generate_value(unit, node->Return.value);
    else
        emit_constant(unit, NONE);
    emit_plain(unit, BC_RETURN_VALUE);
}

static void generate_expression_statement(Unit *unit, const Node *value)
{
    bool is_shown = unit->program->is_interactive && unit->scope->kind == SCOPE_MODULE;

    if (value->kind == AST_Constant && !is_shown)
        return;
    generate_value(unit, value);
    emit_plain(unit, is_shown ? BC_PRINT_EXPR : BC_POP_TOP);
}

static void generate_statement(Unit *unit, const Node *node)
{
    stack_check(unit->vm);
    start_line(unit, node->span.line);
    switch (node->kind) {
    case AST_Expr:
        return generate_expression_statement(unit, node->Expr.value);
    case AST_Assign:
        return generate_assignment(unit, node);
    case AST_AugAssign:
        return generate_augmented_assignment(unit, node);
    case AST_Delete:
        return generate_values(unit, node->Delete.targets);
    case AST_Print:
        return generate_print(unit, node);
    case AST_Exec:
        return generate_exec(unit, node);
    case AST_Return:
        return generate_return(unit, node);
    case AST_RaiseParts:
        generate_values(unit, node->RaiseParts.operands);
        return emit_op(unit, BC_RAISE_VARARGS, (int)node->RaiseParts.operands->len);
    case AST_Assert:
        return generate_assert(unit, node);
    case AST_Import:
        return generate_import(unit, node);
    case AST_ImportFrom:
        return generate_import_from(unit, node);
    case AST_If:
        return generate_if(unit, node);
    case AST_While:
        return generate_loop(unit, node, node->While.body, node->While.orelse);
    case AST_For:
        return generate_loop(unit, node, node->For.body, node->For.orelse);
    case AST_Break:
    case AST_Continue:
        return generate_loop_exit(unit, node);
    case AST_Try:
        return generate_try(unit, node);
    case AST_With:
        return generate_with(unit, node, 0);
    case AST_FunctionDef:
        return generate_definition(unit, node, node->FunctionDef.name, node->FunctionDef.decorator_list);
    case AST_ClassDef:
        return generate_definition(unit, node, node->ClassDef.name, node->ClassDef.decorator_list);
    default:
        return;
    }
}

Code *generate_program(Program *program, const Node *root)
{
    Vm *vm = program->compilation.vm;
    Unit unit;

    unit_begin(&unit, program, scopes_analyse(program, root));
    if (root->kind == AST_Expression) {
        generate_value(&unit, root->Expression.body);
        emit_plain(&unit, BC_RETURN_VALUE);
    } else {
        (root->kind == AST_Module ? generate_documented : generate_block)(&unit, root->Module.body);
    }
    return unit_assemble(&unit, NAME("<module>"), NULL);
}
