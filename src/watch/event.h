/* The events of a record, and the formats that write them. docs/watching.md describes each. */
#pragma once

#include "object/builder.h"
#include "watch/listing.h"
#include "watch/watch.h"

/* A frame that is shown. */
typedef struct Shown {
    uint64_t number;
    const Listing *listing;
    const struct Shown *caller; /* the nearest that is shown, or NULL */
    int depth;                  /* the number of those */
    int thread;
    Dict *variables; /* their descriptions as last written */
} Shown;

#define EVENT_KINDS(X)          \
    X(INSTRUCTION, instruction) \
    X(CALL, call)               \
    X(RETURN, return )          \
    X(CREATE, create)           \
    X(RESUME, resume)           \
    X(YIELD, yield)             \
    X(RAISE, raise)             \
    X(UNWIND, unwind)           \
    X(VARIABLES, variables)     \
    X(DISCARD, discard)

typedef enum EventKind {
#define X(NAME, name) EVENT_##NAME,
    EVENT_KINDS(X)
#undef X
} EventKind;

typedef struct Event {
    EventKind kind;
    const Shown *frame;
    Str *value, *exception; /* descriptions, or NULL */
    Dict *names;            /* a call's arguments, or the variables that changed, with NONE for unbound */
    const Listed *instruction;
    Stacks stacks;
    int handler; /* of an instruction or a raise */
} Event;

const char *event_name(EventKind kind);

/* ---- format_text.c ---- */

void text_add_event(Vm *vm, Builder *out, const Event *event);

/* ---- format_json.c. Each adds one line. ---- */

void json_add_start(Vm *vm, Builder *out, const WatchOptions *options);
void json_add_code(Vm *vm, Builder *out, const Listing *listing);
void json_add_source(Vm *vm, Builder *out, const Str *filename, Span text);
void json_add_event(Vm *vm, Builder *out, const Event *event);

enum { MAX_JSON_GROWTH = 6 };

/* Escapes UTF-8 text for a JSON string, and gives the end of what it wrote. */
char *json_escape(char *out, const char *text, size_t size);

/* ---- sink.c ---- */

/* Writes whole lines, in one piece. Once a write has failed, says so and writes no more. */
void sink_write(Sink *sink, const char *data, size_t size);

/* ---- page.c ---- */

/* All of the page but its events, which follow to the end of the file. */
void page_add_head(Vm *vm, Builder *out);

/* Keeps JSON from ending the element that it is in. */
void page_protect(Vm *vm, Builder *out, const char *json, size_t size);

/* The text that a file name stands for. Its data is NULL if there is none. */
Span page_find_source(Vm *vm, const WatchOptions *options, Str *filename);
