/* The syntax tree: Python 3.13's, node for node and field for field as the `ast` module shows it.
 *
 * AST_NODES is the only description of it. The structs below expand that table, and so do the `_ast` classes and the
 * conversions to and from their instances. Each field takes one word, so field i of any node is node->fields[i].
 * A tree lives in scratch memory: it needs no write barrier and lasts as long as something points into it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "compiler/source.h"
#include "heap/value.h"

/* clang-format off */

/* Each field is F(storage, sort, name). The sort is its type in the grammar; the storage says how it is kept:
 *   NODE, MAYBE_NODE   Node *; only the second may be NULL      NODES     NodeList *
 *   NAME, MAYBE_NAME   Str *, interned if an identifier         NAMES     NameList *
 *   CHOICE             the enum for its sort                    CHOICES   ChoiceList *
 *   INT, MAYBE_INT     int; an absent one is 0                  CONSTANT  Value
 * A list is never NULL. Only Dict.keys (for **) and arguments.kw_defaults have NULL items. */
#define AST_NODES(N, F)                                                                                                \
    N(mod, Module,             F(NODES, stmt, body) F(NODES, type_ignore, type_ignores))                               \
    N(mod, Interactive,        F(NODES, stmt, body))                                                                   \
    N(mod, Expression,         F(NODE, expr, body))                                                                    \
    N(mod, FunctionType,       F(NODES, expr, argtypes) F(NODE, expr, returns))                                        \
                                                                                                                       \
    N(stmt, FunctionDef,       AST_FUNCTION_FIELDS(F))                                                                 \
    N(stmt, AsyncFunctionDef,  AST_FUNCTION_FIELDS(F))                                                                 \
    N(stmt, ClassDef,          F(NAME, identifier, name) F(NODES, expr, bases) F(NODES, keyword, keywords)             \
                               F(NODES, stmt, body) F(NODES, expr, decorator_list) F(NODES, type_param, type_params))  \
    N(stmt, Return,            F(MAYBE_NODE, expr, value))                                                             \
    N(stmt, Delete,            F(NODES, expr, targets))                                                                \
    N(stmt, Assign,            F(NODES, expr, targets) F(NODE, expr, value) F(MAYBE_NAME, string, type_comment))       \
    N(stmt, TypeAlias,         F(NODE, expr, name) F(NODES, type_param, type_params) F(NODE, expr, value))             \
    N(stmt, AugAssign,         F(NODE, expr, target) F(CHOICE, operator, op) F(NODE, expr, value))                     \
    N(stmt, AnnAssign,         F(NODE, expr, target) F(NODE, expr, annotation) F(MAYBE_NODE, expr, value)              \
                               F(INT, int, simple))                                                                    \
    N(stmt, For,               AST_FOR_FIELDS(F))                                                                      \
    N(stmt, AsyncFor,          AST_FOR_FIELDS(F))                                                                      \
    N(stmt, While,             F(NODE, expr, test) F(NODES, stmt, body) F(NODES, stmt, orelse))                        \
    N(stmt, If,                F(NODE, expr, test) F(NODES, stmt, body) F(NODES, stmt, orelse))                        \
    N(stmt, With,              AST_WITH_FIELDS(F))                                                                     \
    N(stmt, AsyncWith,         AST_WITH_FIELDS(F))                                                                     \
    N(stmt, Match,             F(NODE, expr, subject) F(NODES, match_case, cases))                                     \
    N(stmt, Raise,             F(MAYBE_NODE, expr, exc) F(MAYBE_NODE, expr, cause))                                    \
    N(stmt, Try,               AST_TRY_FIELDS(F))                                                                      \
    N(stmt, TryStar,           AST_TRY_FIELDS(F))                                                                      \
    N(stmt, Assert,            F(NODE, expr, test) F(MAYBE_NODE, expr, msg))                                           \
    N(stmt, Import,            F(NODES, alias, names))                                                                 \
    N(stmt, ImportFrom,        F(MAYBE_NAME, identifier, module) F(NODES, alias, names) F(MAYBE_INT, int, level))      \
    N(stmt, Global,            F(NAMES, identifier, names))                                                            \
    N(stmt, Nonlocal,          F(NAMES, identifier, names))                                                            \
    N(stmt, Expr,              F(NODE, expr, value))                                                                   \
    N(stmt, Pass,              )                                                                                       \
    N(stmt, Break,             )                                                                                       \
    N(stmt, Continue,          )                                                                                       \
                                                                                                                       \
    N(expr, BoolOp,            F(CHOICE, boolop, op) F(NODES, expr, values))                                           \
    N(expr, NamedExpr,         F(NODE, expr, target) F(NODE, expr, value))                                             \
    N(expr, BinOp,             F(NODE, expr, left) F(CHOICE, operator, op) F(NODE, expr, right))                       \
    N(expr, UnaryOp,           F(CHOICE, unaryop, op) F(NODE, expr, operand))                                          \
    N(expr, Lambda,            F(NODE, arguments, args) F(NODE, expr, body))                                           \
    N(expr, IfExp,             F(NODE, expr, test) F(NODE, expr, body) F(NODE, expr, orelse))                          \
    N(expr, Dict,              F(NODES, expr, keys) F(NODES, expr, values))                                            \
    N(expr, Set,               F(NODES, expr, elts))                                                                   \
    N(expr, ListComp,          F(NODE, expr, elt) F(NODES, comprehension, generators))                                 \
    N(expr, SetComp,           F(NODE, expr, elt) F(NODES, comprehension, generators))                                 \
    N(expr, DictComp,          F(NODE, expr, key) F(NODE, expr, value) F(NODES, comprehension, generators))            \
    N(expr, GeneratorExp,      F(NODE, expr, elt) F(NODES, comprehension, generators))                                 \
    N(expr, Await,             F(NODE, expr, value))                                                                   \
    N(expr, Yield,             F(MAYBE_NODE, expr, value))                                                             \
    N(expr, YieldFrom,         F(NODE, expr, value))                                                                   \
    N(expr, Compare,           F(NODE, expr, left) F(CHOICES, cmpop, ops) F(NODES, expr, comparators))                 \
    N(expr, Call,              F(NODE, expr, func) F(NODES, expr, args) F(NODES, keyword, keywords))                   \
    N(expr, FormattedValue,    F(NODE, expr, value) F(INT, int, conversion) /* -1, 's', 'r' or 'a' */                  \
                               F(MAYBE_NODE, expr, format_spec))                                                       \
    N(expr, JoinedStr,         F(NODES, expr, values))                                                                 \
    N(expr, Constant,          F(CONSTANT, constant, value) F(MAYBE_NAME, string, kind))                               \
    N(expr, Attribute,         F(NODE, expr, value) F(NAME, identifier, attr) F(CHOICE, expr_context, ctx))            \
    N(expr, Subscript,         F(NODE, expr, value) F(NODE, expr, slice) F(CHOICE, expr_context, ctx))                 \
    N(expr, Starred,           F(NODE, expr, value) F(CHOICE, expr_context, ctx))                                      \
    N(expr, Name,              F(NAME, identifier, id) F(CHOICE, expr_context, ctx))                                   \
    N(expr, List,              F(NODES, expr, elts) F(CHOICE, expr_context, ctx))                                      \
    N(expr, Tuple,             F(NODES, expr, elts) F(CHOICE, expr_context, ctx))                                      \
    N(expr, Slice,             F(MAYBE_NODE, expr, lower) F(MAYBE_NODE, expr, upper) F(MAYBE_NODE, expr, step))        \
                                                                                                                       \
    N(comprehension, comprehension,                                                                                    \
                               F(NODE, expr, target) F(NODE, expr, iter) F(NODES, expr, ifs) F(INT, int, is_async))    \
    N(excepthandler, ExceptHandler,                                                                                    \
                               F(MAYBE_NODE, expr, type) F(MAYBE_NAME, identifier, name) F(NODES, stmt, body))         \
    N(arguments, arguments,    F(NODES, arg, posonlyargs) F(NODES, arg, args) F(MAYBE_NODE, arg, vararg)               \
                               F(NODES, arg, kwonlyargs) F(NODES, expr, kw_defaults) F(MAYBE_NODE, arg, kwarg)         \
                               F(NODES, expr, defaults))                                                               \
    N(arg, arg,                F(NAME, identifier, arg) F(MAYBE_NODE, expr, annotation)                                \
                               F(MAYBE_NAME, string, type_comment))                                                    \
    N(keyword, keyword,        F(MAYBE_NAME, identifier, arg) F(NODE, expr, value))                                    \
    N(alias, alias,            F(NAME, identifier, name) F(MAYBE_NAME, identifier, asname))                            \
    N(withitem, withitem,      F(NODE, expr, context_expr) F(MAYBE_NODE, expr, optional_vars))                         \
    N(match_case, match_case,  F(NODE, pattern, pattern) F(MAYBE_NODE, expr, guard) F(NODES, stmt, body))              \
                                                                                                                       \
    N(pattern, MatchValue,     F(NODE, expr, value))                                                                   \
    N(pattern, MatchSingleton, F(CONSTANT, constant, value))                                                           \
    N(pattern, MatchSequence,  F(NODES, pattern, patterns))                                                            \
    N(pattern, MatchMapping,   F(NODES, expr, keys) F(NODES, pattern, patterns) F(MAYBE_NAME, identifier, rest))       \
    N(pattern, MatchClass,     F(NODE, expr, cls) F(NODES, pattern, patterns) F(NAMES, identifier, kwd_attrs)          \
                               F(NODES, pattern, kwd_patterns))                                                        \
    N(pattern, MatchStar,      F(MAYBE_NAME, identifier, name))                                                        \
    N(pattern, MatchAs,        F(MAYBE_NODE, pattern, pattern) F(MAYBE_NAME, identifier, name))                        \
    N(pattern, MatchOr,        F(NODES, pattern, patterns))                                                            \
                                                                                                                       \
    N(type_ignore, TypeIgnore, F(INT, int, lineno) F(NAME, string, tag))                                               \
                                                                                                                       \
    N(type_param, TypeVar,     F(NAME, identifier, name) F(MAYBE_NODE, expr, bound)                                    \
                               F(MAYBE_NODE, expr, default_value))                                                     \
    N(type_param, ParamSpec,   F(NAME, identifier, name) F(MAYBE_NODE, expr, default_value))                           \
    N(type_param, TypeVarTuple, F(NAME, identifier, name) F(MAYBE_NODE, expr, default_value))

