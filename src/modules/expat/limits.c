/* Time and fuel inside Expat, which can work for long without calling a handler or its allocator.
 *
 * It looks at two things after each token, though. One is whether it has been told to stop. The other, which holds
 * inside attribute values too, is its guard against entities that expand too far: the input and all that it has
 * expanded to may pass a threshold only if that is within a factor of the input. A stop trips both. */
#include "modules/expat/expat.h"

#include "heap/interrupt.h"
#include "object/gate.h"
#include "runtime/limits.h"

/* The guard as Expat sets it. */
enum { USUAL_THRESHOLD = 8 << 20, USUAL_FACTOR = 100 };

enum { BYTES_PER_FUEL = 16 };

static Lineage *document_of(const Parser *parser)
{
    Lineage *lineage = parser->lineage;

    while (lineage->parent)
        lineage = lineage->parent;
    return lineage;
}

static void set_guard(const Parser *parser, uint64_t threshold, float factor)
{
    if (!parser->api->set_threshold)
        return;
    parser->api->set_amplification(document_of(parser)->expat, factor);
    parser->api->set_threshold(document_of(parser)->expat, threshold);
}

/* Each of these calls only stores a word that the parsing thread reads afresh. */
static void give_up(void *data)
{
    const Parser *parser = data;

    set_guard(parser, 0, 1);
    parser->api->StopParser(parser->expat, false);
}

/* Expat doesn't tell how far it has expanded, so that work can't be charged afterwards. Instead a document may grow by
 * no more than the fuel would pay for. Gives 0 if the usual guard is the tighter. */
static uint64_t affordable_size(const Lineage *document)
{
    double size = (double)document->input_size + USUAL_THRESHOLD + (double)document->most_fuel * BYTES_PER_FUEL;

    return size < (double)document->input_size * USUAL_FACTOR ? (uint64_t)size : 0;
}

enum XML_Status parse_within_limits(Vm *vm, Parser *parser, const char *data, size_t size, bool is_final)
{
    Lineage *document = document_of(parser);
    Brake brake = {give_up, parser};

    document->input_size += size;
    document->most_fuel = MAX(document->most_fuel, limits_fuel_in_all(vm));

    uint64_t affordable = affordable_size(document);
    set_guard(parser, affordable ?: USUAL_THRESHOLD, affordable ? 1 : USUAL_FACTOR);
    parser_connect_limits(parser);
    limits_attach_brake(vm, &brake);

    enum XML_Status status = parser->api->Parse(parser->expat, data, (int)size, is_final);
    limits_detach_brake(vm, &brake);
    return status;
}

void parser_check_limits(Vm *vm, const Parser *parser)
{
    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (parser->api->GetErrorCode(parser->expat) == XML_ERROR_AMPLIFICATION_LIMIT_BREACH &&
        affordable_size(document_of(parser)))
        limits_exhaust_fuel(vm);
}

/* ---- The C stack ----
 *
 * Expat before 2.7 recurses for each entity within an entity, and in an attribute's value nothing can stop that. No
 * entity can be within itself, though, so a sandbox bounds the number of those that have references in them. */

enum { STACK_PER_ENTITY = 256 };

bool parser_watches_entities(const Parser *parser)
{
    return is_sandboxed(parser->vm) && parser->api->nests_on_stack;
}

void parser_check_nesting(Vm *vm, const Parser *parser)
{
    ptrdiff_t room = (char *)__builtin_frame_address(0) - vm->run.c_stack_limit;

    if (document_of(parser)->nesting_entities > (size_t)MAX(room, 0) / STACK_PER_ENTITY)
        raise_error(vm, EXC_RecursionError, "too many XML entities refer to others for this version of Expat");
}

void parser_note_entity(Vm *vm, const Parser *parser, const char *value, size_t size)
{
    if (!parser_watches_entities(parser) || !value || !memchr(value, '&', size))
        return;
    document_of(parser)->nesting_entities++;
    parser_check_nesting(vm, parser);
}
