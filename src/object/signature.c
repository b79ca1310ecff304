/* Parses the signature in a native function's row. Rows are part of the program, so a fault in one is a SystemError. */
#include "object/signature.h"

#include "object/builder.h"
#include "object/bytes.h"
#include "object/object.h"

typedef struct {
    const char *start;
    size_t size;
} Piece;

/* One item between commas, as written. */
typedef struct {
    int stars;
    Piece name, annotation, initial;
} Item;

static bool piece_is(Piece piece, const char *text)
{
    return piece.size == strlen(text) && memcmp(piece.start, text, piece.size) == 0;
}

/* The text up to the first of `stops` that is outside quotes and brackets, trimmed. */
static Piece scan_piece(const char **cursor, const char *stops)
{
    const char *start = *cursor + strspn(*cursor, " "), *end = start;
    char closer = 0;

    for (; *end && (closer || !strchr(stops, *end)); end++) {
        if (*end == '\\')
            end++;
        else if (closer)
            closer = *end == closer ? 0 : closer;
        else if (*end == '\'' || *end == '"' || *end == '(')
            closer = *end == '(' ? ')' : *end;
    }
    *cursor = end;
    while (end > start && end[-1] == ' ')
        end--;
    return (Piece){start, (size_t)(end - start)};
}

/* Start with the cursor on the opening parenthesis. */
static bool next_item(const char **cursor, Item *item)
{
    if (**cursor != '(' && **cursor != ',')
        return false;
    *cursor += 1 + strspn(*cursor + 1, " ");
    *item = (Item){.stars = (int)strspn(*cursor, "*")};
    *cursor += item->stars;
    item->name = scan_piece(cursor, ":=,)");
    if (**cursor == ':') {
        ++*cursor;
        item->annotation = scan_piece(cursor, "=,)");
    }
    if (**cursor == '=') {
        ++*cursor;
        item->initial = scan_piece(cursor, ",)");
    }
    return item->stars || item->name.size;
}

static const char *parameter_list(const Method *method)
{
    return strchr(method->signature, '(');
}

bool method_has_decorator(const Method *method, const char *decorator)
{
    return strncmp(method->signature, decorator, strlen(decorator)) == 0;
}

Str *method_name(Vm *vm, const Method *method)
{
    const char *start = method->signature[0] == '@' ? strchr(method->signature, ' ') + 1 : method->signature;
    return str_intern_utf8(vm, start, (size_t)(parameter_list(method) - start));
}

static NORETURN void raise_bad_row(Vm *vm, const Method *method)
{
    raise_error(vm, EXC_SystemError, "malformed native signature: %s", method->signature);
}

/* ---- Annotations and defaults ---- */

static bool parse_annotation(Parameter *parameter, Piece annotation)
{
    static const struct {
        char name[9];
        uint8_t conversion, kind;
    } known[] = {
        {"index", CONVERT_INDEX},
        {"bound", CONVERT_BOUND},
        {"int", CONVERT_INT},
        {"bool", CONVERT_BOOL},
        {"float", CONVERT_FLOAT},
        {"text", CONVERT_TEXT, KIND_STR},
        {"buffer", CONVERT_BUFFER},
        {"writable", CONVERT_WRITABLE},
        {"str", CONVERT_KIND, KIND_STR},
        {"bytes", CONVERT_KIND, KIND_BYTES},
        {"tuple", CONVERT_KIND, KIND_TUPLE},
        {"list", CONVERT_KIND, KIND_LIST},
        {"dict", CONVERT_KIND, KIND_DICT},
        {"type", CONVERT_KIND, KIND_TYPE},
        {"code", CONVERT_KIND, KIND_CODE},
    };
    Piece name = {annotation.start, strcspn(annotation.start, " |=,)")};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (piece_is(name, known[i].name)) {
            parameter->conversion = known[i].conversion;
            parameter->kind = known[i].kind;
            parameter->accepts_none = name.size < annotation.size || known[i].conversion == CONVERT_BOUND;
            return true;
        }
    }
    return false;
}

