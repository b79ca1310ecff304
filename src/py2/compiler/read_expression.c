/* 2.7's atoms and what follows them, its parameters and its targets. The operators between them are Python 3's. */
#include "py2/compiler/reading.h"

enum { MAX_ARGUMENTS = 255 };

static Node *node_at(Parser *parser, NodeKind kind, const Node *start)
{
    return node_new(&parser->nodes, kind, start->span);
}

Node *read_expressions(Parser *parser)
{
    return parse_bare_tuple(parser, parse_expression);
}

Node *read_yield_or_expressions(Parser *parser)
{
    if (!at(parser, TOKEN_YIELD))
        return read_expressions(parser);

    Node *node = make_node(parser, AST_Yield, take(parser));
    if (starts_expression(parser->token))
        node->Yield.value = read_expressions(parser);
    return node;
}

/* ---- Targets ---- */

void refuse_reserved_name(Parser *parser, const Node *node, const Str *name)
{
    if (name && (str_equals_text(name, "None") || str_equals_text(name, "__debug__")))
        refuse_node(parser, node, "cannot assign to %U", name);
}

static const char *target_description(const Node *target)
{
    switch (target->kind) {
    case AST_BoolOp:
    case AST_BinOp:
        return "operator";
    case AST_UnaryOp:
        return target->UnaryOp.op == AST_USub && is_bare_number(target->UnaryOp.operand) ? "literal" : "operator";
    case AST_Dict:
    case AST_Set:
    case AST_Constant:
        return "literal";
    case AST_Tuple:
        return "()";
    case AST_Repr:
        return "repr";
    default:
        return expression_description(target);
    }
}

Node *as_target(Parser *parser, Node *target, AstContext context)
{
    bool is_sequence = target->kind == AST_List || (target->kind == AST_Tuple && target->Tuple.elts->len);

    if (is_sequence) {
        for (size_t i = 0; i < target->List.elts->len; i++)
            as_target(parser, target->List.elts->items[i], context);
    } else if (target->kind == AST_Name || target->kind == AST_Attribute) {
        if (context == AST_Store)
            refuse_reserved_name(parser, target, target->kind == AST_Name ? target->Name.id : target->Attribute.attr);
    } else if (target->kind != AST_Subscript) {
        refuse_node(parser, target, "can't %s %s", context == AST_Del ? "delete" : "assign to",
                    target_description(target));
    }
    return make_target(parser, target, context);
}

Node *read_targets(Parser *parser, AstContext context)
{
    return as_target(parser, parse_bare_tuple(parser, parse_bitwise_or), context);
}

/* ---- Parameters ---- */

static Node *read_parameter_pattern(Parser *parser)
{
    if (!take_if(parser, TOKEN_OPEN_PAREN))
        return parse_name(parser);

    Node *pattern = parse_bare_tuple(parser, read_parameter_pattern);
    expect(parser, TOKEN_CLOSE_PAREN);
    pattern->parenthesized = true;
    return pattern;
}

static Node *parameter_for(Parser *parser, Node *pattern, size_t position)
{
    Vm *vm = parser->vm;
    Node *parameter = node_at(parser, AST_arg, as_target(parser, pattern, AST_Store));

    if (pattern->kind == AST_Name) {
        parameter->arg.arg = pattern->Name.id;
    } else {
        parameter->arg.arg = str_intern(vm, str_format(vm, ".%zu", position));
        parameter->arg.annotation = pattern;
    }
    return parameter;
}

/* Adds it to the open list, and then its default or NULL. */
static void read_positional_parameter(Parser *parser, size_t mark)
{
    size_t position = (parser->items.len - mark) / 2;
    bool needs_default = position && parser->items.items[parser->items.len - 1];
    Node *pattern = read_parameter_pattern(parser);
    Node *fallback = take_if(parser, TOKEN_EQUAL) ? parse_expression(parser) : NULL;

    if (needs_default && !fallback)
        refuse_node(parser, pattern, "non-default argument follows default argument");
    if (fallback && pattern->kind == AST_Name && pattern->parenthesized)
        refuse_node(parser, pattern, "parenthesized arg with default");
    add_item(parser, parameter_for(parser, pattern, position));
    add_item(parser, fallback);
}

