/* The statements in which 2.7 differs from Python 3, its __future__ imports, and its words for a syntax error. */
#include "compiler/compilation.h"
#include "py2/compiler/reading.h"

/* ---- Simple statements ---- */

static Node *read_print(Parser *parser)
{
    Node *node = make_node(parser, AST_Print, take(parser));
    size_t mark = begin_items(parser);
    bool goes_on = true;

    if (take_if(parser, TOKEN_RIGHT_SHIFT)) {
        node->Print.dest = parse_expression(parser);
        goes_on = take_if(parser, TOKEN_COMMA);
        if (goes_on && !starts_expression(parser->token))
            parse_fail(parser);
    }
    for (; goes_on && starts_expression(parser->token); goes_on = take_if(parser, TOKEN_COMMA))
        add_item(parser, parse_expression(parser));
    node->Print.values = end_nodes(parser, mark);
    node->Print.ends_line = parser->previous->kind != TOKEN_COMMA;
    return node;
}

/* Adds one expression, and up to `limit` in all. */
static void read_operands(Parser *parser, int limit)
{
    do
        add_item(parser, parse_expression(parser));
    while (--limit && take_if(parser, TOKEN_COMMA));
}

static Node *read_exec(Parser *parser)
{
    Node *node = make_node(parser, AST_Exec, take(parser)), *code = parse_bitwise_or(parser);
    size_t mark = begin_items(parser);

    if (!at(parser, TOKEN_IN) && code->kind == AST_Tuple &&
        (code->Tuple.elts->len == 2 || code->Tuple.elts->len == 3)) {
        node->Exec.operands = code->Tuple.elts;
        return node;
    }
    add_item(parser, code);
    if (take_if(parser, TOKEN_IN))
        read_operands(parser, 2);
    node->Exec.operands = end_nodes(parser, mark);
    return node;
}

static Node *read_raise(Parser *parser)
{
    Node *node = make_node(parser, AST_RaiseParts, take(parser));
    size_t mark = begin_items(parser);

    if (starts_expression(parser->token))
        read_operands(parser, 3);
    node->RaiseParts.operands = end_nodes(parser, mark);
    return node;
}

static Node *read_delete(Parser *parser)
{
    Node *node = make_node(parser, AST_Delete, take(parser));

    node->Delete.targets = node_list_new(&parser->nodes, 1);
    node->Delete.targets->items[0] = read_targets(parser, AST_Del);
    return node;
}

static Node *read_augmented_assignment(Parser *parser, const Token *first, Node *target, AstBinaryOperator op)
{
    Node *node = make_node(parser, AST_AugAssign, first);

    take(parser);
    node->AugAssign.op = op;
    node->AugAssign.value = read_yield_or_expressions(parser);
    node->AugAssign.target = as_target(parser, target, AST_Store);
    if (target->kind == AST_Tuple || target->kind == AST_List)
        refuse_node(parser, target, "illegal expression for augmented assignment");
    return node;
}

static Node *read_assignment(Parser *parser, const Token *first, Node *value)
{
    Node *node = make_node(parser, AST_Assign, first);
    size_t mark = begin_items(parser);

    for (; take_if(parser, TOKEN_EQUAL); value = read_yield_or_expressions(parser))
        add_item(parser, value);
    node->Assign.value = value;
    node->Assign.targets = end_nodes(parser, mark);
    if (!at(parser, TOKEN_NEWLINE) && !at(parser, TOKEN_SEMICOLON))
        parse_fail(parser);
    for (size_t i = 0; i < node->Assign.targets->len; i++) {
        Node *target = node->Assign.targets->items[i];

        if (target->kind == AST_Yield && !target->parenthesized)
            refuse_node(parser, target, "assignment to yield expression not possible");
        as_target(parser, target, AST_Store);
    }
    return node;
}

