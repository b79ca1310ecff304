/* xmlparser: feeding Expat, and its settings. */
#include "modules/expat/expat.h"

#include "heap/inspect.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"

#include <stdlib.h>

enum { DEFAULT_TEXT_CAPACITY = 8192, READ_SIZE = 2048, LARGEST_PIECE = 1 << 20 };

/* ---- Life ---- */

static void parser_release(Vm *vm, Object *object)
{
    const Parser *parser = (Parser *)object;

    for (Lineage *lineage = parser->lineage, *parent; lineage && --lineage->users == 0; lineage = parent) {
        parent = lineage->parent;
        parser->api->ParserFree(lineage->expat);
        free(lineage);
    }
}

static Parser *parser_new(Vm *vm)
{
    Parser *parser = NEW(vm, xml_parser_spec);

    expat_charge_to(vm);
    parser->vm = vm;
    parser->api = expat_api(vm);
    parser->text_capacity = DEFAULT_TEXT_CAPACITY;
    parser->defers_reparsing = parser->api->SetReparseDeferralEnabled;
    return parser;
}

static Value parser_adopt(Vm *vm, Parser *parser, XML_Parser expat, Lineage *parent)
{
    parser->lineage = expat ? malloc(sizeof(Lineage)) : NULL;
    if (!parser->lineage) {
        parser->api->ParserFree(expat);
        raise_no_memory(vm);
    }
    *parser->lineage = (Lineage){expat, parent, 1};
    if (parent)
        parent->users++;
    parser->expat = expat;
    parser->api->SetUserData(expat, parser);
    parser->api->SetUnknownEncodingHandler(expat, parser_on_unknown_encoding, parser);
    return to_value(parser);
}

Value xml_parser_create(Vm *vm, Value self, const Arg *arg)
{
    const char *separator = arg[1].text;
    Value names = arg[2].value ?: to_value(dict_new(vm));

    if (separator && strlen(separator) > 1)
        raise_error(vm, EXC_ValueError, "namespace_separator must be at most one character, omitted, or None");
    if (names != NONE && !is_dict(names))
        raise_error(vm, EXC_TypeError, "intern must be a dictionary");

    Parser *parser = parser_new(vm);
    gc_set(vm, parser, names, names == NONE ? NULL : as_dict(names));
    return parser_adopt(vm, parser, parser->api->ParserCreate_MM(arg[0].text, &expat_memory, separator), NULL);
}

static Value parser_create_child(Vm *vm, Value self, const Arg *arg)
{
    const Parser *parent = (Parser *)self;
    Parser *child = parser_new(vm);

    gc_set(vm, child, text, parent->text ? (char *)heap_payload(vm, parent->text_capacity) : NULL);
    gc_set(vm, child, names, parent->names);
    gc_move(vm, child, child->handlers, parent->handlers, HANDLER_COUNT);
    child->text_capacity = parent->text_capacity;
    child->defers_reparsing = parent->defers_reparsing;
    child->orders_attributes = parent->orders_attributes;
    child->omits_default_attributes = parent->omits_default_attributes;
    child->reports_prefixes = parent->reports_prefixes;
    return parser_adopt(vm, child, parent->api->ExternalEntityParserCreate(parent->expat, arg[0].text, arg[1].text),
                        parent->lineage);
}

/* ---- Parsing ---- */

static Value get_line(Vm *vm, Value self)
{
    return int_from_uint64(vm, ((Parser *)self)->api->GetCurrentLineNumber(((Parser *)self)->expat));
}

static Value get_column(Vm *vm, Value self)
{
    return int_from_uint64(vm, ((Parser *)self)->api->GetCurrentColumnNumber(((Parser *)self)->expat));
}

