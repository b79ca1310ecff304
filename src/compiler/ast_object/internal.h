/* The classes of the `ast` module, as the conversions to and from their instances need them. */
#pragma once

#include "compiler/ast_object.h"
#include "object/object.h"

typedef enum { SPAN_HIDDEN, SPAN_START, SPAN_WHOLE } SpanExposure;

enum { MAX_CHOICES = 13, SPAN_ATTRIBUTE_COUNT = 4 };

typedef struct {
    const char *name;
    SpanExposure span;
} SortInfo;

extern const SortInfo sort_info[SORT_COUNT];

/* In the order of SourceSpan's fields. */
extern const char *const span_attributes[SPAN_ATTRIBUTE_COUNT];

typedef struct {
    Type *of_sort[SORT_COUNT];
    Type *of_node[NODE_KIND_COUNT];
    Value choices[SORT_COUNT][MAX_CHOICES + 1]; /* the one instance of each, ending with EMPTY */
} AstClasses;

const AstClasses *ast_classes(Vm *vm);

/* Whether a kind of node is the only one of its sort, and so shares its name and its class. */
bool is_product(NodeKind kind);

void ast_validate(Vm *vm, const Node *tree);
