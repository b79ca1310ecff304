/* Expressions, from tuples down to unary operators. */
#include "compiler/parse/parsing.h"

typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
    LEVEL_POWER,
} Level;

static const struct {
    uint8_t level, op;
} infixes[TOKEN_KIND_COUNT] = {
    [TOKEN_OR] = {LEVEL_OR, AST_Or},
    [TOKEN_AND] = {LEVEL_AND, AST_And},
    [TOKEN_EQUAL_EQUAL] = {LEVEL_COMPARISON, AST_Eq},
    [TOKEN_NOT_EQUAL] = {LEVEL_COMPARISON, AST_NotEq},
    [TOKEN_LESS] = {LEVEL_COMPARISON, AST_Lt},
    [TOKEN_LESS_EQUAL] = {LEVEL_COMPARISON, AST_LtE},
    [TOKEN_GREATER] = {LEVEL_COMPARISON, AST_Gt},
    [TOKEN_GREATER_EQUAL] = {LEVEL_COMPARISON, AST_GtE},
    [TOKEN_IS] = {LEVEL_COMPARISON, AST_Is},
    [TOKEN_IN] = {LEVEL_COMPARISON, AST_In},
    [TOKEN_NOT] = {LEVEL_COMPARISON, AST_NotIn},
    [TOKEN_BAR] = {LEVEL_BIT_OR, AST_BitOr},
    [TOKEN_CARET] = {LEVEL_BIT_XOR, AST_BitXor},
    [TOKEN_AMPERSAND] = {LEVEL_BIT_AND, AST_BitAnd},
    [TOKEN_LEFT_SHIFT] = {LEVEL_SHIFT, AST_LShift},
    [TOKEN_RIGHT_SHIFT] = {LEVEL_SHIFT, AST_RShift},
    [TOKEN_PLUS] = {LEVEL_SUM, AST_Add},
    [TOKEN_MINUS] = {LEVEL_SUM, AST_Sub},
    [TOKEN_STAR] = {LEVEL_PRODUCT, AST_Mult},
    [TOKEN_SLASH] = {LEVEL_PRODUCT, AST_Div},
    [TOKEN_DOUBLE_SLASH] = {LEVEL_PRODUCT, AST_FloorDiv},
    [TOKEN_PERCENT] = {LEVEL_PRODUCT, AST_Mod},
    [TOKEN_AT] = {LEVEL_PRODUCT, AST_MatMult},
    [TOKEN_DOUBLE_STAR] = {LEVEL_POWER, AST_Pow},
};

bool starts_expression(const Token *token)
{
    static const bool starters[TOKEN_KIND_COUNT] = {
        [TOKEN_NAME] = true,       [TOKEN_NUMBER] = true,       [TOKEN_STRING] = true,     [TOKEN_FSTRING_START] = true,
        [TOKEN_OPEN_PAREN] = true, [TOKEN_OPEN_BRACKET] = true, [TOKEN_OPEN_BRACE] = true, [TOKEN_ELLIPSIS] = true,
        [TOKEN_NONE] = true,       [TOKEN_TRUE] = true,         [TOKEN_FALSE] = true,      [TOKEN_PLUS] = true,
        [TOKEN_MINUS] = true,      [TOKEN_TILDE] = true,        [TOKEN_NOT] = true,        [TOKEN_AWAIT] = true,
        [TOKEN_LAMBDA] = true,
    };
    return starters[token->kind];
}

bool starts_starred_or_expression(const Token *token)
{
    return token->kind == TOKEN_STAR || starts_expression(token);
}

/* The caller undoes this with depth--. */
static void go_deeper(Parser *parser)
{
    if (UNLIKELY(++parser->depth > MAX_EXPRESSION_DEPTH))
        raise_error(parser->vm, EXC_MemoryError, "Parser stack overflowed - Python source too complex to parse");
    stack_check(parser->vm);
}

/* ---- Operators ---- */

static Node *parse_operators(Parser *parser, Level lowest);

static Node *parse_operand(Parser *parser, Level lowest)
{
    go_deeper(parser);
    Node *operand = parse_operators(parser, lowest);
    parser->depth--;
    return operand;
}

static Node *parse_unary(Parser *parser, AstUnaryOperator op, Level level)
{
    Node *node = make_node(parser, AST_UnaryOp, take(parser));

    node->UnaryOp.op = op;
    node->UnaryOp.operand = parse_operand(parser, level);
    return finish_node(parser, node);
}

