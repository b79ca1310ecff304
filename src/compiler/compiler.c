/* The compiler's entry points, and the __future__ imports that steer it. */
#include "compiler/compiler.h"

#include "compiler/ast_object.h"
#include "compiler/compilation.h"
#include "compiler/parser.h"
#include "compiler/symbols.h"
#include "object/dialect.h"
#include "object/object.h"

const Node *docstring_of(const NodeList *body)
{
    if (!body->len || body->items[0]->kind != AST_Expr)
        return NULL;
    const Node *first = body->items[0]->Expr.value;
    return first->kind == AST_Constant && is_exact_str(first->Constant.value) ? first : NULL;
}

bool is_future_import(const Node *statement)
{
    return statement->kind == AST_ImportFrom && !statement->ImportFrom.level && statement->ImportFrom.module &&
           str_equals_text(statement->ImportFrom.module, "__future__");
}

static int future_flag(Compilation *compilation, const Node *statement, const Node *alias)
{
    static const struct {
        const char *name;
        int flag;
    } features[] = {
        {"nested_scopes"},
        {"generators"},
        {"division"},
        {"absolute_import"},
        {"with_statement"},
        {"print_function"},
        {"unicode_literals"},
        {"generator_stop"},
        {"barry_as_FLUFL", PARSE_BARRY_AS_FLUFL},
        {"annotations", CODE_FUTURE_ANNOTATIONS},
    };

    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (str_equals_text(alias->alias.name, features[i].name))
            return features[i].flag;
    if (str_equals_text(alias->alias.name, "braces"))
        compile_error(compilation, statement->span, "not a chance");
    compile_error(compilation, statement->span, "future feature %U is not defined", alias->alias.name);
}

Compilation compilation_start(Vm *vm, const Node *root, const Source *source, const CompileOptions *options)
{
    Compilation compilation = {
        .vm = vm,
        .source = source,
        .arena = {.vm = vm},
        .flags = options->flags,
        .optimize = options->optimize,
        .last_future = {-1, -1, -1, -1},
        .constants = {.by_content = true},
    };

    if (root->kind != AST_Module && root->kind != AST_Interactive)
        return compilation;
    const NodeList *body = root->Module.body;
    for (size_t i = docstring_of(body) != NULL; i < body->len && is_future_import(body->items[i]); i++) {
        const NodeList *names = body->items[i]->ImportFrom.names;

        for (size_t j = 0; j < names->len; j++)
            compilation.flags |= future_flag(&compilation, body->items[i], names->items[j]);
        compilation.last_future = body->items[i]->span;
    }
    return compilation;
}

ParseMode parse_mode(const CompileOptions *options)
{
    static const ParseMode modes[] = {[COMPILE_EXEC] = PARSE_EXEC,
                                      [COMPILE_EVAL] = PARSE_EVAL,
                                      [COMPILE_SINGLE] = PARSE_SINGLE,
                                      [COMPILE_FUNCTION_TYPE] = PARSE_FUNC_TYPE};
    return modes[options->mode];
}

Node *compile_parse(Vm *vm, const char *text, size_t size, const CompileOptions *options, Source *source)
{
    *source = options->is_text ? source_from_text(vm, options->filename, text, size)
                               : source_from_bytes(vm, options->filename, text, size);
    return parse_source(vm, source, parse_mode(options), options->flags, options->feature_version);
}

static Code *generate(Vm *vm, Node *root, const Source *source, const CompileOptions *options)
{
    Compilation compilation = compilation_start(vm, root, source, options);

    if (root->kind == AST_FunctionType)
        raise_error(vm, EXC_RuntimeError, "this compiler does not handle FunctionTypes");
    fold_constants(&compilation, root);
    symbols_analyse(&compilation, root);
    return generate_module(&compilation, root);
}

static Value code_or_tree(Vm *vm, Node *root, const Source *source, const CompileOptions *options)
{
    if (!(options->flags & COMPILE_ONLY_AST))
        return to_value(generate(vm, root, source, options));
    if ((options->flags & COMPILE_OPTIMIZED_AST) == COMPILE_OPTIMIZED_AST) {
        Compilation compilation = compilation_start(vm, root, source, options);
        fold_constants(&compilation, root);
    }
    return ast_to_object(vm, root);
}

Code *compile_source(Vm *vm, const char *source, size_t size, const CompileOptions *options)
{
    if (vm->dialect)
        return vm->dialect->compile(vm, source, size, options);

    Source decoded;
    Node *root = compile_parse(vm, source, size, options, &decoded);

    return generate(vm, root, &decoded, options);
}

Value compile_text(Vm *vm, const char *source, size_t size, const CompileOptions *options)
{
    if (vm->dialect)
        return to_value(compile_source(vm, source, size, options));

    Source decoded;
    Node *root = compile_parse(vm, source, size, options, &decoded);

    return code_or_tree(vm, root, &decoded, options);
}

Value compile_ast_object(Vm *vm, Value tree, const CompileOptions *options)
{
    if ((options->flags & COMPILE_OPTIMIZED_AST) == COMPILE_ONLY_AST)
        return tree;
    return code_or_tree(vm, ast_from_object(vm, tree, parse_mode(options)), &(Source){options->filename}, options);
}
