/* An expression back to source text, with only the parentheses that it needs. */
#include "compiler/ast.h"
#include "object/builder.h"
#include "object/object.h"

/* How tightly an expression holds together. One that is looser than its place demands is parenthesized. */
typedef enum {
    BINDS_TUPLE,
    BINDS_TEST,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_POWER,
    BINDS_AWAIT,
    BINDS_ATOM,
} Binding;

static const struct {
    const char *text;
    Binding binding;
} binary_operators[] = {
    [AST_Add] = {" + ", BINDS_SUM},           [AST_Sub] = {" - ", BINDS_SUM},
    [AST_Mult] = {" * ", BINDS_PRODUCT},      [AST_MatMult] = {" @ ", BINDS_PRODUCT},
    [AST_Div] = {" / ", BINDS_PRODUCT},       [AST_Mod] = {" % ", BINDS_PRODUCT},
    [AST_Pow] = {" ** ", BINDS_POWER},        [AST_LShift] = {" << ", BINDS_SHIFT},
    [AST_RShift] = {" >> ", BINDS_SHIFT},     [AST_BitOr] = {" | ", BINDS_BIT_OR},
    [AST_BitXor] = {" ^ ", BINDS_BIT_XOR},    [AST_BitAnd] = {" & ", BINDS_BIT_AND},
    [AST_FloorDiv] = {" // ", BINDS_PRODUCT},
};

typedef struct {
    Vm *vm;
    Builder text;
} Writer;

static void write_expression(Writer *writer, const Node *node, Binding demanded);

static void write_text(Writer *writer, const char *text)
{
    builder_add_text(writer->vm, &writer->text, text);
}

static void write_str(Writer *writer, const Str *str)
{
    builder_add_str(writer->vm, &writer->text, str);
}

/* Writes nothing if there is no node. */
static void write_after(Writer *writer, const char *prefix, const Node *node, Binding demanded)
{
    if (node) {
        write_text(writer, prefix);
        write_expression(writer, node, demanded);
    }
}

static void write_each(Writer *writer, const NodeList *nodes, const char *separator, Binding demanded)
{
    for (size_t i = 0; i < nodes->len; i++)
        write_after(writer, i ? separator : "", nodes->items[i], demanded);
}

static void write_elements(Writer *writer, const char *open, const NodeList *elements, const char *close)
{
    write_text(writer, open);
    write_each(writer, elements, ", ", BINDS_TEST);
    write_text(writer, close);
}

/* Writes the text that *separator points to, which is a comma from then on. */
static void write_separator(Writer *writer, const char **separator)
{
    write_text(writer, *separator);
    *separator = ", ";
}

/* ---- Constants and f-strings ---- */

/* An infinity has no literal, so it is written as a number too large for a float. */
static void write_inexact_number(Writer *writer, Value number)
{
    const char *text = str_text(writer->vm, value_repr(writer->vm, number));

    for (const char *infinity; (infinity = strstr(text, "inf")); text = infinity + 3) {
        builder_add(writer->vm, &writer->text, text, infinity - text);
        write_text(writer, "1e309");
    }
    write_text(writer, text);
}

static void write_constant(Writer *writer, Value value)
{
    stack_check(writer->vm);
    if (is_exact_tuple(value)) {
        write_text(writer, "(");
        for (size_t i = 0; i < as_tuple(value)->len; i++) {
            write_text(writer, i ? ", " : "");
            write_constant(writer, as_tuple(value)->items[i]);
        }
        write_text(writer, as_tuple(value)->len == 1 ? ",)" : ")");
    } else if (is_float(value) || is_complex(value)) {
        write_inexact_number(writer, value);
    } else if (value == ELLIPSIS) {
        write_text(writer, "...");
    } else {
        write_str(writer, value_repr(writer->vm, value));
    }
}

static Str *unparse_with_binding(Vm *vm, const Node *expression, Binding demanded)
{
    Writer writer = {vm};

    builder_start(&writer.text);
    write_expression(&writer, expression, demanded);
    return builder_to_str(vm, &writer.text);
}