Node *read_parameters(Parser *parser, TokenKind closer)
{
    Node *node = make_node(parser, AST_arguments, parser->token);
    size_t mark = begin_items(parser);
    bool goes_on = true;
    NodeList *defaults;

    for (; goes_on && !at(parser, closer) && !at(parser, TOKEN_STAR) && !at(parser, TOKEN_DOUBLE_STAR);
         goes_on = take_if(parser, TOKEN_COMMA))
        read_positional_parameter(parser, mark);
    end_node_pairs(parser, mark, &node->arguments.args, &defaults);
    for (size_t i = 0; i < defaults->len; i++) {
        if (defaults->items[i])
            add_item(parser, defaults->items[i]);
    }
    node->arguments.defaults = end_nodes(parser, mark);
    if (goes_on && take_if(parser, TOKEN_STAR)) {
        node->arguments.vararg = parameter_for(parser, parse_name(parser), 0);
        goes_on = take_if(parser, TOKEN_COMMA);
        if (goes_on && !at(parser, TOKEN_DOUBLE_STAR))
            parse_fail(parser);
    }
    if (goes_on && take_if(parser, TOKEN_DOUBLE_STAR))
        node->arguments.kwarg = parameter_for(parser, parse_name(parser), 0);
    return node;
}

static Node *read_lambda_of(Parser *parser, Rule *body)
{
    Node *node = make_node(parser, AST_Lambda, take(parser));

    stack_check(parser->vm);
    node->Lambda.args = read_parameters(parser, TOKEN_COLON);
    expect(parser, TOKEN_COLON);
    node->Lambda.body = body(parser);
    return node;
}

Node *read_lambda(Parser *parser)
{
    return read_lambda_of(parser, parse_expression);
}

/* ---- Comprehensions and displays ---- */

/* An expression that leaves a following `if` alone. */
static Node *read_unconditional(Parser *parser)
{
    return at(parser, TOKEN_LAMBDA) ? read_lambda_of(parser, read_unconditional) : parse_disjunction(parser);
}

/* In a list comprehension, this may be a tuple of two or more without parentheses. */
static Node *read_iterable(Parser *parser, NodeKind kind)
{
    if (kind != AST_ListComp)
        return parse_disjunction(parser);

    Node *iterable = parse_bare_tuple(parser, read_unconditional);
    if (iterable->kind == AST_Tuple && !iterable->parenthesized && iterable->Tuple.elts->len == 1)
        parse_fail(parser);
    return iterable;
}

static NodeList *read_clauses(Parser *parser, NodeKind kind)
{
    size_t mark = begin_items(parser);

    while (at(parser, TOKEN_FOR)) {
        Node *clause = make_node(parser, AST_comprehension, take(parser));

        clause->comprehension.target = read_targets(parser, AST_Store);
        expect(parser, TOKEN_IN);
        clause->comprehension.iter = read_iterable(parser, kind);

        size_t conditions = begin_items(parser);
        while (take_if(parser, TOKEN_IF))
            add_item(parser, read_unconditional(parser));
        clause->comprehension.ifs = end_nodes(parser, conditions);
        add_item(parser, clause);
    }
    return end_nodes(parser, mark);
}

static Node *read_comprehension(Parser *parser, NodeKind kind, const Token *first, Node *element)
{
    Node *node = make_node(parser, kind, first);

    node->ListComp.elt = element;
    node->ListComp.generators = read_clauses(parser, kind);
    return node;
}

/* The items that follow the first of a list, a tuple or a set. */
static Node *read_more_items(Parser *parser, NodeKind kind, const Token *start, Node *first)
{
    Node *node = make_node(parser, kind, start);
    size_t mark = begin_items(parser);

    add_item(parser, first);
    while (take_if(parser, TOKEN_COMMA) && starts_expression(parser->token))
        add_item(parser, parse_expression(parser));
    node->List.elts = end_nodes(parser, mark);
    return node;
}

static Node *read_in_parentheses(Parser *parser, const Token *open)
{
    const Token *first = parser->token;

    if (at(parser, TOKEN_CLOSE_PAREN))
        return make_node(parser, AST_Tuple, open);
    if (at(parser, TOKEN_YIELD))
        return read_yield_or_expressions(parser);

    Node *item = parse_expression(parser);
    if (at(parser, TOKEN_FOR))
        return read_comprehension(parser, AST_GeneratorExp, first, item);
    return at(parser, TOKEN_COMMA) ? read_more_items(parser, AST_Tuple, first, item) : item;
}