static Node *parse_negation(Parser *parser)
{
    return parse_unary(parser, AST_Not, LEVEL_NOT);
}

static NORETURN void refuse_negation(Parser *parser)
{
    const Token *first = parser->token;
    Level before = infixes[parser->previous->kind].level;
    bool follows_arithmetic = before == LEVEL_SUM || before == LEVEL_PRODUCT || parser->previous->kind == TOKEN_TILDE;

    if (follows_arithmetic && !parser->is_quiet && parser_skim(parser, parse_negation))
        parse_error(parser, span_since(parser, first), "'not' after an operator must be parenthesized");
    parse_fail(parser);
}

static Node *parse_await(Parser *parser)
{
    Node *node = make_node(parser, AST_Await, take(parser));

    node->Await.value = parse_primary(parser);
    parser_require_version(parser, 5, "Await expressions are");
    return finish_node(parser, node);
}

static Node *parse_prefixed(Parser *parser, Level lowest)
{
    switch (parser->token->kind) {
    case TOKEN_NOT:
        if (lowest > LEVEL_NOT)
            refuse_negation(parser);
        return parse_negation(parser);
    case TOKEN_MINUS:
        return parse_unary(parser, AST_USub, LEVEL_UNARY);
    case TOKEN_PLUS:
        return parse_unary(parser, AST_UAdd, LEVEL_UNARY);
    case TOKEN_TILDE:
        return parse_unary(parser, AST_Invert, LEVEL_UNARY);
    case TOKEN_AWAIT:
        return parse_await(parser);
    default:
        return parser->grammar ? parser->grammar->primary(parser) : parse_primary(parser);
    }
}

static Level infix_level(Parser *parser)
{
    if (at(parser, TOKEN_NOT) && !next_is(parser, TOKEN_IN)) {
        parser_stick_at(parser, parser->token->next);
        return LEVEL_NONE;
    }
    return infixes[parser->token->kind].level;
}

static void check_inequality_spelling(Parser *parser)
{
    bool is_diamond = parser->token->text[0] == '<';

    if (parser->flags & PARSE_BARRY_AS_FLUFL && !is_diamond)
        parse_error(parser, parser->token->span, "with Barry as BDFL, use '<>' instead of '!='");
    if (!(parser->flags & PARSE_BARRY_AS_FLUFL) && is_diamond)
        parse_fail(parser);
}

static AstComparison parse_comparison_operator(Parser *parser)
{
    if (at(parser, TOKEN_NOT_EQUAL) && !parser->grammar)
        check_inequality_spelling(parser);

    AstComparison op = infixes[take(parser)->kind].op;
    if (op == AST_NotIn)
        take(parser);
    return op == AST_Is && take_if(parser, TOKEN_NOT) ? AST_IsNot : op;
}

static Node *parse_comparison(Parser *parser, const Token *first, Node *left)
{
    Vm *vm = parser->vm;
    Node *node = make_node(parser, AST_Compare, first);
    size_t mark = begin_items(parser);
    int few[8];
    VECTOR(int) ops = {few, 0, COUNT_OF(few)};

    do {
        vector_push(vm, &ops, parse_comparison_operator(parser));
        add_item(parser, parse_operators(parser, LEVEL_BIT_OR));
    } while (infix_level(parser) == LEVEL_COMPARISON);

    node->Compare.left = left;
    node->Compare.comparators = end_nodes(parser, mark);
    node->Compare.ops = arena_allocate(&parser->nodes, sizeof(ChoiceList) + ops.len * sizeof(int));
    node->Compare.ops->len = ops.len;
    memcpy(node->Compare.ops->items, ops.items, ops.len * sizeof(int));
    return finish_node(parser, node);
}

static Node *parse_boolean(Parser *parser, const Token *first, Node *left)
{
    TokenKind kind = parser->token->kind;
    size_t mark = begin_items(parser);

    add_item(parser, left);
    while (take_if(parser, kind))
        add_item(parser, parse_operators(parser, infixes[kind].level + 1));

    Node *node = make_node(parser, AST_BoolOp, first);
    node->BoolOp.op = infixes[kind].op;
    node->BoolOp.values = end_nodes(parser, mark);
    return node;
}