/* What Python 2.7 has besides. The `ast` module never shows these. */
#define AST_PYTHON2_NODES(N, F)                                                                                        \
    N(stmt, Print,             F(MAYBE_NODE, expr, dest) F(NODES, expr, values) F(INT, int, ends_line))                \
    N(stmt, Exec,              F(NODES, expr, operands))                                                               \
    N(stmt, RaiseParts,        F(NODES, expr, operands))                                                               \
    N(expr, Repr,              F(NODE, expr, value))                                                                   \
    N(excepthandler, Catch,    F(MAYBE_NODE, expr, type) F(MAYBE_NODE, expr, target) F(NODES, stmt, body))

/* Nodes with the same fields may be read through each other's member: node->FunctionDef serves AsyncFunctionDef. */
#define AST_FUNCTION_FIELDS(F)                                                                                         \
    F(NAME, identifier, name) F(NODE, arguments, args) F(NODES, stmt, body) F(NODES, expr, decorator_list)             \
    F(MAYBE_NODE, expr, returns) F(MAYBE_NAME, string, type_comment) F(NODES, type_param, type_params)
#define AST_FOR_FIELDS(F)                                                                                              \
    F(NODE, expr, target) F(NODE, expr, iter) F(NODES, stmt, body) F(NODES, stmt, orelse)                              \
    F(MAYBE_NAME, string, type_comment)