static Node *read_in_brackets(Parser *parser, const Token *open)
{
    const Token *first = parser->token;

    if (at(parser, TOKEN_CLOSE_BRACKET))
        return make_node(parser, AST_List, open);

    Node *item = parse_expression(parser);
    return at(parser, TOKEN_FOR) ? read_comprehension(parser, AST_ListComp, first, item)
                                 : read_more_items(parser, AST_List, open, item);
}

static Node *read_dict(Parser *parser, const Token *open, Node *key)
{
    Node *value = parse_expression(parser), *node;
    size_t mark = begin_items(parser);

    if (at(parser, TOKEN_FOR)) {
        node = make_node(parser, AST_DictComp, open->next);
        node->DictComp.key = key;
        node->DictComp.value = value;
        node->DictComp.generators = read_clauses(parser, AST_DictComp);
        return node;
    }
    add_item(parser, key);
    add_item(parser, value);
    while (take_if(parser, TOKEN_COMMA) && !at(parser, TOKEN_CLOSE_BRACE)) {
        add_item(parser, parse_expression(parser));
        expect(parser, TOKEN_COLON);
        add_item(parser, parse_expression(parser));
    }
    node = make_node(parser, AST_Dict, open);
    end_node_pairs(parser, mark, &node->Dict.keys, &node->Dict.values);
    return node;
}

static Node *read_in_braces(Parser *parser, const Token *open)
{
    if (at(parser, TOKEN_CLOSE_BRACE))
        return make_node(parser, AST_Dict, open);

    Node *item = parse_expression(parser);
    if (take_if(parser, TOKEN_COLON))
        return read_dict(parser, open, item);
    return at(parser, TOKEN_FOR) ? read_comprehension(parser, AST_SetComp, open->next, item)
                                 : read_more_items(parser, AST_Set, open, item);
}

static Node *read_in_backquotes(Parser *parser, const Token *open)
{
    Node *node = make_node(parser, AST_Repr, open);

    node->Repr.value = read_expressions(parser);
    return node;
}

static Node *read_enclosed(Parser *parser, Node *(*inside)(Parser *, const Token *), TokenKind closer)
{
    Node *node = inside(parser, take(parser));

    expect(parser, closer);
    node->parenthesized |= closer == TOKEN_CLOSE_PAREN;
    return node;
}

static Node *read_atom(Parser *parser)
{
    switch (parser->token->kind) {
    case TOKEN_NUMBER:
        return read_number(parser);
    case TOKEN_STRING:
        return read_strings(parser);
    case TOKEN_OPEN_PAREN:
        return read_enclosed(parser, read_in_parentheses, TOKEN_CLOSE_PAREN);
    case TOKEN_OPEN_BRACKET:
        return read_enclosed(parser, read_in_brackets, TOKEN_CLOSE_BRACKET);
    case TOKEN_OPEN_BRACE:
        return read_enclosed(parser, read_in_braces, TOKEN_CLOSE_BRACE);
    case TOKEN_FSTRING_START:
        return read_enclosed(parser, read_in_backquotes, TOKEN_FSTRING_END);
    default:
        return parse_name(parser);
    }
}

/* ---- Subscripts ---- */

static Node *constant_at(Parser *parser, const Token *token, Value value)
{
    Node *node = make_node(parser, AST_Constant, token);

    node->Constant.value = value;
    return node;
}

static Node *read_bound(Parser *parser)
{
    return starts_expression(parser->token) ? parse_expression(parser) : NULL;
}

/* A second colon makes a slice object even if no step follows it. */
static Node *read_index(Parser *parser)
{
    const Token *first = parser->token;

    if (take_if(parser, TOKEN_DOT)) {
        expect(parser, TOKEN_DOT);
        expect(parser, TOKEN_DOT);
        return constant_at(parser, first, ELLIPSIS);
    }

    Node *lower = at(parser, TOKEN_COLON) ? NULL : parse_expression(parser);
    if (!take_if(parser, TOKEN_COLON))
        return lower;

    Node *slice = make_node(parser, AST_Slice, first);
    slice->Slice.lower = lower;
    slice->Slice.upper = read_bound(parser);
    if (take_if(parser, TOKEN_COLON) && !(slice->Slice.step = read_bound(parser)))
        slice->Slice.step = constant_at(parser, first, NONE);
    return slice;
}