static NORETURN void raise_expat_error(Vm *vm, const Parser *parser, enum XML_Error code)
{
    if (code == XML_ERROR_NO_MEMORY)
        raise_no_memory(vm);

    Value line = get_line(vm, to_value(parser)), column = get_column(vm, to_value(parser));
    Str *message = str_format(vm, "%s: line %S, column %S", parser->api->ErrorString(code), line, column);
    Value error = CALL(vm, to_value(expat_error(vm)), to_value(message));

    set_attr(vm, error, NAME("code"), small_int(code));
    set_attr(vm, error, NAME("offset"), column);
    set_attr(vm, error, NAME("lineno"), line);
    raise_value(vm, error);
}

static void feed_piece(Vm *vm, Parser *parser, const char *data, size_t size, bool is_final)
{
    if (parser->is_parsing)
        raise_error(vm, EXC_RuntimeError, "cannot feed a parser from one of its own handlers");
    parser_check_nesting(vm, parser);
    parser->is_parsing = true;
    expat_charge_to(vm);

    enum XML_Status status = parse_within_limits(vm, parser, data, size, is_final);
    Value error = parser->error;
    parser->is_parsing = false;
    gc_clear(vm, parser, error);
    if (error)
        rethrow(vm, error);
    parser_check_limits(vm, parser);
    if (status != XML_STATUS_OK)
        raise_expat_error(vm, parser, parser->api->GetErrorCode(parser->expat));
}

static void feed(Vm *vm, Parser *parser, Span data, bool is_final)
{
    for (; data.size > LARGEST_PIECE; data = (Span){data.data + LARGEST_PIECE, data.size - LARGEST_PIECE}) {
        feed_piece(vm, parser, data.data, LARGEST_PIECE, false);
        vm_poll(vm);
    }
    feed_piece(vm, parser, data.data, data.size, is_final);
}

static Value parser_parse(Vm *vm, Value self, const Arg *arg)
{
    Parser *parser = (Parser *)self;
    Value data = arg[0].value;

    /* Text has been decoded already, whatever its declaration says. */
    if (is_str(data)) {
        data = to_value(str_encode(vm, as_str(data), NULL, NULL));
        expat_charge_to(vm);
        parser->api->SetEncoding(parser->expat, "utf-8");
    }

    Loans loans = {0};
    feed(vm, parser, loans_take(vm, &loans, data), arg[1].flag);
    loans_end(vm, &loans);
    parser_flush_text(vm, parser);
    return small_int(XML_STATUS_OK);
}

static Value parser_parse_file(Vm *vm, Value self, const Arg *arg)
{
    Value read = get_attr_optional(vm, arg[0].value, NAME("read"));

    if (!read)
        raise_error(vm, EXC_TypeError, "argument must have 'read' attribute");
    for (bool is_final = false; !is_final; vm_poll(vm)) {
        Value data = CALL(vm, read, small_int(READ_SIZE));
        if (!is_bytes(data) && !is_bytearray(data))
            raise_error(vm, EXC_TypeError, "read() did not return a bytes object (type=%T)", data);

        Span bytes = buffer_span(vm, data);
        is_final = bytes.size == 0;
        feed(vm, (Parser *)self, bytes, is_final);
    }
    parser_flush_text(vm, (Parser *)self);
    return small_int(XML_STATUS_OK);
}

static Value parser_get_input_context(Vm *vm, Value self, const Arg *arg)
{
    const Parser *parser = (Parser *)self;
    int offset = 0, size = 0;
    const char *input = parser->is_parsing ? parser->api->GetInputContext(parser->expat, &offset, &size) : NULL;

    return input ? to_value(bytes_new(vm, input + offset, (size_t)(size - offset))) : NONE;
}

static Value get_byte_index(Vm *vm, Value self)
{
    return int_from_int64(vm, ((Parser *)self)->api->GetCurrentByteIndex(((Parser *)self)->expat));
}

static Value get_error_code(Vm *vm, Value self)
{
    return small_int(((Parser *)self)->api->GetErrorCode(((Parser *)self)->expat));
}

/* ---- Settings ---- */