static Value parse_quoted(Vm *vm, Piece literal)
{
    static const char escapes[] = "n\nr\rt\t0";
    bool is_bytes = literal.start[0] == 'b';
    Builder text;

    builder_start(&text);
    for (size_t i = 1 + is_bytes; i + 1 < literal.size; i++) {
        int byte = literal.start[i];
        if (byte == '\\' && literal.start[++i] == 'x') {
            byte = (int)as_small_int(int_parse(vm, literal.start + i + 1, 2, 16));
            i += 2;
        } else if (byte == '\\') {
            const char *escape = strchr(escapes, literal.start[i]);
            byte = escape ? escape[1] : literal.start[i];
        }
        builder_add_byte(vm, &text, byte);
    }
    return is_bytes ? to_value(builder_to_bytes(vm, &text)) : to_value(str_intern_utf8(vm, text.data, text.size));
}

/* EMPTY if it is not a literal. */
static Value parse_literal(Vm *vm, Piece literal)
{
    char last = literal.start[literal.size - 1];

    if (piece_is(literal, "None"))
        return NONE;
    if (piece_is(literal, "True") || piece_is(literal, "False"))
        return bool_value(literal.start[0] == 'T');
    if (piece_is(literal, "()"))
        return to_value(vm->roots.empty_tuple);
    if (piece_is(literal, "MAX"))
        return int_from_int64(vm, PTRDIFF_MAX);
    if (last == '\'' || last == '"')
        return parse_quoted(vm, literal);

    Value number = int_parse(vm, literal.start, literal.size, 0);
    return number ? number : float_parse(vm, literal.start, literal.size);
}

static Arg convert_default(Vm *vm, Parameter *parameter)
{
    Value constant = parameter->constant;

    if (constant == NONE && parameter->conversion != CONVERT_NOTHING)
        return (Arg){0};
    switch (parameter->conversion) {
    case CONVERT_INDEX:
    case CONVERT_BOUND:
    case CONVERT_INT:
        return (Arg){.index = to_ptrdiff(vm, constant)};
    case CONVERT_BOOL:
        return (Arg){.flag = value_truth(vm, constant)};
    case CONVERT_FLOAT:
        return (Arg){.real = to_double(vm, constant)};
    case CONVERT_TEXT:
        parameter->constant = to_value(bytes_new(vm, as_str(constant)->data, as_str(constant)->size));
        return (Arg){.text = as_bytes(parameter->constant)->data};
    case CONVERT_BUFFER:
        parameter->span = (Span){as_bytes(constant)->data, as_bytes(constant)->size};
        return (Arg){.span = &parameter->span};
    default:
        return (Arg){.value = constant};
    }
}

/* ---- Signatures ---- */

static void signature_trace(Tracer *tracer, Object *object)
{
    const Signature *signature = (const Signature *)object;

    for (size_t i = 0; i < signature->count; i++) {
        trace_pointer(tracer, signature->parameters[i].name);
        trace_value(tracer, signature->parameters[i].constant);
    }
}

static const TypeSpec signature_spec = {
    .name = "signature",
    .size = sizeof(Signature),
    .flags = TYPE_INTERNAL | TYPE_VARIABLE_SIZE,
    .traced = TRACED(Signature, name, name),
    .trace = signature_trace,
};

static Parameter *add_parameter(Vm *vm, const Method *method, Signature *signature, const Item *item)
{
    size_t index = signature->count++;
    Parameter *parameter = &signature->parameters[index];

    gc_set(vm, signature, parameters[index].name, str_intern_utf8(vm, item->name.start, item->name.size));
    if (item->annotation.size && !parse_annotation(parameter, item->annotation))
        raise_bad_row(vm, method);
    parameter->required = !item->stars && !item->initial.size;
    if (item->initial.size && !piece_is(item->initial, "?")) {
        gc_set(vm, signature, parameters[index].constant, parse_literal(vm, item->initial));
        if (!parameter->constant)
            raise_bad_row(vm, method);
        signature->defaults[index] = convert_default(vm, parameter);
        gc_touch(vm, signature);
    }
    return parameter;
}

