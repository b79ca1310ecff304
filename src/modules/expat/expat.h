/* pyexpat: what its files share. */
#pragma once

#include "modules/shared_library.h"
#include "object/module.h"
#include "object/object.h"

#include <expat.h>

/* Each attribute of a parser that holds a handler, and the function in handlers.c that Expat calls for it. */
#define EXPAT_HANDLERS(X)                            \
    X(StartElementHandler, on_start_element)         \
    X(EndElementHandler, on_end_element)             \
    X(CharacterDataHandler, on_characters)           \
    X(ProcessingInstructionHandler, on_instruction)  \
    X(CommentHandler, on_comment)                    \
    X(StartCdataSectionHandler, on_start_cdata)      \
    X(EndCdataSectionHandler, on_end_cdata)          \
    X(StartNamespaceDeclHandler, on_start_prefix)    \
    X(EndNamespaceDeclHandler, on_end_prefix)        \
    X(XmlDeclHandler, on_xml_declaration)            \
    X(StartDoctypeDeclHandler, on_start_doctype)     \
    X(EndDoctypeDeclHandler, on_end_doctype)         \
    X(ElementDeclHandler, on_element_declaration)    \
    X(AttlistDeclHandler, on_attribute_declaration)  \
    X(EntityDeclHandler, on_entity_declaration)      \
    X(UnparsedEntityDeclHandler, on_unparsed_entity) \
    X(NotationDeclHandler, on_notation)              \
    X(NotStandaloneHandler, on_not_standalone)       \
    X(ExternalEntityRefHandler, on_external_entity)  \
    X(SkippedEntityHandler, on_skipped_entity)       \
    X(DefaultHandler, on_default)                    \
    X(DefaultHandlerExpand, on_default_expanded)

typedef enum Handler {
#define X(name, function) HANDLER_##name,
    EXPAT_HANDLERS(X)
#undef X
        HANDLER_COUNT,
} Handler;

// clang-format off
#define EXPAT_FUNCTIONS(X) \
    X(ExpatVersion) X(ExpatVersionInfo) X(GetFeatureList) X(ErrorString) \
    X(ParserCreate_MM) X(ExternalEntityParserCreate) X(ParserFree) X(Parse) X(StopParser) X(FreeContentModel) \
    X(SetUserData) X(SetEncoding) X(SetBase) X(GetBase) X(SetParamEntityParsing) X(UseForeignDTD) \
    X(SetReturnNSTriplet) X(SetUnknownEncodingHandler) X(GetSpecifiedAttributeCount) X(GetInputContext) \
    X(GetErrorCode) X(GetCurrentLineNumber) X(GetCurrentColumnNumber) X(GetCurrentByteIndex)
// clang-format on

typedef struct Expat {
#define X(name) __typeof__(XML_##name) *(name);
#define SETTER(name, function) X(Set##name)
    EXPAT_FUNCTIONS(X)
    EXPAT_HANDLERS(SETTER)
#undef SETTER
#undef X
    XML_Bool (*SetReparseDeferralEnabled)(XML_Parser parser, XML_Bool enabled); /* NULL in an old library */

    /* The two bounds on the expansion of entities. NULL before Expat 2.4. */
    XML_Bool (*set_amplification)(XML_Parser parser, float factor);
    XML_Bool (*set_threshold)(XML_Parser parser, unsigned long long bytes);
    bool nests_on_stack;
} Expat;

const Expat *expat_api(Vm *vm);
Type *expat_error(Vm *vm);

/* Expat wants the parser of an external entity freed before its parent, and the collector releases in any order. */
typedef struct Lineage {
    XML_Parser expat;
    struct Lineage *parent;
    size_t users; /* its Parser, and its children */

    /* Of the document's own parser, for limits.c. */
    uint64_t input_size;
    int64_t most_fuel;
    size_t nesting_entities; /* at least as many as refer to others */
} Lineage;

typedef struct Parser {
    Object object;
    Field handlers[HANDLER_COUNT]; /* or EMPTY */
    REF(Dict) names;               /* to share equal names; or NULL */
    Field error;                   /* what a handler raised, until Expat returns */
    REF(char) text;                /* character data that is held back; NULL unless buffer_text is set */
    size_t text_size, text_capacity;

    Vm *vm;
    const Expat *api;
    XML_Parser expat;
    Lineage *lineage;
    bool is_parsing, defers_reparsing;
    bool orders_attributes, omits_default_attributes, reports_prefixes;
} Parser;

extern const TypeSpec xml_parser_spec;
NativeFunction xml_parser_create;

/* ---- memory.c ---- */

extern const XML_Memory_Handling_Suite expat_memory;

/* Comes before each call of Expat that may allocate, and before each return to it. */
void expat_charge_to(Vm *vm);

/* ---- limits.c ---- */

/* XML_Parse, which gives up when the VM is stopped. It doesn't raise. */
enum XML_Status parse_within_limits(Vm *vm, Parser *parser, const char *data, size_t size, bool is_final);

/* Whether the parser must be told of each entity's value, and the call for that. The third raises RecursionError if
 * the entities so far could nest too deep for the C stack, and so does the second. */
bool parser_watches_entities(const Parser *parser);
void parser_note_entity(Vm *vm, const Parser *parser, const char *value, size_t size);
void parser_check_nesting(Vm *vm, const Parser *parser);

/* After a parse, raises if it was a limit that ended the parse. */
void parser_check_limits(Vm *vm, const Parser *parser);

/* ---- handlers.c ---- */

/* Makes Expat call the handler, or not, by whether the parser has one. */
void parser_connect(Parser *parser, Handler handler);

/* Has Expat report what the limits need to know of, even if no handler wants it. */
void parser_connect_limits(Parser *parser);

int parser_on_unknown_encoding(void *parser, const XML_Char *name, XML_Encoding *encoding);

/* Hands over the character data that was held back. */
void parser_flush_text(Vm *vm, Parser *parser);