static Node *read_expression_statement(Parser *parser)
{
    const Token *first = parser->token;
    Node *value = read_yield_or_expressions(parser);
    AstBinaryOperator op;

    if (first->kind != TOKEN_YIELD && at(parser, TOKEN_EQUAL))
        return read_assignment(parser, first, value);
    if (first->kind != TOKEN_YIELD && augmented_operator(parser->token, &op))
        return read_augmented_assignment(parser, first, value, op);

    Node *node = make_node(parser, AST_Expr, first);
    node->Expr.value = value;
    return node;
}

/* ---- Imports ---- */

static int future_flag(Parser *parser, const Node *statement, const Str *name)
{
    static const struct {
        const char *name;
        int flag;
    } features[] = {
        {"nested_scopes"},
        {"generators"},
        {"division", FUTURE_DIVISION},
        {"absolute_import", FUTURE_ABSOLUTE_IMPORT},
        {"with_statement", FUTURE_WITH_STATEMENT},
        {"print_function", FUTURE_PRINT_FUNCTION},
        {"unicode_literals", FUTURE_UNICODE_LITERALS},
    };

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (str_equals_text(name, features[i].name))
            return features[i].flag;
    }
    if (str_equals_text(name, "braces"))
        refuse_node(parser, statement, "not a chance");
    refuse_node(parser, statement, "future feature %U is not defined", name);
}

/* The features hold from the next token on. */
static void take_features(Parser *parser, const Node *statement)
{
    const NodeList *names = statement->ImportFrom.names;

    if (reader_of(parser)->is_past_futures)
        refuse_node(parser, statement, "from __future__ imports must occur at the beginning of the file");
    for (size_t i = 0; i < names->len; i++)
        parser->flags |= future_flag(parser, statement, names->items[i]->alias.name);
    scan_print_as_keyword(&parser->tokenizer, !(parser->flags & FUTURE_PRINT_FUNCTION));
}

static Node *read_import(Parser *parser)
{
    reader_of(parser)->is_in_names = at(parser, TOKEN_FROM);

    Node *node = at(parser, TOKEN_IMPORT) ? parse_import(parser) : parse_import_from(parser);
    const NodeList *names = node->kind == AST_Import ? node->Import.names : node->ImportFrom.names;

    reader_of(parser)->is_in_names = false;
    for (size_t i = 0; i < names->len; i++) {
        const Node *alias = names->items[i];
        refuse_reserved_name(parser, node, alias->alias.asname ? alias->alias.asname : alias->alias.name);
    }
    if (is_future_import(node))
        take_features(parser, node);
    return node;
}

static Node *read_own_simple_statement(Parser *parser)
{
    switch (parser->token->kind) {
    case TOKEN_PASS:
    case TOKEN_BREAK:
    case TOKEN_CONTINUE:
    case TOKEN_RETURN:
    case TOKEN_ASSERT:
    case TOKEN_GLOBAL:
        return NULL;
    case TOKEN_IMPORT:
    case TOKEN_FROM:
        return read_import(parser);
    case TOKEN_RAISE:
        return read_raise(parser);
    case TOKEN_DEL:
        return read_delete(parser);
    default:
        if (at_spelling(parser, "print"))
            return read_print(parser);
        return at_spelling(parser, "exec") ? read_exec(parser) : read_expression_statement(parser);
    }
}

static Node *read_simple_statement(Parser *parser)
{
    Reader *reader = reader_of(parser);
    bool may_be_docstring = !reader->has_statements && at(parser, TOKEN_STRING);
    Node *node = read_own_simple_statement(parser);
    bool is_docstring = may_be_docstring && node->kind == AST_Expr && node->Expr.value->kind == AST_Constant;

    reader->has_statements = true;
    reader->is_past_futures |= !is_docstring && !(node && is_future_import(node));
    return node;
}

/* ---- Compound statements ---- */

static NodeList *read_block(Parser *parser)
{
    return parse_block(parser, expect(parser, TOKEN_COLON), "");
}

static Node *read_for(Parser *parser)
{
    Node *node = make_node(parser, AST_For, take(parser));

    node->For.target = read_targets(parser, AST_Store);
    expect(parser, TOKEN_IN);
    node->For.iter = read_expressions(parser);
    node->For.body = read_block(parser);
    node->For.orelse = parse_plain_clause(parser, TOKEN_ELSE, "");
    return node;
}