static Value parser_set_base(Vm *vm, Value self, const Arg *arg)
{
    expat_charge_to(vm);
    if (!((Parser *)self)->api->SetBase(((Parser *)self)->expat, arg[0].text))
        raise_no_memory(vm);
    return NONE;
}

static Value parser_get_base(Vm *vm, Value self, const Arg *arg)
{
    const char *base = ((Parser *)self)->api->GetBase(((Parser *)self)->expat);

    return base ? to_value(str_from_text(vm, base)) : NONE;
}

static Value parser_set_parameter_entities(Vm *vm, Value self, const Arg *arg)
{
    const Parser *parser = (Parser *)self;

    return small_int(parser->api->SetParamEntityParsing(parser->expat, (enum XML_ParamEntityParsing)arg[0].index));
}

static Value parser_use_foreign_dtd(Vm *vm, Value self, const Arg *arg)
{
    const Parser *parser = (Parser *)self;
    enum XML_Error code = parser->api->UseForeignDTD(parser->expat, arg[0].flag);

    if (code != XML_ERROR_NONE)
        raise_expat_error(vm, parser, code);
    return NONE;
}

static Value parser_set_deferral(Vm *vm, Value self, const Arg *arg)
{
    Parser *parser = (Parser *)self;

    if (parser->api->SetReparseDeferralEnabled && parser->api->SetReparseDeferralEnabled(parser->expat, arg[0].flag))
        parser->defers_reparsing = arg[0].flag;
    return NONE;
}

static Value parser_get_deferral(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(((Parser *)self)->defers_reparsing);
}

static Value require_value(Vm *vm, Value value)
{
    if (!value)
        raise_error(vm, EXC_RuntimeError, "Cannot delete attribute");
    return value;
}

/* Handing over the old text runs a handler, which may feed the parser more. */
static void replace_text_buffer(Vm *vm, Parser *parser, size_t capacity, bool is_on)
{
    while (parser->text_size)
        parser_flush_text(vm, parser);
    gc_set(vm, parser, text, is_on ? (char *)heap_payload(vm, capacity) : NULL);
    parser->text_capacity = capacity;
}

static Value get_buffer_text(Vm *vm, Value self)
{
    return bool_value(((Parser *)self)->text);
}

static void set_buffer_text(Vm *vm, Value self, Value value)
{
    Parser *parser = (Parser *)self;
    bool is_on = value_truth(vm, require_value(vm, value));

    if (is_on != (parser->text != NULL))
        replace_text_buffer(vm, parser, parser->text_capacity, is_on);
}

static Value get_buffer_size(Vm *vm, Value self)
{
    return small_int((int64_t)((Parser *)self)->text_capacity);
}

static void set_buffer_size(Vm *vm, Value self, Value value)
{
    if (!is_int(require_value(vm, value)))
        raise_error(vm, EXC_TypeError, "buffer_size must be an integer");

    ptrdiff_t capacity = to_ptrdiff(vm, value);
    if (capacity <= 0)
        raise_error(vm, EXC_ValueError, "buffer_size must be greater than zero");
    if (capacity > INT32_MAX)
        raise_error(vm, EXC_ValueError, "buffer_size must not be greater than %d", INT32_MAX);
    if ((size_t)capacity != ((Parser *)self)->text_capacity)
        replace_text_buffer(vm, (Parser *)self, (size_t)capacity, true);
}

/* A flag that takes the truth of any value. Expat itself needs to know of only one of them. */
#define FLAG_ACCESSORS(field)                                                     \
    static Value get_##field(Vm *vm, Value self)                                  \
    {                                                                             \
        return bool_value(((Parser *)self)->field);                               \
    }                                                                             \
    static void set_##field(Vm *vm, Value self, Value value)                      \
    {                                                                             \
        Parser *parser = (Parser *)self;                                          \
        parser->field = value_truth(vm, require_value(vm, value));                \
        parser->api->SetReturnNSTriplet(parser->expat, parser->reports_prefixes); \
    }

