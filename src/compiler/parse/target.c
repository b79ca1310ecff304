/* Targets of assignment and deletion. Each is parsed as an expression, and changed once its use is known. */
#include "compiler/parse/parsing.h"

const Node *find_invalid_target(const Node *target, AstContext context)
{
    switch (target->kind) {
    case AST_Name:
    case AST_Attribute:
    case AST_Subscript:
        return NULL;
    case AST_Starred:
        return context == AST_Del ? target : find_invalid_target(target->Starred.value, context);
    case AST_List:
    case AST_Tuple:
        for (size_t i = 0; i < target->List.elts->len; i++) {
            const Node *invalid = find_invalid_target(target->List.elts->items[i], context);
            if (invalid)
                return invalid;
        }
        return NULL;
    default:
        return target;
    }
}

static void set_context(Node *target, AstContext context)
{
    switch (target->kind) {
    case AST_Name:
        target->Name.ctx = context;
        break;
    case AST_Attribute:
        target->Attribute.ctx = context;
        break;
    case AST_Subscript:
        target->Subscript.ctx = context;
        break;
    case AST_Starred:
        target->Starred.ctx = context;
        set_context(target->Starred.value, context);
        break;
    default:
        target->List.ctx = context;
        for (size_t i = 0; i < target->List.elts->len; i++)
            set_context(target->List.elts->items[i], context);
    }
}

Node *make_target(Parser *parser, Node *target, AstContext context)
{
    const Node *invalid = find_invalid_target(target, context);

    if (invalid)
        parse_error(parser, invalid->span, "cannot %s %s", context == AST_Del ? "delete" : "assign to",
                    expression_description(invalid));
    set_context(target, context);
    return target;
}

/* It stops short of comparisons, so as to leave the `in`. */
static Node *parse_loop_variable(Parser *parser)
{
    return at(parser, TOKEN_STAR) ? parse_star_expression(parser) : parse_bitwise_or(parser);
}

Node *parse_loop_variables(Parser *parser)
{
    return parse_bare_tuple(parser, parse_loop_variable);
}