static void write_fstring_body(Writer *writer, const Node *node);

static void write_field(Writer *writer, const Node *node)
{
    /* A lambda's colon would start the format spec, and two braces together would be an escape. */
    const Str *value = unparse_with_binding(writer->vm, node->FormattedValue.value, BINDS_TEST + 1);

    write_text(writer, value->size > 0 && value->data[0] == '{' ? "{ " : "{");
    write_str(writer, value);
    if (node->FormattedValue.conversion > 0)
        builder_add_format(writer->vm, &writer->text, "!%c", node->FormattedValue.conversion);
    if (node->FormattedValue.format_spec) {
        write_text(writer, ":");
        write_fstring_body(writer, node->FormattedValue.format_spec);
    }
    write_text(writer, "}");
}

static void write_fstring_text(Writer *writer, const Str *text)
{
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] == '{' || text->data[i] == '}')
            builder_add_byte(writer->vm, &writer->text, text->data[i]);
        builder_add_byte(writer->vm, &writer->text, text->data[i]);
    }
}

static void write_fstring_body(Writer *writer, const Node *node)
{
    stack_check(writer->vm);
    if (node->kind == AST_JoinedStr) {
        for (size_t i = 0; i < node->JoinedStr.values->len; i++)
            write_fstring_body(writer, node->JoinedStr.values->items[i]);
    } else if (node->kind == AST_FormattedValue) {
        write_field(writer, node);
    } else if (node->kind == AST_Constant && is_str(node->Constant.value)) {
        write_fstring_text(writer, as_str(node->Constant.value));
    } else {
        raise_error(writer->vm, EXC_SystemError, "unknown expression kind inside f-string");
    }
}

static void write_fstring(Writer *writer, const Node *node)
{
    Writer body = {writer->vm};

    builder_start(&body.text);
    write_fstring_body(&body, node);
    builder_add_format(writer->vm, &writer->text, "f%R", to_value(builder_to_str(writer->vm, &body.text)));
}

/* ---- Compound expressions ---- */

static void write_parameter(Writer *writer, const char **separator, const char *stars, const Node *parameter,
                            const Node *value)
{
    write_separator(writer, separator);
    write_text(writer, stars);
    if (parameter)
        write_str(writer, parameter->arg.arg);
    write_after(writer, "=", value, BINDS_TEST);
}

static void write_lambda(Writer *writer, const Node *node)
{
    const Node *list = node->Lambda.args;
    const NodeList *only = list->arguments.posonlyargs, *either = list->arguments.args;
    const NodeList *defaults = list->arguments.defaults, *named = list->arguments.kwonlyargs;
    size_t count = only->len + either->len, required = count - defaults->len;
    const char *separator = count > 0 ? " " : "";

    write_text(writer, "lambda");
    for (size_t i = 0; i < count; i++) {
        write_parameter(writer, &separator, "", i < only->len ? only->items[i] : either->items[i - only->len],
                        i < required ? NULL : defaults->items[i - required]);
        if (i + 1 == only->len)
            write_text(writer, ", /");
    }
    if (list->arguments.vararg || named->len > 0)
        write_parameter(writer, &separator, "*", list->arguments.vararg, NULL);
    for (size_t i = 0; i < named->len; i++)
        write_parameter(writer, &separator, "", named->items[i], list->arguments.kw_defaults->items[i]);
    if (list->arguments.kwarg)
        write_parameter(writer, &separator, "**", list->arguments.kwarg, NULL);
    write_after(writer, ": ", node->Lambda.body, BINDS_TEST);
}

static void write_dict(Writer *writer, const Node *node)
{
    const char *separator = "";

    write_text(writer, "{");
    for (size_t i = 0; i < node->Dict.keys->len; i++) {
        const Node *key = node->Dict.keys->items[i];

        write_separator(writer, &separator);
        write_after(writer, "", key, BINDS_TEST);
        write_after(writer, key ? ": " : "**", node->Dict.values->items[i], key ? BINDS_TEST : BINDS_BIT_OR);
    }
    write_text(writer, "}");
}