#define AST_WITH_FIELDS(F) F(NODES, withitem, items) F(NODES, stmt, body) F(MAYBE_NAME, string, type_comment)
#define AST_TRY_FIELDS(F)                                                                                              \
    F(NODES, stmt, body) F(NODES, excepthandler, handlers) F(NODES, stmt, orelse) F(NODES, stmt, finalbody)

/* The sorts whose members have no fields are enums. */
#define AST_CONTEXTS(C)          C(Load) C(Store) C(Del)
#define AST_BOOLEAN_OPERATORS(C) C(And) C(Or)
#define AST_BINARY_OPERATORS(C)  C(Add) C(Sub) C(Mult) C(MatMult) C(Div) C(Mod) C(Pow) C(LShift) C(RShift)             \
                                 C(BitOr) C(BitXor) C(BitAnd) C(FloorDiv)
#define AST_UNARY_OPERATORS(C)   C(Invert) C(Not) C(UAdd) C(USub)
#define AST_COMPARISONS(C)       C(Eq) C(NotEq) C(Lt) C(LtE) C(Gt) C(GtE) C(Is) C(IsNot) C(In) C(NotIn)

/* Every sort, and how Python code sees its nodes' spans: not at all, with the end optional, or whole. */
#define AST_SORTS(S)                                                                                                   \
    S(mod, HIDDEN) S(stmt, START) S(expr, START) S(expr_context, HIDDEN) S(boolop, HIDDEN) S(operator, HIDDEN)         \
    S(unaryop, HIDDEN) S(cmpop, HIDDEN) S(comprehension, HIDDEN) S(excepthandler, START) S(arguments, HIDDEN)          \
    S(arg, START) S(keyword, START) S(alias, START) S(withitem, HIDDEN) S(match_case, HIDDEN) S(pattern, WHOLE)        \
    S(type_ignore, HIDDEN) S(type_param, WHOLE) S(identifier, HIDDEN) S(string, HIDDEN) S(constant, HIDDEN)            \
    S(int, HIDDEN)

