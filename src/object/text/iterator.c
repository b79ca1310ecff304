/* The iterators over str, bytes and bytearray. A bytearray may change size between steps. */
#include "object/text/iterator.h"

#include "object/iterators.h"
#include "object/text/text.h"

typedef struct TextIterator {
    Object object;
    Field text; /* EMPTY once exhausted */
    size_t offset;
} TextIterator;

static Value finish(TextIterator *iterator)
{
    gc_init(iterator->text, EMPTY);
    return EMPTY;
}

static Value next_character(Vm *vm, Value self)
{
    TextIterator *iterator = (TextIterator *)self;

    if (!iterator->text || iterator->offset >= as_str(iterator->text)->size)
        return finish(iterator);
    const char *at = as_str(iterator->text)->data + iterator->offset;
    if ((uint8_t)*at < 0x80) {
        iterator->offset++;
        return to_value(vm->roots.ascii_characters[(uint8_t)*at]);
    }
    Str *character = str_from_code_point(vm, utf8_peek(at));
    iterator->offset += character->size;
    return to_value(character);
}

static Value next_byte(Vm *vm, Value self)
{
    TextIterator *iterator = (TextIterator *)self;

    if (!iterator->text)
        return EMPTY;
    Text text = text_of(iterator->text);
    return iterator->offset < text.size ? small_int((uint8_t)text.data[iterator->offset++]) : finish(iterator);
}

static int64_t next_index(Vm *vm, const TextIterator *iterator)
{
    Value text = iterator->text;
    return (int64_t)(is_str(text) ? str_index_of(vm, as_str(text), iterator->offset) : iterator->offset);
}

static Value iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    const TextIterator *iterator = (TextIterator *)self;
    int64_t remaining = iterator->text ? (int64_t)text_of(iterator->text).length - next_index(vm, iterator) : 0;

    return small_int(MAX(remaining, 0));
}

static Value iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value iter = builtin_named(vm, "iter");
    const TextIterator *iterator = (TextIterator *)self;

    if (iterator->text)
        return TUPLE(vm, iter, TUPLE(vm, iterator->text), small_int(next_index(vm, iterator)));
    bool is_of_str = type_of(vm, self)->slots.next == next_character;
    return TUPLE(vm, iter, TUPLE(vm, is_of_str ? to_value(vm->roots.empty_str) : to_value(vm->roots.empty_tuple)));
}

static Value iterator_set_state(Vm *vm, Value self, const Arg *arg)
{
    TextIterator *iterator = (TextIterator *)self;

    if (iterator->text) {
        size_t index = MIN((size_t)MAX(arg[0].index, 0), text_of(iterator->text).length);
        iterator->offset = is_str(iterator->text) ? str_offset_of(vm, as_str(iterator->text), index) : index;
    }
    return NONE;
}

static const Method iterator_methods[] = {
    {"__length_hint__()", iterator_length_hint, "How many items remain."},
    {"__reduce__()", iterator_reduce, "How to pickle the iterator."},
    {"__setstate__(index: index, /)", iterator_set_state, "Move to an index."},
    {0},
};

#define ITERATOR_SPEC(type_name, step)                                                                 \
    {                                                                                                  \
        .name = (type_name), .size = sizeof(TextIterator), .traced = TRACED(TextIterator, text, text), \
        .slots = {.iter = iter_self, .next = (step)}, .methods = iterator_methods,                     \
    }

static const TypeSpec str_iterator_spec = ITERATOR_SPEC("str_iterator", next_character);
static const TypeSpec ascii_iterator_spec = ITERATOR_SPEC("str_ascii_iterator", next_character);
static const TypeSpec bytes_iterator_spec = ITERATOR_SPEC("bytes_iterator", next_byte);
static const TypeSpec bytearray_iterator_spec = ITERATOR_SPEC("bytearray_iterator", next_byte);

Value text_iter(Vm *vm, Value self)
{
    const TypeSpec *spec = is_bytes(self) ? &bytes_iterator_spec : &bytearray_iterator_spec;

    if (is_str(self))
        spec = str_is_ascii(as_str(self)) ? &ascii_iterator_spec : &str_iterator_spec;
    TextIterator *iterator = NEW(vm, *spec);
    gc_set(vm, iterator, text, self);
    return to_value(iterator);
}