static Node *read_subscript(Parser *parser, Node *value)
{
    Node *node = node_at(parser, AST_Subscript, value);
    size_t mark = begin_items(parser);

    take(parser);
    node->Subscript.value = value;
    node->Subscript.slice = read_index(parser);
    if (at(parser, TOKEN_COMMA)) {
        add_item(parser, node->Subscript.slice);
        while (take_if(parser, TOKEN_COMMA) && !at(parser, TOKEN_CLOSE_BRACKET))
            add_item(parser, read_index(parser));
        node->Subscript.slice = node_at(parser, AST_Tuple, value);
        node->Subscript.slice->Tuple.elts = end_nodes(parser, mark);
    }
    expect(parser, TOKEN_CLOSE_BRACKET);
    return node;
}

/* ---- Calls ---- */

typedef struct Arguments {
    VECTOR(Node *) keywords; /* with ** as the last, which has no name */
    bool has_star, has_bare_generator;
} Arguments;

static void add_keyword(Parser *parser, Arguments *arguments, Node *name)
{
    Node *keyword = make_node(parser, AST_keyword, parser->previous);

    keyword->keyword.value = parse_expression(parser);
    if (name && name->kind != AST_Name)
        refuse_node(parser, name,
                    name->kind == AST_Lambda ? "lambda cannot contain assignment" : "keyword can't be an expression");
    keyword->keyword.arg = name ? name->Name.id : NULL;
    refuse_reserved_name(parser, keyword, keyword->keyword.arg);
    for (size_t i = 0; i < MIN(arguments->keywords.len, MAX_ARGUMENTS); i++) {
        if (arguments->keywords.items[i]->keyword.arg == keyword->keyword.arg)
            refuse_node(parser, keyword, "keyword argument repeated");
    }
    vector_push(parser->vm, &arguments->keywords, keyword);
}

static void read_argument(Parser *parser, Arguments *arguments)
{
    const Token *first = parser->token;

    if (!arguments->has_star && take_if(parser, TOKEN_STAR)) {
        Node *star = make_node(parser, AST_Starred, first);

        star->Starred.value = parse_expression(parser);
        arguments->has_star = true;
        return add_item(parser, star);
    }

    Node *value = parse_expression(parser);
    if (take_if(parser, TOKEN_EQUAL))
        return add_keyword(parser, arguments, value);
    if (at(parser, TOKEN_FOR)) {
        value = read_comprehension(parser, AST_GeneratorExp, first, value);
        arguments->has_bare_generator = true;
    } else if (arguments->keywords.len || arguments->has_star) {
        refuse_node(parser, value,
                    arguments->keywords.len ? "non-keyword arg after keyword arg"
                                            : "only named arguments may follow *expression");
    }
    add_item(parser, value);
}

Node *read_call(Parser *parser, Node *function)
{
    Node *node = node_at(parser, AST_Call, function);
    size_t mark = begin_items(parser), count = 0;
    Arguments arguments = {0};

    for (take(parser);
         !at(parser, TOKEN_CLOSE_PAREN) || (arguments.has_star && parser->previous->kind == TOKEN_COMMA);) {
        if (take_if(parser, TOKEN_DOUBLE_STAR)) {
            add_keyword(parser, &arguments, NULL);
            break;
        }
        count += !at(parser, TOKEN_STAR);
        read_argument(parser, &arguments);
        if (!take_if(parser, TOKEN_COMMA))
            break;
    }
    expect(parser, TOKEN_CLOSE_PAREN);
    if (arguments.has_bare_generator && count > 1)
        refuse_node(parser, node, "Generator expression must be parenthesized if not sole argument");
    if (count > MAX_ARGUMENTS)
        refuse_node(parser, node, "more than 255 arguments");
    node->Call.func = function;
    node->Call.args = end_nodes(parser, mark);
    for (size_t i = 0; i < arguments.keywords.len; i++)
        add_item(parser, arguments.keywords.items[i]);
    node->Call.keywords = end_nodes(parser, mark);
    return node;
}

Node *read_attribute(Parser *parser, Node *value)
{
    Node *node = node_at(parser, AST_Attribute, value);

    take(parser);
    node->Attribute.value = value;
    node->Attribute.attr = parse_identifier(parser);
    return node;
}

Node *read_primary(Parser *parser)
{
    for (Node *node = read_atom(parser);;) {
        if (at(parser, TOKEN_DOT))
            node = read_attribute(parser, node);
        else if (at(parser, TOKEN_OPEN_PAREN))
            node = read_call(parser, node);
        else if (at(parser, TOKEN_OPEN_BRACKET))
            node = read_subscript(parser, node);
        else
            return node;
    }
}
