/* From Expat's callbacks to a parser's handlers.
 *
 * Nothing may unwind through Expat. What a handler raises stops the parser, which keeps the exception; callbacks that
 * Expat still makes on its way out are ignored. */
#include "modules/expat/expat.h"

#include "base/utf8.h"
#include "heap/interrupt.h"
#include "object/codec.h"
#include "runtime/limits.h"

#include <stdarg.h>

/* False if the parser has been stopped, by this work or before it. */
static bool run_protected(Parser *parser, void (*work)(Vm *vm, void *data), void *data)
{
    if (parser->error)
        return false;

    Value error = protect(parser->vm, work, data);
    expat_charge_to(parser->vm);
    if (error) {
        gc_set(parser->vm, parser, error, error);
        parser->api->StopParser(parser->expat, false);
    }
    return !error;
}

/* ---- Arguments ---- */

static Value text_value(Vm *vm, const char *text, size_t size)
{
    return text ? to_value(str_decode_utf8(vm, text, size, NULL, NULL)) : NONE;
}

static Value string_value(Vm *vm, const char *text)
{
    return text_value(vm, text, text ? strlen(text) : 0);
}

static Value name_value(Vm *vm, const Parser *parser, const char *text)
{
    Value name = string_value(vm, text);

    return text && parser->names ? dict_set_default(vm, parser->names, name, name) : name;
}

static Value attributes_value(Vm *vm, const Parser *parser, const char **pairs)
{
    size_t count =
        parser->omits_default_attributes ? (size_t)parser->api->GetSpecifiedAttributeCount(parser->expat) : SIZE_MAX;
    Value attributes = parser->orders_attributes ? to_value(list_new(vm, 0)) : to_value(dict_new(vm));

    for (size_t i = 0; i < count && pairs[i]; i += 2) {
        Value name = name_value(vm, parser, pairs[i]), value = string_value(vm, pairs[i + 1]);
        if (is_dict(attributes)) {
            dict_set(vm, as_dict(attributes), name, value);
        } else {
            list_append(vm, as_list(attributes), name);
            list_append(vm, as_list(attributes), value);
        }
    }
    return attributes;
}

static Value model_value(Vm *vm, const XML_Content *model)
{
    Tuple *children = tuple_new(vm, model->numchildren);

    stack_check(vm);
    for (size_t i = 0; i < children->len; i++)
        tuple_set(vm, children, i, model_value(vm, &model->children[i]));
    return TUPLE(vm, small_int(model->type), small_int(model->quant), string_value(vm, model->name),
                 to_value(children));
}

/* ---- Events ---- */

typedef struct Event {
    Parser *parser;
    Handler handler;
    const char *kinds;
    va_list arguments;
    int result;
} Event;

static Value next_argument(Vm *vm, Event *event, char kind)
{
    if (kind == 'i')
        return small_int(va_arg(event->arguments, int));

    const void *pointer = va_arg(event->arguments, const void *);
    switch (kind) {
    case 'n':
        return name_value(vm, event->parser, pointer);
    case 's':
        return string_value(vm, pointer);
    case 't':
        return text_value(vm, pointer, (size_t)va_arg(event->arguments, int));
    case 'a':
        return attributes_value(vm, event->parser, (const char **)pointer);
    default:
        return model_value(vm, pointer);
    }
}

static void deliver(Vm *vm, void *data)
{
    enum { MOST_ARGUMENTS = 7 };
    Event *event = data;
    Value values[MOST_ARGUMENTS];
    size_t count = 0;

    vm_poll_signals(vm);
    parser_flush_text(vm, event->parser);
    for (; event->kinds[count]; count++)
        values[count] = next_argument(vm, event, event->kinds[count]);

    Value handler = event->parser->handlers[event->handler];
    Value result = handler ? call(vm, handler, &(Args){values, count}) : small_int(0);
    if (event->handler == HANDLER_NotStandaloneHandler || event->handler == HANDLER_ExternalEntityRefHandler)
        event->result = to_c_int(vm, result);
}

/* Calls a handler with one argument for each letter of `kinds`: a name, a string, text with its size, an int,
 * attributes or a content model. Gives the handler's result, where Expat wants one. */
static int emit(void *parser, Handler handler, const char *kinds, ...)
{
    Event event = {parser, handler, kinds};

    va_start(event.arguments, kinds);
    run_protected(parser, deliver, &event);
    va_end(event.arguments);
    return event.result;
}

