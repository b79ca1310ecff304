/* str.format: parsing a template and filling its fields. */
#include "object/str/template.h"

#include "object/format_spec.h"
#include "object/text/text.h"

typedef enum Numbering { NUMBERING_UNDECIDED, NUMBERING_AUTOMATIC, NUMBERING_MANUAL } Numbering;

typedef struct Filler {
    const Args *args; /* NULL for format_map */
    Value mapping;
    Numbering numbering;
    size_t next_number;
    FieldRenderer *render; /* or NULL */
} Filler;

/* A field's spec may have fields, but theirs may not. */
enum { MAX_NESTING = 2 };

static NORETURN void fail(Vm *vm, const char *message)
{
    raise_error(vm, EXC_ValueError, "%s", message);
}

Str *excerpt_to_str(Vm *vm, Excerpt excerpt)
{
    return str_from_utf8(vm, excerpt.start, (size_t)(excerpt.end - excerpt.start));
}

/* Reads a field's name, and gives the character that ended it. */
static char read_field_name(Vm *vm, Excerpt *rest, TemplatePart *part)
{
    part->name.start = rest->start;
    while (rest->start < rest->end) {
        char next = *rest->start++;
        if (next == '}' || next == ':' || next == '!') {
            part->name.end = rest->start - 1;
            return next;
        }
        if (next == '{')
            fail(vm, "unexpected '{' in field name");
        while (next == '[' && rest->start < rest->end && *rest->start != ']')
            rest->start++;
    }
    fail(vm, "expected '}' before end of string");
}

static void read_spec(Vm *vm, Excerpt *rest, TemplatePart *part)
{
    part->spec.start = rest->start;
    for (size_t depth = 1; rest->start < rest->end;) {
        char next = *rest->start++;
        if (next == '{') {
            part->spec_has_fields = true;
            depth++;
        } else if (next == '}' && --depth == 0) {
            part->spec.end = rest->start - 1;
            return;
        }
    }
    fail(vm, "unmatched '{' in format spec");
}

static void read_field(Vm *vm, Excerpt *rest, TemplatePart *part)
{
    char next = read_field_name(vm, rest, part);

    part->has_field = true;
    part->spec = (Excerpt){rest->start, rest->start};
    if (next == '!') {
        if (rest->start == rest->end)
            fail(vm, "end of string while looking for conversion specifier");
        part->conversion = utf8_decode(&rest->start);
        next = (char)(rest->start < rest->end ? *rest->start++ : ':');
        if (next != ':' && next != '}')
            fail(vm, "expected ':' after conversion specifier");
    }
    if (next == ':')
        read_spec(vm, rest, part);
}

bool template_next_part(Vm *vm, Excerpt *rest, TemplatePart *part)
{
    const char *at = rest->start;

    if (at == rest->end)
        return false;
    while (at < rest->end && *at != '{' && *at != '}')
        at++;
    *part = (TemplatePart){.literal = {rest->start, at}};
    if (at == rest->end) {
        rest->start = at;
    } else if (at + 1 < rest->end && at[1] == at[0]) {
        part->literal.end++;
        rest->start = at + 2;
    } else if (*at == '}' || at + 1 == rest->end) {
        raise_error(vm, EXC_ValueError, "Single '%c' encountered in format string", *at);
    } else {
        rest->start = at + 1;
        read_field(vm, rest, part);
    }
    return true;
}

static Value number_or_name(Vm *vm, Excerpt name)
{
    const char *at = name.start;
    ptrdiff_t number = format_read_count(vm, &at, name.end);

    return number >= 0 && at == name.end ? int_from_int64(vm, number) : to_value(excerpt_to_str(vm, name));
}

static Excerpt take_name(Excerpt *rest)
{
    const char *start = rest->start;

    while (rest->start < rest->end && *rest->start != '.' && *rest->start != '[')
        rest->start++;
    return (Excerpt){start, rest->start};
}

static Excerpt take_key(Vm *vm, Excerpt *rest)
{
    Excerpt key = {rest->start, memchr(rest->start, ']', (size_t)(rest->end - rest->start))};

    if (!key.end)
        fail(vm, "Missing ']' in format string");
    rest->start = key.end + 1;
    return key;
}

Value field_name_first(Vm *vm, Excerpt *rest)
{
    return number_or_name(vm, take_name(rest));
}

