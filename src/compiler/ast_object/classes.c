/* ast.AST, and the classes under it, which are made from the table in ast.h when they are first needed. */
#include "compiler/ast_object/internal.h"
#include "object/builder.h"
#include "object/typing.h"

#define SORT_INFO(name, span) {#name, SPAN_##span},
const SortInfo sort_info[SORT_COUNT] = {AST_SORTS(SORT_INFO)};

const char *const span_attributes[SPAN_ATTRIBUTE_COUNT] = {"lineno", "col_offset", "end_lineno", "end_col_offset"};

#define CHOICE_NAME(name) #name,
static const char *const choice_names[SORT_COUNT][MAX_CHOICES + 1] = {
    [SORT_expr_context] = {AST_CONTEXTS(CHOICE_NAME)},     [SORT_boolop] = {AST_BOOLEAN_OPERATORS(CHOICE_NAME)},
    [SORT_operator] = {AST_BINARY_OPERATORS(CHOICE_NAME)}, [SORT_unaryop] = {AST_UNARY_OPERATORS(CHOICE_NAME)},
    [SORT_cmpop] = {AST_COMPARISONS(CHOICE_NAME)},
};

/* The table is in the heap, where it grows old, because every collection and every survey reads all of a VM_STATE. */
typedef struct ClassTable {
    Object object;
    AstClasses classes; /* never changes */
} ClassTable;

static void class_table_trace(Tracer *tracer, Object *object)
{
    trace_values(tracer, (const Value *)&((ClassTable *)object)->classes, sizeof(AstClasses) / sizeof(Value));
}

static const TypeSpec class_table_spec = {
    .name = "ast classes",
    .size = sizeof(ClassTable),
    .flags = TYPE_INTERNAL,
    .trace = class_table_trace,
};

typedef struct ClassState {
    ClassTable *table; /* NULL until the first use */
} ClassState;

VM_STATE(ClassState, class_state)

bool is_product(NodeKind kind)
{
    return strcmp(node_info[kind].name, sort_info[node_info[kind].sort].name) == 0;
}

/* ---- The base class ---- */

static Tuple *class_names(Vm *vm, Value self, Str *attribute)
{
    return tuple_from_iterable(vm, get_attr(vm, to_value(type_of(vm, self)), attribute));
}

static ptrdiff_t find_name(Vm *vm, const Tuple *names, Value name)
{
    for (size_t i = 0; i < names->len; i++) {
        if (values_equal(vm, names->items[i], name))
            return (ptrdiff_t)i;
    }
    return -1;
}

static void set_keyword_field(Vm *vm, Value self, const Tuple *fields, size_t positional_count, Value name, Value value)
{
    ptrdiff_t index = find_name(vm, fields, name);

    if (index >= 0 && (size_t)index < positional_count)
        raise_error(vm, EXC_TypeError, "%T got multiple values for argument '%S'", self, name);
    if (index < 0 && find_name(vm, class_names(vm, self, NAME("_attributes")), name) < 0)
        warn(vm, EXC_DeprecationWarning, 1,
             "%T.__init__ got an unexpected keyword argument '%S'. Support for arbitrary keyword arguments is "
             "deprecated "
             "and will be removed in Python 3.15.",
             self, name);
    set_attr(vm, self, attribute_name(vm, name), value);
}

/* An optional field needs nothing: the class has None for it. */
static void set_omitted_field(Vm *vm, Value self, Value field_types, Value name)
{
    const AstClasses *classes = ast_classes(vm);
    Value type = get_item_optional(vm, field_types, name);

    if (!type)
        warn(vm, EXC_DeprecationWarning, 1,
             "Field '%S' is missing from %T._field_types. This will become an error in Python 3.15.", name, self);
    else if (has_spec(vm, type, &generic_alias_spec))
        set_attr(vm, self, attribute_name(vm, name), to_value(list_new(vm, 0)));
    else if (type == to_value(classes->of_sort[SORT_expr_context]))
        set_attr(vm, self, attribute_name(vm, name), classes->choices[SORT_expr_context][AST_Load]);
    else if (!union_type_members(vm, type))
        warn(vm, EXC_DeprecationWarning, 1,
             "%T.__init__ missing 1 required positional argument: '%S'. This will become an error in Python 3.15.",
             self, name);
}