FLAG_ACCESSORS(orders_attributes)
FLAG_ACCESSORS(omits_default_attributes)
FLAG_ACCESSORS(reports_prefixes)

static void set_handler(Vm *vm, Parser *parser, Handler handler, Value value)
{
    require_value(vm, value);
    if (handler == HANDLER_CharacterDataHandler)
        parser_flush_text(vm, parser);
    gc_set(vm, parser, handlers[handler], value == NONE ? EMPTY : value);
    parser_connect(parser, handler);
}

#define X(name, function)                                          \
    static Value get_##name(Vm *vm, Value self)                    \
    {                                                              \
        return ((Parser *)self)->handlers[HANDLER_##name] ?: NONE; \
    }                                                              \
    static void set_##name(Vm *vm, Value self, Value value)        \
    {                                                              \
        set_handler(vm, (Parser *)self, HANDLER_##name, value);    \
    }
EXPAT_HANDLERS(X)
#undef X

/* ---- The type ---- */

static const Method parser_methods[] = {
    {"Parse(data, isfinal: bool = False, /)", parser_parse, "Parse the next piece of the document."},
    {"ParseFile(file, /)", parser_parse_file, "Parse all that a binary file has."},
    {"SetBase(base: text, /)", parser_set_base, "Set the base for relative system identifiers."},
    {"GetBase()", parser_get_base, "Return the base for relative system identifiers, or None."},
    {"GetInputContext()", parser_get_input_context, "In a handler: the input from this event on, as bytes."},
    {"ExternalEntityParserCreate(context: text | None, encoding: text = ?, /)", parser_create_child,
     "Return a parser, with the same handlers, for an external entity."},
    {"SetParamEntityParsing(flag: int, /)", parser_set_parameter_entities,
     "Choose when parameter entities are parsed. Return whether that took effect."},
    {"UseForeignDTD(flag: bool = True, /)", parser_use_foreign_dtd,
     "Ask ExternalEntityRefHandler for a DTD even if the document names none."},
    {"SetReparseDeferralEnabled(flag: bool, /)", parser_set_deferral,
     "Choose whether an unfinished token waits for much more input before it is tried again."},
    {"GetReparseDeferralEnabled()", parser_get_deferral, "Return whether unfinished tokens wait for more input."},
    {0},
};

static const Accessor parser_accessors[] = {
#define X(name, function) {#name, get_##name, set_##name},
    EXPAT_HANDLERS(X)
#undef X
        {"ErrorCode", get_error_code},
    {"ErrorLineNumber", get_line},
    {"ErrorColumnNumber", get_column},
    {"ErrorByteIndex", get_byte_index},
    {"CurrentLineNumber", get_line},
    {"CurrentColumnNumber", get_column},
    {"CurrentByteIndex", get_byte_index},
    {"buffer_text", get_buffer_text, set_buffer_text, "Whether pieces of character data are joined."},
    {"buffer_size", get_buffer_size, set_buffer_size, "How many bytes of character data are joined at most."},
    {"ordered_attributes", get_orders_attributes, set_orders_attributes, "Whether attributes come as a flat list."},
    {"specified_attributes", get_omits_default_attributes, set_omits_default_attributes,
     "Whether attributes that only the DTD gives are left out."},
    {"namespace_prefixes", get_reports_prefixes, set_reports_prefixes, "Whether a name ends with its prefix."},
    {0},
};

static const Member parser_members[] = {
    {"intern", offsetof(Parser, names)},
    {"buffer_used", offsetof(Parser, text_size), MEMBER_INDEX},
    {0},
};

const TypeSpec xml_parser_spec = {
    .name = "pyexpat.xmlparser",
    .doc = "Parses one XML document, and calls its handlers.",
    .size = sizeof(Parser),
    .traced = TRACED(Parser, handlers, text),
    .release = parser_release,
    .methods = parser_methods,
    .accessors = parser_accessors,
    .members = parser_members,
};
