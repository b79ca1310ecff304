/* Named tuples made in C, such as os.stat_result and sys.version_info. Field n is items[n], even past len. */
#pragma once

#include "object/type.h"

typedef struct StructSequenceSpec {
    const char *name; /* "os.stat_result" */
    const char *doc;
    const char *fields;   /* names between spaces; "_" for an item that has none */
    size_t visible;       /* how many are items of the tuple; the rest are attributes only. 0 for all. */
    bool sealed;          /* Python code can't make instances */
    bool takes_its_field; /* it has one field, and is made from that rather than from a sequence */

    /* If not NULL, gets each instance that Python code makes, to fill in the fields that were left as None. */
    void (*complete)(Vm *vm, Tuple *instance);
} StructSequenceSpec;

Type *struct_sequence_type(Vm *vm, const StructSequenceSpec *spec);

/* Takes one value for each field. */
Value struct_sequence_new(Vm *vm, const StructSequenceSpec *spec, const Value *values);