static Node *read_with(Parser *parser)
{
    Node *node = make_node(parser, AST_With, take(parser));
    size_t mark = begin_items(parser);

    do {
        Node *item = make_node(parser, AST_withitem, parser->token);

        item->withitem.context_expr = parse_expression(parser);
        if (take_if(parser, TOKEN_AS))
            item->withitem.optional_vars = as_target(parser, parse_bitwise_or(parser), AST_Store);
        add_item(parser, item);
    } while (take_if(parser, TOKEN_COMMA));
    node->With.items = end_nodes(parser, mark);
    node->With.body = read_block(parser);
    return node;
}

static Node *read_catch(Parser *parser)
{
    Node *node = make_node(parser, AST_Catch, take(parser));

    if (!at(parser, TOKEN_COLON)) {
        node->Catch.type = parse_expression(parser);
        if (take_if(parser, TOKEN_AS) || take_if(parser, TOKEN_COMMA))
            node->Catch.target = as_target(parser, parse_expression(parser), AST_Store);
    }
    node->Catch.body = read_block(parser);
    return node;
}

static Node *read_try(Parser *parser)
{
    Node *node = make_node(parser, AST_Try, take(parser));
    size_t mark = begin_items(parser);

    node->Try.body = read_block(parser);
    if (!at(parser, TOKEN_EXCEPT) && !at(parser, TOKEN_FINALLY))
        parse_fail(parser);
    while (at(parser, TOKEN_EXCEPT))
        add_item(parser, read_catch(parser));
    node->Try.handlers = end_nodes(parser, mark);
    node->Try.orelse = parse_plain_clause(parser, TOKEN_ELSE, "");
    node->Try.finalbody = parse_plain_clause(parser, TOKEN_FINALLY, "");
    return node;
}

static Node *read_decorator(Parser *parser)
{
    take(parser);

    Node *node = parse_name(parser);
    while (at(parser, TOKEN_DOT))
        node = read_attribute(parser, node);
    if (at(parser, TOKEN_OPEN_PAREN))
        node = read_call(parser, node);
    expect(parser, TOKEN_NEWLINE);
    return node;
}

static Str *read_defined_name(Parser *parser)
{
    take(parser);
    return as_target(parser, parse_name(parser), AST_Store)->Name.id;
}

static void read_function(Parser *parser, Node *node)
{
    node->FunctionDef.name = read_defined_name(parser);
    expect(parser, TOKEN_OPEN_PAREN);
    node->FunctionDef.args = read_parameters(parser, TOKEN_CLOSE_PAREN);
    expect(parser, TOKEN_CLOSE_PAREN);
    node->FunctionDef.body = read_block(parser);
}

static void read_class(Parser *parser, Node *node)
{
    size_t mark = begin_items(parser);

    node->ClassDef.name = read_defined_name(parser);
    if (take_if(parser, TOKEN_OPEN_PAREN)) {
        for (bool goes_on = true; goes_on && !at(parser, TOKEN_CLOSE_PAREN); goes_on = take_if(parser, TOKEN_COMMA))
            add_item(parser, parse_expression(parser));
        expect(parser, TOKEN_CLOSE_PAREN);
    }
    node->ClassDef.bases = end_nodes(parser, mark);
    node->ClassDef.body = read_block(parser);
}

/* A definition starts at its first decorator. */
static Node *read_definition(Parser *parser)
{
    const Token *first = parser->token;
    size_t mark = begin_items(parser);

    while (at_spelling(parser, "@"))
        add_item(parser, read_decorator(parser));
    if (!at(parser, TOKEN_CLASS) && !at(parser, TOKEN_DEF))
        parse_fail(parser);

    Node *node = make_node(parser, at(parser, TOKEN_CLASS) ? AST_ClassDef : AST_FunctionDef, first);
    if (node->kind == AST_ClassDef) {
        node->ClassDef.decorator_list = end_nodes(parser, mark);
        read_class(parser, node);
    } else {
        node->FunctionDef.decorator_list = end_nodes(parser, mark);
        read_function(parser, node);
    }
    return node;
}