/* ---- Character data ---- */

static void deliver_text(Vm *vm, const Parser *parser, const char *text, size_t size)
{
    Value handler = parser->handlers[HANDLER_CharacterDataHandler];

    if (handler)
        CALL(vm, handler, text_value(vm, text, size));
}

void parser_flush_text(Vm *vm, Parser *parser)
{
    size_t size = parser->text_size;

    parser->text_size = 0;
    if (size)
        deliver_text(vm, parser, parser->text, size);
}

typedef struct Characters {
    Parser *parser;
    const char *text;
    size_t size;
} Characters;

static void take_characters(Vm *vm, void *data)
{
    const Characters *characters = data;
    Parser *parser = characters->parser;

    if (parser->text_size + characters->size > parser->text_capacity)
        parser_flush_text(vm, parser);
    if (parser->text && parser->text_size + characters->size <= parser->text_capacity) {
        memcpy(parser->text + parser->text_size, characters->text, characters->size);
        parser->text_size += characters->size;
    } else {
        deliver_text(vm, parser, characters->text, characters->size);
    }
}

static void on_characters(void *parser, const char *text, int size)
{
    run_protected(parser, take_characters, &(Characters){parser, text, (size_t)size});
}

/* ---- The other callbacks ---- */

static void on_start_element(void *parser, const char *name, const char **attributes)
{
    emit(parser, HANDLER_StartElementHandler, "na", name, attributes);
}

static void on_end_element(void *parser, const char *name)
{
    emit(parser, HANDLER_EndElementHandler, "n", name);
}

static void on_instruction(void *parser, const char *target, const char *data)
{
    emit(parser, HANDLER_ProcessingInstructionHandler, "ns", target, data);
}

static void on_comment(void *parser, const char *text)
{
    emit(parser, HANDLER_CommentHandler, "s", text);
}

static void on_start_cdata(void *parser)
{
    emit(parser, HANDLER_StartCdataSectionHandler, "");
}

static void on_end_cdata(void *parser)
{
    emit(parser, HANDLER_EndCdataSectionHandler, "");
}

static void on_start_prefix(void *parser, const char *prefix, const char *uri)
{
    emit(parser, HANDLER_StartNamespaceDeclHandler, "nn", prefix, uri);
}

static void on_end_prefix(void *parser, const char *prefix)
{
    emit(parser, HANDLER_EndNamespaceDeclHandler, "n", prefix);
}

static void on_xml_declaration(void *parser, const char *version, const char *encoding, int standalone)
{
    emit(parser, HANDLER_XmlDeclHandler, "ssi", version, encoding, standalone);
}

static void on_start_doctype(void *parser, const char *name, const char *system, const char *public, int has_subset)
{
    emit(parser, HANDLER_StartDoctypeDeclHandler, "nnni", name, system, public, has_subset);
}

static void on_end_doctype(void *parser)
{
    emit(parser, HANDLER_EndDoctypeDeclHandler, "");
}

static void on_element_declaration(void *data, const char *name, XML_Content *model)
{
    const Parser *parser = data;

    emit(data, HANDLER_ElementDeclHandler, "nm", name, model);
    parser->api->FreeContentModel(parser->expat, model);
}

static void on_attribute_declaration(void *parser, const char *element, const char *name, const char *type,
                                     const char *preset, int is_required)
{
    emit(parser, HANDLER_AttlistDeclHandler, "nnssi", element, name, type, preset, is_required);
}

static void note_entity(Vm *vm, void *data)
{
    const Characters *value = data;

    parser_note_entity(vm, value->parser, value->text, value->size);
}

static void on_entity_declaration(void *parser, const char *name, int is_parameter, const char *value, int size,
                                  const char *base, const char *system, const char *public, const char *notation)
{
    run_protected(parser, note_entity, &(Characters){parser, value, (size_t)size});
    if (((Parser *)parser)->handlers[HANDLER_EntityDeclHandler])
        emit(parser, HANDLER_EntityDeclHandler, "nitnnnn", name, is_parameter, value, size, base, system, public,
             notation);
}

static void on_unparsed_entity(void *parser, const char *name, const char *base, const char *system, const char *public,
                               const char *notation)
{
    emit(parser, HANDLER_UnparsedEntityDeclHandler, "nnnnn", name, base, system, public, notation);
}

