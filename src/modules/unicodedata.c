/* The unicodedata module. Its functions are also the methods of ucd_3_2_0, which answers as Unicode 3.2 did. */
#include "base/unicode.h"
#include "base/utf8.h"
#include "object/builder.h"
#include "object/module.h"
#include "object/object.h"

static UnicodeEdition edition_of(Value self)
{
    return is_module(self) ? UNICODE_CURRENT : UNICODE_3_2;
}

static uint32_t character_of(Vm *vm, Value argument, const char *what)
{
    if (!is_str(argument) || as_str(argument)->length != 1)
        raise_error(vm, EXC_TypeError, "%s must be a unicode character, not %T", what, argument);
    return utf8_peek(as_str(argument)->data);
}

static const UnicodeProperties *properties_of(Vm *vm, Value self, Value argument, const char *what)
{
    return unicode_properties(character_of(vm, argument, what), edition_of(self));
}

static bool is_assigned(Value self, uint32_t code_point)
{
    return strcmp(unicode_properties(code_point, edition_of(self))->category, "Cn") != 0;
}

static Value default_or_raise(Vm *vm, Value fallback, const char *message)
{
    if (!fallback)
        raise_error(vm, EXC_ValueError, "%s", message);
    return fallback;
}

static Value ucd_decimal(Vm *vm, Value self, const Arg *arg)
{
    const UnicodeProperties *properties = properties_of(vm, self, arg[0].value, "decimal() argument 1");
    return properties->decimal >= 0 ? small_int(properties->decimal)
                                    : default_or_raise(vm, arg[1].value, "not a decimal");
}

static Value ucd_digit(Vm *vm, Value self, const Arg *arg)
{
    int digit = unicode_digit(character_of(vm, arg[0].value, "digit() argument 1"));
    return digit >= 0 ? small_int(digit) : default_or_raise(vm, arg[1].value, "not a digit");
}

static Value ucd_numeric(Vm *vm, Value self, const Arg *arg)
{
    const UnicodeProperties *properties = properties_of(vm, self, arg[0].value, "numeric() argument 1");
    return properties->numeric ? float_new(vm, unicode_numeric_value(properties))
                               : default_or_raise(vm, arg[1].value, "not a numeric character");
}

static Value ucd_category(Vm *vm, Value self, const Arg *arg)
{
    return to_value(static_name(vm, properties_of(vm, self, arg[0].value, "category() argument")->category));
}

static Value ucd_bidirectional(Vm *vm, Value self, const Arg *arg)
{
    return to_value(static_name(vm, properties_of(vm, self, arg[0].value, "bidirectional() argument")->bidirectional));
}

static Value ucd_east_asian_width(Vm *vm, Value self, const Arg *arg)
{
    return to_value(
        static_name(vm, properties_of(vm, self, arg[0].value, "east_asian_width() argument")->east_asian_width));
}

static Value ucd_combining(Vm *vm, Value self, const Arg *arg)
{
    return small_int(properties_of(vm, self, arg[0].value, "combining() argument")->combining);
}

static Value ucd_mirrored(Vm *vm, Value self, const Arg *arg)
{
    return small_int(properties_of(vm, self, arg[0].value, "mirrored() argument")->mirrored);
}

static Value ucd_decomposition(Vm *vm, Value self, const Arg *arg)
{
    uint32_t code_point = character_of(vm, arg[0].value, "decomposition() argument"),
             parts[UNICODE_MAX_DECOMPOSITION_LENGTH];
    const char *tag = "";
    size_t count = is_assigned(self, code_point) ? unicode_decomposition(code_point, &tag, parts) : 0;
    Builder text;

    builder_start(&text);
    builder_add_text(vm, &text, tag);
    for (size_t i = 0; i < count; i++) {
        if (text.size)
            builder_add_byte(vm, &text, ' ');
        for (int shift = parts[i] > 0xFFFF ? 16 : 12; shift >= 0; shift -= 4)
            builder_add_byte(vm, &text, "0123456789ABCDEF"[parts[i] >> shift & 15]);
    }
    return to_value(builder_to_str(vm, &text));
}

static Value ucd_name(Vm *vm, Value self, const Arg *arg)
{
    uint32_t code_point = character_of(vm, arg[0].value, "name() argument 1");
    char name[UNICODE_NAME_SIZE];
    size_t size = is_assigned(self, code_point) ? unicode_name(code_point, name) : 0;

    return size ? to_value(str_from_utf8(vm, name, size)) : default_or_raise(vm, arg[1].value, "no such name");
}