static Node *read_compound_statement(Parser *parser)
{
    static Rule *const rules[TOKEN_KIND_COUNT] = {
        [TOKEN_FOR] = read_for,        [TOKEN_WITH] = read_with,        [TOKEN_TRY] = read_try,
        [TOKEN_DEF] = read_definition, [TOKEN_CLASS] = read_definition,
    };
    Rule *rule = at_spelling(parser, "@") ? read_definition : rules[parser->token->kind];

    reader_of(parser)->is_past_futures |= rule || at(parser, TOKEN_IF) || at(parser, TOKEN_WHILE);
    return rule ? rule(parser) : NULL;
}

/* ---- Errors ---- */

static NORETURN void refuse_token(Parser *parser, const Token *token, ExceptionId class, const char *message)
{
    raise_value(parser->vm, text_error(parser->vm, &reader_of(parser)->text, class, token->span.end_line,
                                       token->span.end_column, str_from_text(parser->vm, message)));
}

/* The error is placed where the tokenizer stopped. 2.7 has no words of its own for a malformed token. */
static NORETURN void refuse_tokenizer_error(Parser *parser)
{
    Tokenizer *tokenizer = &parser->tokenizer;
    const TokenError *error = &tokenizer->error;
    bool is_too_deep = tokenizer->bracket_depth == MAX_BRACKET_DEPTH;
    const char *end = error->is_lexical ? tokenizer->cursor : strchrnul(tokenizer->cursor, '\n');
    Token place = {.span = {.end_line = tokenizer->line, .end_column = (int32_t)(end - tokenizer->line_start)}};
    const char *message = str_text(parser->vm, error->message);

    if (error->is_lexical && !is_too_deep && !(tokenizer->own_state & HAS_OWN_ERROR))
        message = "invalid syntax";
    if (error->at_end)
        message = tokenizer->line > 1 && tokenizer->bracket_depth ? "invalid syntax" : "unexpected EOF while parsing";
    refuse_token(parser, &place, error->kind == INDENTATION_ERROR ? EXC_IndentationError : EXC_SyntaxError, message);
}

static NORETURN void refuse(Parser *parser)
{
    const Token *token = parser->stuck, *previous = parser->previous;
    bool wants_block =
        previous->kind == TOKEN_COLON && previous->next->kind == TOKEN_NEWLINE && previous->next->next == token;

    if (token->kind == TOKEN_ERROR)
        refuse_tokenizer_error(parser);
    if (token->touches_end && token->span.line <= 1)
        refuse_token(parser, token, EXC_SyntaxError, "unexpected EOF while parsing");
    if (reader_of(parser)->is_in_names && token->kind == TOKEN_NEWLINE && previous->kind == TOKEN_COMMA)
        refuse_token(parser, previous, EXC_SyntaxError, "trailing comma not allowed without surrounding parentheses");
    if (wants_block)
        refuse_token(parser, token, EXC_IndentationError, "expected an indented block");
    if (token->kind == TOKEN_INDENT || token->kind == TOKEN_DEDENT)
        refuse_token(parser, token, EXC_IndentationError,
                     token->kind == TOKEN_INDENT ? "unexpected indent" : "unexpected unindent");
    refuse_token(parser, token, EXC_SyntaxError, "invalid syntax");
}

Node *read_source(Vm *vm, const SourceText *text, ParseMode mode, int *flags)
{
    static const Grammar grammar = {read_primary, read_lambda, read_simple_statement, read_compound_statement, refuse};
    Reader reader = {{vm, &grammar, mode, *flags, .feature_version = INT32_MAX, .is_quiet = true}, *text};
    Parser *parser = &reader.parser;

    parser_start(parser, &text->source, TOKENIZE_MIXED_TABS);
    reader.text.source = parser->tokenizer.source;
    parser->tokenizer.scan_own = scan_python2;
    scan_print_as_keyword(&parser->tokenizer, !(*flags & FUTURE_PRINT_FUNCTION));

    Node *root = parse_root(parser);
    *flags = parser->flags;
    return root;
}