#define AST_ENUMERATOR(name) AST_##name,
#define AST_NODE_ENUMERATOR(sort, name, fields) AST_##name,
#define AST_SORT_ENUMERATOR(name, span) SORT_##name,

typedef enum { AST_CONTEXTS(AST_ENUMERATOR) } AstContext;
typedef enum { AST_BOOLEAN_OPERATORS(AST_ENUMERATOR) } AstBooleanOperator;
typedef enum { AST_BINARY_OPERATORS(AST_ENUMERATOR) } AstBinaryOperator;
typedef enum { AST_UNARY_OPERATORS(AST_ENUMERATOR) } AstUnaryOperator;
typedef enum { AST_COMPARISONS(AST_ENUMERATOR) } AstComparison;
typedef enum {
    AST_NODES(AST_NODE_ENUMERATOR, ) NODE_KIND_COUNT, AST_PYTHON2_NODES(AST_NODE_ENUMERATOR, ) NODE_KIND_LIMIT
} NodeKind;
typedef enum { AST_SORTS(AST_SORT_ENUMERATOR) SORT_COUNT } AstSort;

typedef struct Node Node;
typedef struct { size_t len; Node *items[]; } NodeList;
typedef struct { size_t len; Str *items[]; } NameList;
typedef struct { size_t len; int items[]; } ChoiceList;

#define AST_STORAGE_NODE(sort)       Node *
#define AST_STORAGE_MAYBE_NODE(sort) Node *
#define AST_STORAGE_NODES(sort)      NodeList *
#define AST_STORAGE_NAME(sort)       Str *
#define AST_STORAGE_MAYBE_NAME(sort) Str *
#define AST_STORAGE_NAMES(sort)      NameList *
#define AST_STORAGE_CHOICE(sort)     AST_ENUM_##sort
#define AST_STORAGE_CHOICES(sort)    ChoiceList *
#define AST_STORAGE_INT(sort)        int
#define AST_STORAGE_MAYBE_INT(sort)  int
#define AST_STORAGE_CONSTANT(sort)   Value
#define AST_ENUM_expr_context        AstContext
#define AST_ENUM_boolop              AstBooleanOperator
#define AST_ENUM_operator            AstBinaryOperator
#define AST_ENUM_unaryop             AstUnaryOperator

#define AST_MEMBER(storage, sort, name) _Alignas(void *) AST_STORAGE_##storage(sort) name;
#define AST_STRUCT(sort, name, fields) struct { fields } name;

/* clang-format on */

typedef union {
    Node *node;
    NodeList *nodes;
    Str *name;
    NameList *names;
    ChoiceList *choices;
    int number; /* an INT or a CHOICE */
    Value constant;
} NodeField;

enum { NODE_MAX_FIELDS = 7 };

/* Read a node as node->BinOp.left. It is only as large as its kind needs, so never copy one by value. */
struct Node {
    NodeKind kind;
    SourceSpan span;
    bool parenthesized; /* The parser's own note: the source has parentheses just outside span. */
    union {
        AST_NODES(AST_STRUCT, AST_MEMBER)
        AST_PYTHON2_NODES(AST_STRUCT, AST_MEMBER)
        NodeField fields[NODE_MAX_FIELDS];
    };
};

typedef enum {
    STORED_NODE,
    STORED_MAYBE_NODE,
    STORED_NODES,
    STORED_NAME,
    STORED_MAYBE_NAME,
    STORED_NAMES,
    STORED_CHOICE,
    STORED_CHOICES,
    STORED_INT,
    STORED_MAYBE_INT,
    STORED_CONSTANT,
} FieldStorage;

typedef struct {
    const char *name;
    FieldStorage storage;
    AstSort sort;
} FieldInfo;

typedef struct {
    const char *name;
    AstSort sort;
    int field_count;
    FieldInfo fields[NODE_MAX_FIELDS];
} NodeInfo;

extern const NodeInfo node_info[NODE_KIND_LIMIT];

/* Hands out zeroed pieces of scratch memory. Start one as (Arena){.vm = vm}; it needs no clean-up. */
typedef struct {
    Vm *vm;
    char *next, *end;
    size_t block_size;
} Arena;

void *arena_allocate(Arena *arena, size_t size);

/* A node whose lists are empty and whose other fields are zero. */
Node *node_new(Arena *arena, NodeKind kind, SourceSpan span);

/* A list of len NULL items. */
NodeList *node_list_new(Arena *arena, size_t len);

/* What error messages call an expression: "function call", "literal", "tuple"... */
const char *expression_description(const Node *expression);

/* Source text for an expression, as `from __future__ import annotations` records it. */
Str *expression_unparse(Vm *vm, const Node *expression);