Value field_name_next(Vm *vm, Excerpt *rest, bool *is_attribute)
{
    if (rest->start == rest->end)
        return EMPTY;
    char opener = *rest->start++;
    if (opener != '.' && opener != '[')
        fail(vm, "Only '.' or '[' may follow ']' in format field specifier");
    *is_attribute = opener == '.';

    Excerpt name = *is_attribute ? take_name(rest) : take_key(vm, rest);
    if (name.start == name.end)
        fail(vm, "Empty attribute in format string");
    return *is_attribute ? to_value(excerpt_to_str(vm, name)) : number_or_name(vm, name);
}

static Value keyword_argument(Vm *vm, const Filler *filler, Str *name)
{
    const Args *args = filler->args;

    if (!args)
        return get_item(vm, filler->mapping, to_value(name));
    for (size_t i = 0; args->keywords && i < args->keywords->len; i++) {
        if (str_equal(as_str(args->keywords->items[i]), name))
            return args->values[args->count + i];
    }
    raise_key_error(vm, to_value(name));
}

/* `number` is EMPTY for the next in turn. */
static Value positional_argument(Vm *vm, Filler *filler, Value number)
{
    if (!number && filler->numbering == NUMBERING_MANUAL)
        fail(vm, "cannot switch from manual field specification to automatic field numbering");
    if (number && filler->numbering == NUMBERING_AUTOMATIC)
        fail(vm, "cannot switch from automatic field numbering to manual field specification");
    filler->numbering = number ? NUMBERING_MANUAL : NUMBERING_AUTOMATIC;
    if (!filler->args)
        fail(vm, "Format string contains positional fields");

    size_t index = number ? (size_t)to_ptrdiff(vm, number) : filler->next_number++;
    if (index >= filler->args->count)
        raise_error(vm, EXC_IndexError, "Replacement index %zu out of range for positional args tuple", index);
    return filler->args->values[index];
}

static Value field_value(Vm *vm, Filler *filler, Excerpt name)
{
    Excerpt first = take_name(&name);
    Value key = first.start == first.end ? EMPTY : number_or_name(vm, first);
    Value value = key && is_str(key) ? keyword_argument(vm, filler, as_str(key)) : positional_argument(vm, filler, key);
    bool is_attribute;

    while ((key = field_name_next(vm, &name, &is_attribute)))
        value = is_attribute ? get_attr(vm, value, str_intern(vm, as_str(key))) : get_item(vm, value, key);
    return value;
}

static Value convert(Vm *vm, Value value, uint32_t conversion)
{
    switch (conversion) {
    case 0:
        return value;
    case 'r':
        return to_value(value_repr(vm, value));
    case 's':
        return to_value(value_str(vm, value));
    case 'a':
        return to_value(value_ascii(vm, value));
    default:
        if (conversion > ' ' && conversion <= '~')
            raise_error(vm, EXC_ValueError, "Unknown conversion specifier %c", conversion);
        raise_error(vm, EXC_ValueError, "Unknown conversion specifier \\x%x", conversion);
    }
}

static Str *fill(Vm *vm, Filler *filler, Excerpt template, int nesting)
{
    Builder builder;
    TemplatePart part;

    if (nesting == MAX_NESTING)
        fail(vm, "Max string recursion exceeded");
    builder_start(&builder);
    while (template_next_part(vm, &template, &part)) {
        builder_add(vm, &builder, part.literal.start, (size_t)(part.literal.end - part.literal.start));
        if (!part.has_field)
            continue;
        Value value = convert(vm, field_value(vm, filler, part.name), filler->render ? 0 : part.conversion);
        Str *spec = NULL;
        if (part.spec.start != part.spec.end)
            spec = part.spec_has_fields ? fill(vm, filler, part.spec, nesting + 1) : excerpt_to_str(vm, part.spec);
        if (filler->render)
            builder_add_str(vm, &builder, filler->render(vm, value, part.conversion, spec));
        else
            builder_add_str(vm, &builder, !spec && is_exact_str(value) ? as_str(value) : value_format(vm, value, spec));
    }
    return builder_to_str(vm, &builder);
}

static Value fill_template(Vm *vm, Str *template, Filler filler)
{
    return to_value(fill(vm, &filler, (Excerpt){template->data, template->data + template->size}, 0));
}

Str *template_fill_with(Vm *vm, Str *template, const Args *args, FieldRenderer *render)
{
    return as_str(fill_template(vm, template, (Filler){.args = args, .render = render}));
}

Value template_format(Vm *vm, Value self, const Arg *arg)
{
    return fill_template(vm, as_str(self), (Filler){.args = arg[0].rest});
}

Value template_format_map(Vm *vm, Value self, const Arg *arg)
{
    return fill_template(vm, as_str(self), (Filler){.mapping = arg[0].value});
}