static void write_clauses(Writer *writer, const NodeList *clauses, const char *close)
{
    for (size_t i = 0; i < clauses->len; i++) {
        const Node *clause = clauses->items[i];

        write_after(writer, clause->comprehension.is_async ? " async for " : " for ", clause->comprehension.target,
                    BINDS_TUPLE);
        write_after(writer, " in ", clause->comprehension.iter, BINDS_TEST + 1);
        for (size_t j = 0; j < clause->comprehension.ifs->len; j++)
            write_after(writer, " if ", clause->comprehension.ifs->items[j], BINDS_TEST + 1);
    }
    write_text(writer, close);
}

static void write_comprehension(Writer *writer, const char *open, const Node *node, const char *close)
{
    write_after(writer, open, node->ListComp.elt, BINDS_TEST);
    write_clauses(writer, node->ListComp.generators, close);
}

static void write_comparison(Writer *writer, const Node *node)
{
    static const char *const texts[] = {
        [AST_Eq] = " == ", [AST_NotEq] = " != ",     [AST_Lt] = " < ",  [AST_LtE] = " <= ",
        [AST_Gt] = " > ",  [AST_GtE] = " >= ",       [AST_Is] = " is ", [AST_IsNot] = " is not ",
        [AST_In] = " in ", [AST_NotIn] = " not in ",
    };

    write_expression(writer, node->Compare.left, BINDS_COMPARISON + 1);
    for (size_t i = 0; i < node->Compare.ops->len; i++)
        write_after(writer, texts[node->Compare.ops->items[i]], node->Compare.comparators->items[i],
                    BINDS_COMPARISON + 1);
}

static void write_call(Writer *writer, const Node *node)
{
    const NodeList *positional = node->Call.args, *keywords = node->Call.keywords;
    const char *separator = positional->len > 0 ? ", " : "";

    write_expression(writer, node->Call.func, BINDS_ATOM);
    if (positional->len == 1 && keywords->len == 0 && positional->items[0]->kind == AST_GeneratorExp) {
        write_expression(writer, positional->items[0], BINDS_ATOM);
        return;
    }
    write_elements(writer, "(", positional, "");
    for (size_t i = 0; i < keywords->len; i++) {
        const Node *keyword = keywords->items[i];

        write_separator(writer, &separator);
        if (keyword->keyword.arg)
            write_str(writer, keyword->keyword.arg);
        write_after(writer, keyword->keyword.arg ? "=" : "**", keyword->keyword.value, BINDS_TEST);
    }
    write_text(writer, ")");
}

static void write_attribute(Writer *writer, const Node *node)
{
    const Node *value = node->Attribute.value;

    write_expression(writer, value, BINDS_ATOM);
    write_text(writer, value->kind == AST_Constant && is_exact_int(value->Constant.value) ? " ." : ".");
    write_str(writer, node->Attribute.attr);
}

static Binding binding_of(const Node *node)
{
    switch (node->kind) {
    case AST_Tuple:
        return node->Tuple.elts->len > 0 ? BINDS_TUPLE : BINDS_ATOM;
    case AST_NamedExpr:
        return BINDS_TUPLE;
    case AST_Lambda:
    case AST_IfExp:
        return BINDS_TEST;
    case AST_BoolOp:
        return node->BoolOp.op == AST_And ? BINDS_AND : BINDS_OR;
    case AST_Compare:
        return BINDS_COMPARISON;
    case AST_BinOp:
        return binary_operators[node->BinOp.op].binding;
    case AST_UnaryOp:
        return node->UnaryOp.op == AST_Not ? BINDS_NOT : BINDS_UNARY;
    case AST_Await:
        return BINDS_AWAIT;
    default:
        return BINDS_ATOM;
    }
}