static void on_notation(void *parser, const char *name, const char *base, const char *system, const char *public)
{
    emit(parser, HANDLER_NotationDeclHandler, "nnnn", name, base, system, public);
}

static int on_not_standalone(void *parser)
{
    return emit(parser, HANDLER_NotStandaloneHandler, "");
}

static int on_external_entity(XML_Parser expat, const char *context, const char *base, const char *system,
                              const char *public)
{
    return emit(XML_GetUserData(expat), HANDLER_ExternalEntityRefHandler, "snnn", context, base, system, public);
}

static void on_skipped_entity(void *parser, const char *name, int is_parameter)
{
    emit(parser, HANDLER_SkippedEntityHandler, "ni", name, is_parameter);
}

/* An entity's value comes here in quotes. A long one may come in parts of about a kilobyte, and so counts as if it had
 * a reference. */
static void emit_default(void *parser, Handler handler, const char *text, int size)
{
    enum { LONG_PART = 1000 };

    if (size && (text[0] == '"' || text[0] == '\'') && (size >= LONG_PART || memchr(text, '&', (size_t)size)))
        run_protected(parser, note_entity, &(Characters){parser, "&", 1});
    emit(parser, handler, "t", text, size);
}

static void on_default(void *parser, const char *text, int size)
{
    emit_default(parser, HANDLER_DefaultHandler, text, size);
}

static void on_default_expanded(void *parser, const char *text, int size)
{
    emit_default(parser, HANDLER_DefaultHandlerExpand, text, size);
}

/* Expat hands over long text in a loop that does not look at these pointers again, so they stay while it runs. */
static bool is_called_in_a_loop(Handler handler)
{
    return handler == HANDLER_CharacterDataHandler || handler >= HANDLER_DefaultHandler;
}

void parser_connect(Parser *parser, Handler handler)
{
    bool is_set = parser->handlers[handler];

    if (!is_set && parser->is_parsing && is_called_in_a_loop(handler))
        return;
#define X(name, function)          \
    if (handler == HANDLER_##name) \
        parser->api->Set##name(parser->expat, is_set ? (function) : NULL);
    EXPAT_HANDLERS(X)
#undef X
    parser_connect_limits(parser);
}

static void burn_fuel(Vm *vm, void *unused)
{
    vm_poll_limits(vm);
}

/* An element may have any number of default attributes, so it costs fuel. */
static void on_unwanted_element(void *parser, const char *name, const char **attributes)
{
    run_protected(parser, burn_fuel, NULL);
}

/* A default handler hears of all that no other does, and must go on doing so. */
void parser_connect_limits(Parser *parser)
{
    bool has_default = parser->handlers[HANDLER_DefaultHandler] || parser->handlers[HANDLER_DefaultHandlerExpand];
    bool wants_elements = limits_fuel_left(parser->vm) && !has_default;
    bool wants_entities = parser_watches_entities(parser) && !has_default;

    if (!parser->handlers[HANDLER_StartElementHandler])
        parser->api->SetStartElementHandler(parser->expat, wants_elements ? on_unwanted_element : NULL);
    if (!parser->handlers[HANDLER_EntityDeclHandler])
        parser->api->SetEntityDeclHandler(parser->expat, wants_entities ? on_entity_declaration : NULL);
}

/* ---- Encodings that Expat lacks ---- */

typedef struct EncodingRequest {
    const char *name;
    XML_Encoding *encoding;
} EncodingRequest;

static void describe_encoding(Vm *vm, void *data)
{
    const EncodingRequest *request = data;
    char bytes[COUNT_OF(request->encoding->map)];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)i;

    const Str *characters = str_decode(vm, bytes, sizeof bytes, request->name, "replace");
    if (characters->length != sizeof bytes)
        raise_error(vm, EXC_ValueError, "multi-byte encodings are not supported");

    const char *at = characters->data;
    for (size_t i = 0; i < sizeof bytes; i++) {
        uint32_t character = utf8_decode(&at);
        request->encoding->map[i] = character == REPLACEMENT_CHARACTER ? -1 : (int)character;
    }
}

int parser_on_unknown_encoding(void *parser, const XML_Char *name, XML_Encoding *encoding)
{
    return run_protected(parser, describe_encoding, &(EncodingRequest){name, encoding});
}
