/* The writing side of _pickle. A Pickler has the settings and the memo; a Dump, on the C stack, is one pickle in the
 * making, so a callback that uses the same Pickler again can spoil the pickle but nothing else. */
#pragma once

#include "modules/pickle/pickle.h"

typedef struct Pickler {
    Object object;
    Field write; /* EMPTY until __init__, and for dumps */
    Field dispatch_table, buffer_callback, persistent_id;

    /* An open-addressed table, by identity, of objects (or EMPTY) each followed by its number. NULL at first. */
    REF(Field) memo;
    size_t memo_count, memo_capacity;

    int protocol, is_binary, is_fast;
    bool fixes_imports;
} Pickler;

typedef struct Dump {
    Pickler *pickler;
    int protocol;
    Value persistent_id, reducer_override; /* or EMPTY */
    Builder out;
    bool is_framed;
    size_t frame_start; /* in `out`, of the open frame's header */
    VECTOR(Value) nest; /* in fast mode, the containers being written */
} Dump;

/* The object's number, or EMPTY. */
Value memo_find(const Pickler *pickler, Value object);
void memo_set(Vm *vm, Pickler *pickler, Value object, size_t number);

/* Writes the whole pickle of an object. Gives it as bytes if the pickler has no file, else None. */
Value dump_run(Vm *vm, Dump *dump, Value object);