static void write_bare(Writer *writer, const Node *node, Binding own)
{
    static const char *const prefixes[] = {[AST_Invert] = "~", [AST_Not] = "not ", [AST_UAdd] = "+", [AST_USub] = "-"};

    switch (node->kind) {
    case AST_BoolOp:
        write_each(writer, node->BoolOp.values, own == BINDS_AND ? " and " : " or ", own + 1);
        break;
    case AST_NamedExpr:
        write_expression(writer, node->NamedExpr.target, BINDS_ATOM);
        write_after(writer, " := ", node->NamedExpr.value, BINDS_ATOM);
        break;
    case AST_BinOp:
        write_expression(writer, node->BinOp.left, own + (own == BINDS_POWER));
        write_after(writer, binary_operators[node->BinOp.op].text, node->BinOp.right, own + (own != BINDS_POWER));
        break;
    case AST_UnaryOp:
        write_after(writer, prefixes[node->UnaryOp.op], node->UnaryOp.operand, own);
        break;
    case AST_Lambda:
        write_lambda(writer, node);
        break;
    case AST_IfExp:
        write_expression(writer, node->IfExp.body, own + 1);
        write_after(writer, " if ", node->IfExp.test, own + 1);
        write_after(writer, " else ", node->IfExp.orelse, own);
        break;
    case AST_Dict:
        write_dict(writer, node);
        break;
    case AST_Set:
        write_elements(writer, "{", node->Set.elts, node->Set.elts->len > 0 ? "}" : "*()}");
        break;
    case AST_ListComp:
        write_comprehension(writer, "[", node, "]");
        break;
    case AST_SetComp:
        write_comprehension(writer, "{", node, "}");
        break;
    case AST_GeneratorExp:
        write_comprehension(writer, "(", node, ")");
        break;
    case AST_DictComp:
        write_after(writer, "{", node->DictComp.key, BINDS_TEST);
        write_after(writer, ": ", node->DictComp.value, BINDS_TEST);
        write_clauses(writer, node->DictComp.generators, "}");
        break;
    case AST_Await:
        write_after(writer, "await ", node->Await.value, BINDS_ATOM);
        break;
    case AST_Yield:
    case AST_YieldFrom:
        write_text(writer, "(yield");
        write_after(writer, node->kind == AST_Yield ? " " : " from ", node->Yield.value, BINDS_TEST);
        write_text(writer, ")");
        break;
    case AST_Compare:
        write_comparison(writer, node);
        break;
    case AST_Call:
        write_call(writer, node);
        break;
    case AST_FormattedValue:
        write_field(writer, node);
        break;
    case AST_JoinedStr:
        write_fstring(writer, node);
        break;
    case AST_Constant:
        if (node->Constant.kind)
            write_str(writer, node->Constant.kind);
        write_constant(writer, node->Constant.value);
        break;
    case AST_Attribute:
        write_attribute(writer, node);
        break;
    case AST_Subscript:
        write_expression(writer, node->Subscript.value, BINDS_ATOM);
        write_after(writer, "[", node->Subscript.slice, BINDS_TUPLE);
        write_text(writer, "]");
        break;
    case AST_Starred:
        write_after(writer, "*", node->Starred.value, BINDS_BIT_OR);
        break;
    case AST_Name:
        write_str(writer, node->Name.id);
        break;
    case AST_List:
        write_elements(writer, "[", node->List.elts, "]");
        break;
    case AST_Tuple:
        write_elements(writer, own == BINDS_ATOM ? "()" : "", node->Tuple.elts, node->Tuple.elts->len == 1 ? "," : "");
        break;
    case AST_Slice:
        write_after(writer, "", node->Slice.lower, BINDS_TEST);
        write_text(writer, ":");
        write_after(writer, "", node->Slice.upper, BINDS_TEST);
        write_after(writer, ":", node->Slice.step, BINDS_TEST);
        break;
    default:
        UNREACHABLE();
    }
}

static void write_expression(Writer *writer, const Node *node, Binding demanded)
{
    Binding own = binding_of(node);

    stack_check(writer->vm);
    write_text(writer, own < demanded ? "(" : "");
    write_bare(writer, node, own);
    write_text(writer, own < demanded ? ")" : "");
}

Str *expression_unparse(Vm *vm, const Node *expression)
{
    return unparse_with_binding(vm, expression, BINDS_TEST);
}
