/* str.translate and str.maketrans. */
#include "object/str/translate.h"

#include "object/text/text.h"

typedef struct Lookup {
    Value table, key, found;
} Lookup;

static void look_up(Vm *vm, void *data)
{
    Lookup *lookup = data;
    lookup->found = get_item(vm, lookup->table, lookup->key);
}

Value character_map_get(Vm *vm, Value table, uint32_t character)
{
    Lookup lookup = {table, small_int(character), EMPTY};

    if (is_exact_dict(table))
        return dict_get(vm, as_dict(table), lookup.key);
    Value error = protect(vm, look_up, &lookup);
    if (error && !exception_is(vm, error, EXC_LookupError))
        rethrow(vm, error);
    return lookup.found;
}

/* What a character becomes: a code point as a small int, or a str. */
static Value translation_of(Vm *vm, Value table, uint32_t character)
{
    Value found = character_map_get(vm, table, character);

    if (!found)
        return small_int(character);
    if (found == NONE)
        return to_value(vm->roots.empty_str);
    if (is_str(found))
        return found;
    if (!is_int(found))
        raise_error(vm, EXC_TypeError, "character mapping must return integer, None or str");
    ptrdiff_t code_point = to_ptrdiff_clamped(vm, found);
    if (code_point < 0 || code_point > MAX_CODE_POINT)
        raise_error(vm, EXC_ValueError, "character mapping must be in range(0x110000)");
    return small_int(code_point);
}

Value str_translate(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    Value ascii[128] = {0};
    Builder builder;

    builder_start(&builder);
    for (const char *at = text.data; at < text_end(&text);) {
        uint32_t character = utf8_decode(&at);
        Value translation = character < COUNT_OF(ascii) ? ascii[character] : EMPTY;

        if (!translation) {
            translation = translation_of(vm, arg[0].value, character);
            if (character < COUNT_OF(ascii))
                ascii[character] = translation;
        }
        if (!is_small_int(translation))
            builder_add_str(vm, &builder, as_str(translation));
        else if (as_small_int(translation) < 0x80)
            builder_add_byte(vm, &builder, (int)as_small_int(translation));
        else
            builder_add_code_point(vm, &builder, (uint32_t)as_small_int(translation));
    }
    return to_value(builder_to_str(vm, &builder));
}

static Dict *table_from_dict(Vm *vm, Value source)
{
    if (!is_exact_dict(source))
        raise_error(vm, EXC_TypeError, "if you give only one argument to maketrans it must be a dict");
    Dict *table = dict_new(vm);
    Value key, value;

    for (size_t position = 0; dict_next(as_dict(source), &position, &key, &value);) {
        if (is_str(key) && as_str(key)->length != 1)
            raise_error(vm, EXC_ValueError, "string keys in translate table must be of length 1");
        if (!is_str(key) && !is_int(key))
            raise_error(vm, EXC_TypeError, "keys in translate table must be strings or integers");
        dict_set(vm, table, is_str(key) ? small_int(utf8_peek(as_str(key)->data)) : key, value);
    }
    return table;
}

Value str_maketrans(Vm *vm, Value self, const Arg *arg)
{
    const Str *to = arg[1].str, *deleted = arg[2].str ? arg[2].str : vm->roots.empty_str;

    if (!to)
        return to_value(table_from_dict(vm, arg[0].value));
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "first maketrans argument must be a string if there is a second argument");
    const Str *from = arg[0].str;
    if (from->length != to->length)
        raise_error(vm, EXC_ValueError, "the first two maketrans arguments must have equal length");

    Dict *table = dict_new(vm);
    for (const char *key = from->data, *value = to->data; key < from->data + from->size;)
        dict_set(vm, table, small_int(utf8_decode(&key)), small_int(utf8_decode(&value)));
    for (const char *key = deleted->data; key < deleted->data + deleted->size;)
        dict_set(vm, table, small_int(utf8_decode(&key)), NONE);
    return to_value(table);
}