static Str *from_code_points(Vm *vm, const uint32_t *code_points, size_t count)
{
    Builder text;

    builder_start(&text);
    for (size_t i = 0; i < count; i++)
        builder_add_code_point(vm, &text, code_points[i]);
    return builder_to_str(vm, &text);
}

/* Unicode 3.2 had no aliases and no named sequences. */
static bool is_proper_name(const Str *name, uint32_t code_point)
{
    char proper[UNICODE_NAME_SIZE];
    return unicode_name(code_point, proper) == name->size && strncasecmp(proper, name->data, name->size) == 0;
}

static Value ucd_lookup(Vm *vm, Value self, const Arg *arg)
{
    Str *name = arg[0].str;
    uint32_t found[UNICODE_MAX_SEQUENCE_LENGTH];
    size_t count =
        unicode_lookup(name->data, name->size, found) ? 1 : unicode_lookup_sequence(name->data, name->size, found);

    if (!count || (edition_of(self) == UNICODE_3_2 && !is_proper_name(name, found[0])))
        raise_error(vm, EXC_KeyError, "undefined character name '%U'", name);
    return to_value(from_code_points(vm, found, count));
}

static UnicodeForm parse_form(Vm *vm, const Str *name)
{
    static const char *const names[] = {
        [FORM_NFC] = "NFC", [FORM_NFD] = "NFD", [FORM_NFKC] = "NFKC", [FORM_NFKD] = "NFKD"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_equals_text(name, names[i]))
            return (UnicodeForm)i;
    }
    raise_error(vm, EXC_ValueError, "invalid normalization form");
}

static Value ucd_normalize(Vm *vm, Value self, const Arg *arg)
{
    Str *text = arg[1].str;

    if (!text->size)
        return to_value(text);
    UnicodeForm form = parse_form(vm, arg[0].str);
    if (unicode_is_surely_normalized(text->data, text->size, form))
        return to_value(text);
    uint32_t *room =
        heap_payload(vm, heap_array_size(vm, unicode_normalize_room(text->data, text->size, form), sizeof *room));
    return to_value(
        from_code_points(vm, room, unicode_normalize(text->data, text->size, form, edition_of(self), room)));
}

static Value ucd_is_normalized(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(str_equal(as_str(ucd_normalize(vm, self, arg)), arg[1].str));
}

static const Method functions[] = {
    {"decimal(chr, default = ?, /)", ucd_decimal, "Return a character's value as a decimal digit."},
    {"digit(chr, default = ?, /)", ucd_digit, "Return a character's value as a digit of any kind."},
    {"numeric(chr, default = ?, /)", ucd_numeric, "Return a character's value as a number."},
    {"category(chr, /)", ucd_category, "Return a character's general category."},
    {"bidirectional(chr, /)", ucd_bidirectional, "Return a character's bidirectional class."},
    {"east_asian_width(chr, /)", ucd_east_asian_width, "Return a character's East Asian width."},
    {"combining(chr, /)", ucd_combining, "Return a character's canonical combining class."},
    {"mirrored(chr, /)", ucd_mirrored, "Return 1 if a character is mirrored in right-to-left text, else 0."},
    {"decomposition(chr, /)", ucd_decomposition, "Return a character's decomposition as the database writes it."},
    {"name(chr, default = ?, /)", ucd_name, "Return a character's name."},
    {"lookup(name: str, /)", ucd_lookup, "Return the character, or the sequence, that has this name."},
    {"normalize(form: str, unistr: str, /)", ucd_normalize, "Return text in the form 'NFC', 'NFD', 'NFKC' or 'NFKD'."},
    {"is_normalized(form: str, unistr: str, /)", ucd_is_normalized, "Return whether text is in a normal form already."},
    {0},
};

static Value ucd_version(Vm *vm, Value self)
{
    return to_value(NAME("3.2.0"));
}

static const TypeSpec ucd_spec = {
    .name = "unicodedata.UCD",
    .doc = "An older edition of the Unicode database.",
    .size = sizeof(Object),
    .methods = functions,
    .accessors = (const Accessor[]){{"unidata_version", ucd_version}, {0}},
};

static void unicodedata_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "unidata_version", to_value(NAME(UNICODE_VERSION)));
    module_add(vm, module, "ucd_3_2_0", to_value(NEW(vm, ucd_spec)));
}

const ModuleSpec unicodedata_module = {
    .name = "unicodedata",
    .doc = "The Unicode character database.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&ucd_spec, NULL},
    .populate = unicodedata_populate,
};