static Value node_init(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;
    const Tuple *keywords = args->keywords ? args->keywords : vm->roots.empty_tuple;
    const Tuple *fields = class_names(vm, self, NAME("_fields"));

    if (args->count > fields->len)
        raise_error(vm, EXC_TypeError, "%U constructor takes %s%zu positional argument%s", type_of(vm, self)->name,
                    fields->len ? "at most " : "", fields->len, fields->len == 1 ? "" : "s");
    for (size_t i = 0; i < args->count; i++)
        set_attr(vm, self, attribute_name(vm, fields->items[i]), args->values[i]);
    for (size_t i = 0; i < keywords->len; i++)
        set_keyword_field(vm, self, fields, args->count, keywords->items[i], args->values[args->count + i]);

    Value field_types = get_attr_optional(vm, to_value(type_of(vm, self)), NAME("_field_types"));
    for (size_t i = args->count; field_types && i < fields->len; i++) {
        if (find_name(vm, keywords, fields->items[i]) < 0)
            set_omitted_field(vm, self, field_types, fields->items[i]);
    }
    return NONE;
}

/* The constructor is given None for the leading fields, so that it doesn't warn of them; the state replaces those. */
static Value node_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value state = get_attr(vm, self, NAME("__dict__"));
    const Tuple *fields = class_names(vm, self, NAME("_fields"));
    List *placeholders = list_new(vm, fields->len);

    while (placeholders->len < fields->len && value_contains(vm, state, fields->items[placeholders->len]))
        list_append(vm, placeholders, NONE);
    return TUPLE(vm, to_value(type_of(vm, self)), to_value(tuple_from_iterable(vm, to_value(placeholders))), state);
}

static void describe_fields(Vm *vm, Dict *namespace, Tuple *names)
{
    dict_set_str(vm, namespace, NAME("_fields"), to_value(names));
    dict_set_str(vm, namespace, NAME("__match_args__"), to_value(names));
    dict_set_str(vm, namespace, NAME("__module__"), to_value(NAME("ast")));
}

static void populate_base(Vm *vm, Type *type, Dict *dict)
{
    describe_fields(vm, dict, vm->roots.empty_tuple);
    dict_set_str(vm, dict, NAME("_attributes"), to_value(vm->roots.empty_tuple));
}

static const TypeSpec node_spec = {
    .name = "ast.AST",
    .size = sizeof(Object),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT,
    .init = {"AST(*args, **)", node_init},
    .methods = (const Method[]){{"__reduce__()", node_reduce, "Say how to pickle the node."}, {0}},
    .populate = populate_base,
};

bool is_ast_object(Vm *vm, Value value)
{
    return has_spec(vm, value, &node_spec);
}

/* ---- The rest ---- */

static bool is_optional(const FieldInfo *field)
{
    return field->storage == STORED_MAYBE_NODE || field->storage == STORED_MAYBE_NAME ||
           field->storage == STORED_MAYBE_INT;
}

static bool is_repeated(const FieldInfo *field)
{
    return field->storage == STORED_NODES || field->storage == STORED_NAMES || field->storage == STORED_CHOICES;
}

/* A class's docstring is its line of the grammar: "Return(expr? value)". */
static void write_rule(Vm *vm, Builder *text, const NodeInfo *info)
{
    builder_add_text(vm, text, info->name);
    for (int i = 0; i < info->field_count; i++) {
        const FieldInfo *field = &info->fields[i];

        builder_add_format(vm, text, "%s%s%s %s", i ? ", " : "(", sort_info[field->sort].name,
                           is_optional(field)   ? "?"
                           : is_repeated(field) ? "*"
                                                : "",
                           field->name);
    }
    builder_add_text(vm, text, info->field_count ? ")" : "");
}

static Dict *node_namespace(Vm *vm, const NodeInfo *info)
{
    Dict *namespace = dict_new(vm);
    Tuple *names = tuple_new(vm, info->field_count);
    Builder doc;

    for (int i = 0; i < info->field_count; i++) {
        tuple_set(vm, names, i, to_value(static_name(vm, info->fields[i].name)));
        if (is_optional(&info->fields[i]))
            dict_set(vm, namespace, names->items[i], NONE);
    }
    describe_fields(vm, namespace, names);
    builder_start(&doc);
    write_rule(vm, &doc, info);
    dict_set_str(vm, namespace, NAME("__doc__"), to_value(builder_to_str(vm, &doc)));
    return namespace;
}

