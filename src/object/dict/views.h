/* A dict's keys(), values() and items(), and its iterators. */
#pragma once

#include "object/dict.h"

typedef enum DictPart { DICT_KEYS, DICT_VALUES, DICT_ITEMS } DictPart;

typedef struct DictView {
    Object object;
    REF(Dict) dict;
} DictView;

typedef struct DictIterator {
    Object object;
    REF(Dict) dict;  /* NULL once exhausted */
    size_t position; /* of the next entry; going backwards, one past it */
    size_t len;      /* that the dict must keep */
    size_t remaining;
    uint8_t part;
    bool backward;
} DictIterator;

extern const TypeSpec dict_keys_spec, dict_values_spec, dict_items_spec;

Value dict_view_new(Vm *vm, const TypeSpec *spec, Dict *dict);
DictPart dict_view_part(Value view);

Value dict_iterator_new(Vm *vm, Dict *dict, DictPart part, bool backward);
void dict_iterator_start(DictIterator *iterator, Dict *dict, DictPart part, bool backward);

/* Gives the next key and value, or false at the end. */
bool dict_iterator_step(Vm *vm, Value iterator, Value pair[2]);

/* The slots by which a dict, and an iterator over its items, can be told. */
Value dict_iter(Vm *vm, Value dict);
Value dict_item_iterator_next(Vm *vm, Value iterator);

/* For types built on DictIterator. */
Value dict_iterator_next(Vm *vm, Value iterator);
extern const Method dict_iterator_methods[];