static Node *parse_binary(Parser *parser, const Token *first, Node *left)
{
    TokenKind kind = take(parser)->kind;
    Node *node = make_node(parser, AST_BinOp, first);

    node->BinOp.left = left;
    node->BinOp.op = infixes[kind].op;
    node->BinOp.right = parse_operand(parser, kind == TOKEN_DOUBLE_STAR ? LEVEL_UNARY : infixes[kind].level + 1);
    if (kind == TOKEN_AT)
        parser_require_version(parser, 5, "The '@' operator is");
    return finish_node(parser, node);
}

/* An expression whose operators all bind at least as tightly as `lowest`. */
static Node *parse_operators(Parser *parser, Level lowest)
{
    const Token *first = parser->token;
    Node *left = parse_prefixed(parser, lowest);

    for (Level level; infixes[parser->token->kind].level >= lowest && (level = infix_level(parser));) {
        if (level > LEVEL_COMPARISON)
            left = parse_binary(parser, first, left);
        else if (level == LEVEL_COMPARISON)
            left = parse_comparison(parser, first, left);
        else
            left = parse_boolean(parser, first, left);
    }
    return left;
}

Node *parse_disjunction(Parser *parser)
{
    return parse_operand(parser, LEVEL_OR);
}

Node *parse_bitwise_or(Parser *parser)
{
    return parse_operand(parser, LEVEL_BIT_OR);
}

/* ---- Whole expressions ---- */

static Node *parse_lambda(Parser *parser)
{
    if (parser->grammar)
        return parser->grammar->lambda(parser);

    const Token *first = take(parser);
    Node *node = make_node(parser, AST_Lambda, first);

    node->Lambda.args = parse_parameters(parser, TOKEN_COLON);
    if (expect(parser, TOKEN_COLON)->starts_format_spec)
        parse_error(parser, span_since(parser, first),
                    "f-string: lambda expressions are not allowed without parentheses");
    node->Lambda.body = parse_expression(parser);
    return finish_node(parser, node);
}

static Node *parse_conditional(Parser *parser, const Token *first, Node *body)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, AST_IfExp, first);
    Node *test = parse_attempt(parser, parse_disjunction);

    if (!test || !at(parser, TOKEN_ELSE)) {
        if (parser->previous == keyword || at(parser, TOKEN_COLON))
            parse_fail(parser);
        parse_error(parser, span_between(body->span, test ? test->span : parser->previous->span),
                    "expected 'else' after 'if' expression");
    }
    take(parser);
    node->IfExp.test = test;
    node->IfExp.body = body;
    node->IfExp.orelse = parse_expression(parser);
    return finish_node(parser, node);
}

static bool is_soft_keyword(const Token *token)
{
    return is_word(token, "match") || is_word(token, "case") || is_word(token, "type") || is_word(token, "_");
}

void explain_adjacent_expression(Parser *parser, const Token *first, const Node *left)
{
    bool is_old_statement = left->kind == AST_Name && (is_word(first, "print") || is_word(first, "exec"));
    bool looks_like_prefix = first->kind == TOKEN_NAME && first->next->kind == TOKEN_STRING;

    if (parser->is_quiet)
        parse_fail(parser);
    if (is_old_statement && parser_skim(parser, parse_star_expressions))
        parse_error(parser, span_since(parser, first), "Missing parentheses in call to '%U'. Did you mean %U(...)?",
                    left->Name.id, left->Name.id);
    if (!looks_like_prefix && !is_soft_keyword(first) && parser_skim(parser, parse_expression) && first->depth > 0)
        parse_error(parser, span_between(left->span, parser->previous->span),
                    "invalid syntax. Perhaps you forgot a comma?");
    parse_fail(parser);
}

Node *parse_expression(Parser *parser)
{
    const Token *first = parser->token;

    go_deeper(parser);
    Node *node = at(parser, TOKEN_LAMBDA) ? parse_lambda(parser) : parse_operators(parser, LEVEL_OR);
    if (at(parser, TOKEN_IF))
        node = parse_conditional(parser, first, node);
    else if (UNLIKELY(starts_expression(parser->token)))
        explain_adjacent_expression(parser, first, node);
    parser->depth--;
    return node;
}