static Dict *sort_namespace(Vm *vm, AstSort sort)
{
    const char *name = sort_info[sort].name;
    Dict *namespace = dict_new(vm);
    Builder doc;
    size_t count = 0;

    builder_start(&doc);
    builder_add_format(vm, &doc, "%s = ", name);
    for (size_t i = 0; choice_names[sort][i]; i++)
        builder_add_format(vm, &doc, i ? " | %s" : "%s", choice_names[sort][i]);
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (node_info[kind].sort != sort)
            continue;
        if (is_product(kind))
            return node_namespace(vm, &node_info[kind]);
        if (count++ > 0) {
            builder_add_byte(vm, &doc, '\n');
            for (size_t i = 0; i < strlen(name); i++)
                builder_add_byte(vm, &doc, ' ');
            builder_add_text(vm, &doc, " | ");
        }
        write_rule(vm, &doc, &node_info[kind]);
    }
    describe_fields(vm, namespace, vm->roots.empty_tuple);
    dict_set_str(vm, namespace, NAME("__doc__"), to_value(builder_to_str(vm, &doc)));
    return namespace;
}

static Type *class_new(Vm *vm, const char *name, Type *base, Dict *namespace)
{
    return type_new_class(vm, name, as_tuple(TUPLE(vm, to_value(base))), namespace);
}

static Type *sort_class_new(Vm *vm, AstSort sort)
{
    SpanExposure span = sort_info[sort].span;
    Dict *namespace = sort_namespace(vm, sort);
    Tuple *attributes = tuple_new(vm, span == SPAN_HIDDEN ? 0 : SPAN_ATTRIBUTE_COUNT);

    for (size_t i = 0; i < attributes->len; i++) {
        tuple_set(vm, attributes, i, to_value(static_name(vm, span_attributes[i])));
        if (span == SPAN_START && i >= SPAN_ATTRIBUTE_COUNT / 2)
            dict_set(vm, namespace, attributes->items[i], NONE);
    }
    dict_set_str(vm, namespace, NAME("_attributes"), to_value(attributes));
    return class_new(vm, sort_info[sort].name, type_from_spec(vm, &node_spec), namespace);
}

static void annotate(Vm *vm, const AstClasses *classes, Type *class, const NodeInfo *info)
{
    Dict *types = dict_new(vm);

    for (int i = 0; i < info->field_count; i++) {
        const FieldInfo *field = &info->fields[i];
        Value type = to_value(classes->of_sort[field->sort]);

        if (is_optional(field))
            type = union_type_or(vm, type, NONE);
        else if (is_repeated(field))
            type = generic_alias_new(vm, to_value(CORE_TYPE(vm, LIST)), type);
        dict_set_str(vm, types, static_name(vm, field->name), type);
    }
    set_attr(vm, to_value(class), NAME("_field_types"), to_value(types));
    set_attr(vm, to_value(class), NAME("__annotations__"), to_value(types));
}

static Type *node_class_new(Vm *vm, const AstClasses *classes, const NodeInfo *info, bool shares_class)
{
    Type *sort = classes->of_sort[info->sort];
    Type *class = shares_class ? sort : class_new(vm, info->name, sort, node_namespace(vm, info));

    annotate(vm, classes, class, info);
    return class;
}

static ClassTable *class_table_new(Vm *vm)
{
    AstClasses *classes = heap_scratch(vm, sizeof *classes);

    classes->of_sort[SORT_identifier] = classes->of_sort[SORT_string] = CORE_TYPE(vm, STR);
    classes->of_sort[SORT_constant] = CORE_TYPE(vm, OBJECT);
    classes->of_sort[SORT_int] = CORE_TYPE(vm, INT);
    for (AstSort sort = 0; sort < SORT_identifier; sort++) {
        classes->of_sort[sort] = sort_class_new(vm, sort);
        for (size_t i = 0; choice_names[sort][i]; i++) {
            NodeInfo info = {choice_names[sort][i], sort};
            classes->choices[sort][i] = to_value(object_new(vm, node_class_new(vm, classes, &info, false)));
        }
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++)
        classes->of_node[kind] = node_class_new(vm, classes, &node_info[kind], is_product(kind));

    ClassTable *table = NEW(vm, class_table_spec);
    table->classes = *classes;
    return table;
}

const AstClasses *ast_classes(Vm *vm)
{
    ClassState *state = class_state(vm);

    if (!state->table)
        state->table = class_table_new(vm);
    return &state->table->classes;
}

void ast_add_classes(Vm *vm, Module *module)
{
    const AstClasses *classes = ast_classes(vm);

    module_add(vm, module, "AST", to_value(type_from_spec(vm, &node_spec)));
    for (AstSort sort = 0; sort < SORT_identifier; sort++) {
        module_add(vm, module, sort_info[sort].name, to_value(classes->of_sort[sort]));
        for (size_t i = 0; choice_names[sort][i]; i++)
            module_add(vm, module, choice_names[sort][i], to_value(type_of(vm, classes->choices[sort][i])));
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++)
        module_add(vm, module, node_info[kind].name, to_value(classes->of_node[kind]));
}
