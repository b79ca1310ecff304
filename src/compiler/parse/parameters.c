/* The parameters of functions and lambdas, type parameters, and the signatures in type comments. */
#include "compiler/parse/parsing.h"

typedef struct {
    Node *arguments;
    TokenKind closer;
    size_t mark; /* The items since are pairs: a parameter, and its default or NULL. */
    size_t positional_only;
    bool has_default, has_star;
} ParameterList;

static bool is_lambda(const ParameterList *list)
{
    return list->closer == TOKEN_COLON;
}

static size_t parameter_count(const Parser *parser, const ParameterList *list)
{
    return (parser->items.len - list->mark) / 2;
}

static Node *parse_parameter(Parser *parser, const ParameterList *list, Rule *parse_annotation)
{
    Node *node = make_node(parser, AST_arg, parser->token);

    node->arg.arg = parse_identifier(parser);
    if (!is_lambda(list) && take_if(parser, TOKEN_COLON))
        node->arg.annotation = parse_annotation(parser);
    return finish_node(parser, node);
}

/* The comma after a parameter, unless it is the last, and then its type comment. */
static void end_parameter(Parser *parser, const ParameterList *list, Node *parameter)
{
    bool has_comma = take_if(parser, TOKEN_COMMA);

    if (parameter && !is_lambda(list))
        parameter->arg.type_comment = parse_type_comment(parser);
    if (!has_comma && !at(parser, list->closer))
        parse_fail(parser);
}

static Node *parse_default(Parser *parser)
{
    const Token *sign = take_if(parser, TOKEN_EQUAL);

    if (sign && (at(parser, TOKEN_COMMA) || at(parser, TOKEN_CLOSE_PAREN)))
        parse_error(parser, sign->span, "expected default value expression");
    return sign ? parse_expression(parser) : NULL;
}

static void parse_named_parameter(Parser *parser, ParameterList *list)
{
    Node *parameter = parse_parameter(parser, list, parse_expression);
    Node *value = parse_default(parser);

    end_parameter(parser, list, parameter);
    if (!value && list->has_default && !list->has_star)
        parse_error(parser, parameter->span, "parameter without a default follows parameter with a default");
    list->has_default |= value != NULL;
    add_item(parser, parameter);
    add_item(parser, value);
}

static void parse_slash(Parser *parser, ParameterList *list)
{
    SourceSpan span = parser->token->span;

    if (list->has_star)
        parse_error(parser, span, "/ must be ahead of *");
    if (list->positional_only > 0)
        parse_error(parser, span, "/ may appear only once");
    list->positional_only = parameter_count(parser, list);
    if (list->positional_only == 0 && next_is(parser, TOKEN_COMMA))
        parse_error(parser, span, "at least one argument must precede /");
    if (list->positional_only == 0)
        parse_fail(parser);
    take(parser);
    if (at(parser, TOKEN_STAR))
        parse_error(parser, parser->token->span, "expected comma between / and *");
    end_parameter(parser, list, NULL);
    parser_require_version(parser, 8, "Positional-only parameters are");
}

static NodeList *cut_nodes(Parser *parser, const NodeList *nodes, size_t start, size_t end)
{
    NodeList *part = node_list_new(&parser->nodes, end - start);

    for (size_t i = start; i < end; i++)
        part->items[i - start] = nodes->items[i];
    return part;
}

static void end_positional_parameters(Parser *parser, const ParameterList *list)
{
    NodeList *parameters, *defaults;
    size_t required = 0;

    end_node_pairs(parser, list->mark, &parameters, &defaults);
    while (required < defaults->len && !defaults->items[required])
        required++;
    list->arguments->arguments.posonlyargs = cut_nodes(parser, parameters, 0, list->positional_only);
    list->arguments->arguments.args = cut_nodes(parser, parameters, list->positional_only, parameters->len);
    list->arguments->arguments.defaults = cut_nodes(parser, defaults, required, defaults->len);
}

static void parse_bare_star(Parser *parser, const ParameterList *list, const Token *star)
{
    end_parameter(parser, list, NULL);
    if (at(parser, TOKEN_TYPE_COMMENT))
        parse_error(parser, parser->token->span, "bare * has associated type comment");
    if (at(parser, list->closer) || at(parser, TOKEN_DOUBLE_STAR))
        parse_error(parser, is_lambda(list) ? parser->token->span : star->span, "named arguments must follow bare *");
}

static void parse_star_parameter(Parser *parser, ParameterList *list)
{
    if (list->has_star && (next_is(parser, TOKEN_NAME) || next_is(parser, TOKEN_COMMA)))
        parse_error(parser, parser->token->span, "* argument may appear only once");
    if (list->has_star)
        parse_fail(parser);
    list->has_star = true;
    end_positional_parameters(parser, list);

    const Token *star = take(parser);
    if (!at(parser, TOKEN_NAME)) {
        parse_bare_star(parser, list, star);
        return;
    }

    Node *parameter = list->arguments->arguments.vararg = parse_parameter(parser, list, parse_star_expression);
    if (at(parser, TOKEN_EQUAL) && !(parameter->arg.annotation && parameter->arg.annotation->kind == AST_Starred))
        parse_error(parser, parser->token->span, "var-positional argument cannot have default value");
    end_parameter(parser, list, parameter);
}