/* Whether `left == ...` is a likelier thing to have meant than an assignment to it. */
static bool suggests_comparison(const Token *first, const Node *left)
{
    bool is_loose = left->kind == AST_BoolOp || left->kind == AST_Compare || left->kind == AST_IfExp ||
                    left->kind == AST_Lambda || left->kind == AST_Starred || left->kind == AST_Yield ||
                    left->kind == AST_YieldFrom || (left->kind == AST_UnaryOp && left->UnaryOp.op == AST_Not);

    if (left->parenthesized)
        return true;
    if (first->kind == TOKEN_TRUE || first->kind == TOKEN_FALSE || first->kind == TOKEN_NONE)
        return false;
    return !is_loose && left->kind != AST_List && left->kind != AST_Tuple && left->kind != AST_GeneratorExp;
}

void explain_equal_sign(Parser *parser, const Token *first, const Node *left)
{
    parser_stick_at(parser, parser->token);
    if (parser->is_quiet || !suggests_comparison(first, left))
        return;
    take(parser);
    if (!parser_skim(parser, parse_bitwise_or) || at(parser, TOKEN_EQUAL) || at(parser, TOKEN_WALRUS))
        return;
    if (left->kind == AST_Name && !left->parenthesized)
        parse_error(parser, span_since(parser, first), "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    parse_error(parser, left->span, "cannot assign to %s here. Maybe you meant '==' instead of '='?",
                expression_description(left));
}

static Node *parse_walrus(Parser *parser)
{
    Node *node = make_node(parser, AST_NamedExpr, parser->token);

    node->NamedExpr.target = make_target(parser, parse_name(parser), AST_Store);
    take(parser);
    node->NamedExpr.value = parse_expression(parser);
    parser_require_version(parser, 8, "Assignment expressions are");
    return finish_node(parser, node);
}

Node *parse_named_expression(Parser *parser)
{
    if (at(parser, TOKEN_NAME) && next_is(parser, TOKEN_WALRUS))
        return parse_walrus(parser);

    const Token *first = parser->token;
    Node *node = parse_expression(parser);

    if (UNLIKELY(at(parser, TOKEN_WALRUS))) {
        parser_stick_at(parser, parser->token);
        take(parser);
        if (parser_skim(parser, parse_expression))
            parse_error(parser, node->span, "cannot use assignment expressions with %s", expression_description(node));
        parse_fail(parser);
    }
    if (UNLIKELY(at(parser, TOKEN_EQUAL))) {
        explain_equal_sign(parser, first, node);
        parse_fail(parser);
    }
    return node;
}

static Node *parse_starred(Parser *parser)
{
    if (parser->grammar)
        parse_fail(parser);

    Node *node = make_node(parser, AST_Starred, take(parser));

    node->Starred.value = parse_bitwise_or(parser);
    return finish_node(parser, node);
}

Node *parse_star_expression(Parser *parser)
{
    return at(parser, TOKEN_STAR) ? parse_starred(parser) : parse_expression(parser);
}

Node *parse_star_named_expression(Parser *parser)
{
    return at(parser, TOKEN_STAR) ? parse_starred(parser) : parse_named_expression(parser);
}

Node *parse_bare_tuple(Parser *parser, Rule *rule)
{
    const Token *first = parser->token;
    Node *item = rule(parser);

    if (!at(parser, TOKEN_COMMA))
        return item;

    size_t mark = begin_items(parser);
    add_item(parser, item);
    while (take_if(parser, TOKEN_COMMA) && starts_starred_or_expression(parser->token))
        add_item(parser, rule(parser));

    Node *tuple = make_node(parser, AST_Tuple, first);
    tuple->Tuple.elts = end_nodes(parser, mark);
    return tuple;
}

Node *parse_star_expressions(Parser *parser)
{
    return parse_bare_tuple(parser, parse_star_expression);
}

Node *parse_yield_or_star_expressions(Parser *parser)
{
    const Token *first = take_if(parser, TOKEN_YIELD);

    if (!first)
        return parse_star_expressions(parser);

    Node *node = make_node(parser, take_if(parser, TOKEN_FROM) ? AST_YieldFrom : AST_Yield, first);
    if (node->kind == AST_YieldFrom)
        node->YieldFrom.value = parse_expression(parser);
    else if (starts_starred_or_expression(parser->token))
        node->Yield.value = parse_star_expressions(parser);
    return finish_node(parser, node);
}