static void add_parameters(Vm *vm, const Method *method, Signature *signature)
{
    static const Args nothing = {0};
    const char *cursor = parameter_list(method);
    bool past_star = false;

    for (Item item; next_item(&cursor, &item);) {
        if (piece_is(item.name, "/")) {
            signature->positional_only = signature->positional;
        } else if (item.stars == 2) {
            signature->has_keywords = item.name.size;
            signature->passes_keywords = !item.name.size;
            if (item.name.size)
                add_parameter(vm, method, signature, &item);
        } else if (item.stars == 1) {
            past_star = true;
            signature->has_rest = item.name.size;
            if (item.name.size) {
                add_parameter(vm, method, signature, &item);
                signature->defaults[signature->positional].rest = &nothing;
            }
        } else if (past_star) {
            signature->requires_keyword |= add_parameter(vm, method, signature, &item)->required;
        } else {
            signature->positional++;
            if (add_parameter(vm, method, signature, &item)->required)
                signature->required_positional = signature->positional;
        }
    }
    signature->keyword_only_start = signature->positional + signature->has_rest;
    signature->keyword_only_end = signature->count - signature->has_keywords;
}

static uint32_t find_direct_counts(const Signature *signature)
{
    uint32_t counts = 0;

    for (size_t n = 0; !signature->requires_keyword && n <= signature->positional; n++) {
        if (n && signature->parameters[n - 1].conversion != CONVERT_NOTHING)
            break;
        counts |= (uint32_t)(n >= signature->required_positional) << n;
    }
    return counts;
}

static NOINLINE Signature *signature_parse(Vm *vm, const Method *method)
{
    const char *cursor = parameter_list(method);
    size_t room = 0, spans = 0;

    for (Item item; next_item(&cursor, &item);)
        room++;

    Signature *signature = object_new_sized(vm, type_from_spec(vm, &signature_spec),
                                            sizeof(Signature) + room * (sizeof(Parameter) + sizeof(Arg)));
    signature->defaults = (Arg *)&signature->parameters[room];
    gc_set(vm, signature, name, method_name(vm, method));
    add_parameters(vm, method, signature);
    for (size_t i = 0; i < signature->count; i++)
        spans += signature->parameters[i].conversion >= CONVERT_BUFFER;
    if (signature->count > MAX_PARAMETERS || spans > MAX_SPANS || (signature->passes_keywords && !signature->has_rest))
        raise_bad_row(vm, method);
    signature->direct_counts = find_direct_counts(signature);
    static_add(vm, method, signature);
    return signature;
}

Signature *method_signature(Vm *vm, const Method *method)
{
    Signature *signature = static_find(vm, method);
    return LIKELY(signature) ? signature : signature_parse(vm, method);
}

/* ---- __text_signature__ ---- */

static void write_item(Vm *vm, Builder *text, const Item *item)
{
    builder_add(vm, text, "**", (size_t)item->stars);
    builder_add(vm, text, item->name.start, item->name.size);
    if (item->stars == 2 && !item->name.size)
        builder_add_text(vm, text, "kwargs");
    if (piece_is(item->initial, "?"))
        builder_add_text(vm, text, "=<unrepresentable>");
    else if (piece_is(item->initial, "MAX"))
        builder_add_text(vm, text, "=sys.maxsize");
    else if (item->initial.size)
        builder_add_format(vm, text, "=%.*s", (int)item->initial.size, item->initial.start);
}

/* A function that takes its arguments apart itself can give the real ones in its docstring: "name(a, b=1) is ...". */
static const char *shown_parameter_list(Vm *vm, const Method *method)
{
    const char *own = parameter_list(method), *doc = method->doc ?: "";
    const Str *name = method_name(vm, method);
    bool has_own = strncmp(doc, name->data, name->size) == 0 && doc[name->size] == '(';

    return own[1] == '*' && has_own && strstr(doc, ") is ") == strchr(doc, ')') ? doc + name->size : own;
}

Str *method_text_signature(Vm *vm, const Method *method, const char *receiver)
{
    const char *cursor = shown_parameter_list(vm, method);
    Builder text;

    builder_start(&text);
    builder_add_byte(vm, &text, '(');
    if (receiver)
        builder_add_format(vm, &text, strstr(cursor, ", /") ? "%s" : "%s, /", receiver);
    for (Item item; next_item(&cursor, &item);) {
        if (text.size > 1)
            builder_add_text(vm, &text, ", ");
        write_item(vm, &text, &item);
    }
    builder_add_byte(vm, &text, ')');
    return builder_to_str(vm, &text);
}