static void parse_double_star_parameter(Parser *parser, const ParameterList *list)
{
    static const char not_last[] = "arguments cannot follow var-keyword argument";

    take(parser);
    list->arguments->arguments.kwarg = parse_parameter(parser, list, parse_expression);
    if (at(parser, TOKEN_EQUAL))
        parse_error(parser, parser->token->span, "var-keyword argument cannot have default value");
    end_parameter(parser, list, list->arguments->arguments.kwarg);
    if (at(parser, TOKEN_NAME))
        parse_error(parser, parse_parameter(parser, list, parse_expression)->span, not_last);
    if (at(parser, TOKEN_STAR) || at(parser, TOKEN_DOUBLE_STAR) || at(parser, TOKEN_SLASH))
        parse_error(parser, parser->token->span, not_last);
    if (!at(parser, list->closer))
        parse_fail(parser);
}

/* Python 2 unpacked tuples in parameter lists. */
static NORETURN void refuse_parenthesized(Parser *parser, const ParameterList *list)
{
    parser_stick_at(parser, parser->token);

    const Token *open = take(parser);
    do
        parse_parameter(parser, list, parse_expression);
    while (take_if(parser, TOKEN_COMMA) && at(parser, TOKEN_NAME));
    expect(parser, TOKEN_CLOSE_PAREN);
    if (list->has_default || list->has_star || list->positional_only > 0)
        parse_fail(parser);
    parse_error(parser, span_since(parser, open), "%s parameters cannot be parenthesized",
                is_lambda(list) ? "Lambda expression" : "Function");
}

Node *parse_parameters(Parser *parser, TokenKind closer)
{
    Node *node = make_node(parser, AST_arguments, parser->token);
    ParameterList list = {node, closer, begin_items(parser)};

    while (!at(parser, closer)) {
        if (at(parser, TOKEN_SLASH))
            parse_slash(parser, &list);
        else if (at(parser, TOKEN_STAR))
            parse_star_parameter(parser, &list);
        else if (at(parser, TOKEN_DOUBLE_STAR))
            parse_double_star_parameter(parser, &list);
        else if (at(parser, TOKEN_OPEN_PAREN))
            refuse_parenthesized(parser, &list);
        else
            parse_named_parameter(parser, &list);
    }
    if (list.has_star)
        end_node_pairs(parser, list.mark, &node->arguments.kwonlyargs, &node->arguments.kw_defaults);
    else
        end_positional_parameters(parser, &list);
    return finish_node(parser, node);
}

/* ---- Type parameters ---- */

static Node *parse_type_default(Parser *parser, Rule *rule)
{
    if (!take_if(parser, TOKEN_EQUAL))
        return NULL;

    Node *value = rule(parser);
    parser_require_version(parser, 13, "Type parameter defaults are");
    return value;
}

/* A ParamSpec or a TypeVarTuple, which have the same fields. */
static Node *parse_starred_type_parameter(Parser *parser, NodeKind kind)
{
    Node *node = make_node(parser, kind, take(parser));

    node->ParamSpec.name = parse_identifier(parser);

    const Token *colon = take_if(parser, TOKEN_COLON);
    if (colon) {
        const Node *bound = parse_expression(parser);
        parse_error(parser, parser_span_onward(parser, colon->span), "cannot use %s with %s",
                    bound->kind == AST_Tuple ? "constraints" : "bound", node_info[kind].name);
    }
    node->ParamSpec.default_value =
        parse_type_default(parser, kind == AST_TypeVarTuple ? parse_star_expression : parse_expression);
    return finish_node(parser, node);
}

static Node *parse_type_parameter(Parser *parser)
{
    if (at(parser, TOKEN_STAR) || at(parser, TOKEN_DOUBLE_STAR))
        return parse_starred_type_parameter(parser, at(parser, TOKEN_STAR) ? AST_TypeVarTuple : AST_ParamSpec);

    Node *node = make_node(parser, AST_TypeVar, parser->token);
    node->TypeVar.name = parse_identifier(parser);
    if (take_if(parser, TOKEN_COLON))
        node->TypeVar.bound = parse_expression(parser);
    node->TypeVar.default_value = parse_type_default(parser, parse_expression);
    return finish_node(parser, node);
}

NodeList *parse_type_parameters(Parser *parser)
{
    size_t mark = begin_items(parser);

    if (take_if(parser, TOKEN_OPEN_BRACKET)) {
        if (at(parser, TOKEN_CLOSE_BRACKET))
            parse_error(parser, parser_span_onward(parser, parser->token->span), "Type parameter list cannot be empty");
        do
            add_item(parser, parse_type_parameter(parser));
        while (take_if(parser, TOKEN_COMMA) && !at(parser, TOKEN_CLOSE_BRACKET));
        expect(parser, TOKEN_CLOSE_BRACKET);
        parser_require_version(parser, 12, "Type parameter lists are");
    }
    return end_nodes(parser, mark);
}

/* ---- Type comments ---- */

/* Plain types, then at most one with a star, then at most one with two. The stars are not kept. */
static void parse_argument_types(Parser *parser)
{
    int most_stars = 0;

    do {
        int stars = at(parser, TOKEN_STAR) ? 1 : at(parser, TOKEN_DOUBLE_STAR) ? 2 : 0;

        if (most_stars > 0 && stars <= most_stars)
            parse_fail(parser);
        if (stars > 0)
            take(parser);
        most_stars = stars;
        add_item(parser, parse_expression(parser));
    } while (take_if(parser, TOKEN_COMMA));
}

Node *parse_function_type(Parser *parser)
{
    Node *node = make_node(parser, AST_FunctionType, expect(parser, TOKEN_OPEN_PAREN));
    size_t mark = begin_items(parser);

    if (!at(parser, TOKEN_CLOSE_PAREN))
        parse_argument_types(parser);
    node->FunctionType.argtypes = end_nodes(parser, mark);
    expect(parser, TOKEN_CLOSE_PAREN);
    expect(parser, TOKEN_ARROW);
    node->FunctionType.returns = parse_expression(parser);
    return finish_node(parser, node);
}
