/* re.Match. Its subject may be a bytearray that has since shrunk, so offsets are clamped whenever they are used. */
#include "modules/regex/regex.h"

#define NOT_CAPTURED SIZE_MAX

typedef struct Match {
    Object object;
    REF(Pattern) pattern;
    Field string;
    size_t start, end; /* pos and endpos */
    size_t last_group;
    size_t offsets[]; /* a start and an end for each group */
} Match;

Value match_new(Vm *vm, Pattern *pattern, const Window *window, const Matcher *matcher)
{
    size_t count = 2 * (size_t)pattern->program.group_count + 2;
    Match *match = object_new_sized(vm, type_from_spec(vm, &match_spec), sizeof(Match) + count * sizeof(size_t));

    gc_set(vm, match, pattern, pattern);
    gc_set(vm, match, string, window->string);
    match->start = window->start;
    match->end = window->end;
    match->last_group = matcher->last_group;
    for (size_t i = 0; i < count; i++) {
        bool captured = group_is_captured(&matcher->registers[i & ~(size_t)1]);
        match->offsets[i] = captured ? (size_t)(matcher->registers[i] - matcher->subject.data) : NOT_CAPTURED;
    }
    return to_value(match);
}

static size_t group_count(const Match *match)
{
    return match->pattern->program.group_count;
}

static size_t group_number(Vm *vm, const Match *match, Value group)
{
    Value number =
        is_small_int(group) || has_index(vm, group) ? group : dict_get(vm, match->pattern->group_numbers, group);
    ptrdiff_t index = !number ? -1 : is_small_int(number) ? as_small_int(number) : to_ptrdiff_clamped(vm, number);

    if (index < 0 || (size_t)index > group_count(match))
        raise_error(vm, EXC_IndexError, "no such group");
    return (size_t)index;
}

static const char *position_in(const Text *subject, size_t offset)
{
    return offset == NOT_CAPTURED ? NULL : subject->data + MIN(offset, subject->size);
}

static Value group_text(Vm *vm, const Match *match, size_t number, Value otherwise)
{
    const size_t *offsets = &match->offsets[2 * number];

    if (offsets[0] == NOT_CAPTURED)
        return otherwise;

    Loans loans = {0};
    Text subject = subject_of(vm, &loans, match->string);
    Value text = text_piece(vm, &subject, position_in(&subject, offsets[0]), position_in(&subject, offsets[1]));
    loans_end(vm, &loans);
    return text;
}

static Value index_at(Vm *vm, const Match *match, size_t offset)
{
    if (offset == NOT_CAPTURED)
        return small_int(-1);
    return small_int((int64_t)(is_str(match->string) ? str_index_of(vm, as_str(match->string), offset) : offset));
}

static Value group_span(Vm *vm, const Match *match, size_t number)
{
    return TUPLE(vm, index_at(vm, match, match->offsets[2 * number]),
                 index_at(vm, match, match->offsets[2 * number + 1]));
}

static Value match_get_item(Vm *vm, Value self, Value group)
{
    return group_text(vm, (Match *)self, group_number(vm, (Match *)self, group), NONE);
}

static Value match_group(Vm *vm, Value self, const Arg *arg)
{
    const Args *groups = arg[0].rest;

    if (groups->count <= 1)
        return match_get_item(vm, self, groups->count ? groups->values[0] : small_int(0));
    Tuple *texts = tuple_new(vm, groups->count);
    for (size_t i = 0; i < texts->len; i++)
        tuple_set(vm, texts, i, match_get_item(vm, self, groups->values[i]));
    return to_value(texts);
}

static Value match_groups(Vm *vm, Value self, const Arg *arg)
{
    Tuple *texts = tuple_new(vm, group_count((Match *)self));

    for (size_t i = 0; i < texts->len; i++)
        tuple_set(vm, texts, i, group_text(vm, (Match *)self, i + 1, arg[0].value));
    return to_value(texts);
}

static Value match_groupdict(Vm *vm, Value self, const Arg *arg)
{
    Match *match = (Match *)self;
    Dict *texts = dict_new(vm);
    Value name;

    for (size_t position = 0; dict_next(match->pattern->group_numbers, &position, &name, NULL);)
        dict_set(vm, texts, name, group_text(vm, match, group_number(vm, match, name), arg[0].value));
    return to_value(texts);
}

static Value match_start(Vm *vm, Value self, const Arg *arg)
{
    Match *match = (Match *)self;
    return index_at(vm, match, match->offsets[2 * group_number(vm, match, arg[0].value)]);
}

static Value match_end(Vm *vm, Value self, const Arg *arg)
{
    Match *match = (Match *)self;
    return index_at(vm, match, match->offsets[2 * group_number(vm, match, arg[0].value) + 1]);
}

static Value match_span(Vm *vm, Value self, const Arg *arg)
{
    return group_span(vm, (Match *)self, group_number(vm, (Match *)self, arg[0].value));
}

static Value match_expand(Vm *vm, Value self, const Arg *arg)
{
    Match *match = (Match *)self;
    Tuple *template = template_parse(vm, match->pattern, arg[0].value);
    size_t count = 2 * group_count(match) + 2;
    const char **positions = heap_payload(vm, count * sizeof *positions);
    Loans loans = {0};
    Text subject = subject_of(vm, &loans, match->string);
    Builder result;

    for (size_t i = 0; i < count; i++)
        positions[i] = position_in(&subject, match->offsets[i]);
    builder_start(&result);
    template_expand(vm, &result, template, match->pattern, &subject, positions);
    loans_end(vm, &loans);
    return text_from_builder(vm, subject.kind, &result);
}

static Value match_lastindex(Vm *vm, Value self)
{
    size_t number = ((Match *)self)->last_group;
    return number ? small_int((int64_t)number) : NONE;
}

static Value match_lastgroup(Vm *vm, Value self)
{
    Match *match = (Match *)self;
    const Tuple *names = match->pattern->group_names;

    return match->last_group && match->last_group < names->len ? names->items[match->last_group] : NONE;
}

static Value match_regs(Vm *vm, Value self)
{
    Tuple *spans = tuple_new(vm, group_count((Match *)self) + 1);

    for (size_t i = 0; i < spans->len; i++)
        tuple_set(vm, spans, i, group_span(vm, (Match *)self, i));
    return to_value(spans);
}

static Value match_pos(Vm *vm, Value self)
{
    return index_at(vm, (Match *)self, ((Match *)self)->start);
}

static Value match_endpos(Vm *vm, Value self)
{
    return index_at(vm, (Match *)self, ((Match *)self)->end);
}

static Value match_repr(Vm *vm, Value self)
{
    Match *match = (Match *)self;
    Str *text = value_repr(vm, group_text(vm, match, 0, NONE));

    return to_value(str_format(vm, "<re.Match object; span=%R, match=%U>", group_span(vm, match, 0),
                               str_slice(vm, text, 0, MIN(text->length, 50))));
}

static const Method match_methods[] = {
    {"group(*groups)", match_group, "The text of a group, by number or name; of the whole match; or of several."},
    {"groups(default = None)", match_groups, "The text of every group, with default for those that took no part."},
    {"groupdict(default = None)", match_groupdict, "The text of each named group, by its name."},
    {"start(group = 0, /)", match_start, "The index where the group starts, or -1."},
    {"end(group = 0, /)", match_end, "The index where the group ends, or -1."},
    {"span(group = 0, /)", match_span, "The group's start and end."},
    {"expand(template)", match_expand, "The template with its escapes and references replaced, as by sub."},
    {"__copy__()", regex_copy},
    {"__deepcopy__(memo, /)", regex_copy},
    {0},
};

static const Accessor match_accessors[] = {
    {"lastindex", match_lastindex, NULL, "The number of the group that closed last, or None."},
    {"lastgroup", match_lastgroup, NULL, "The name of the group that closed last, or None."},
    {"regs", match_regs, NULL, "The span of the match, and of each group."},
    {"pos", match_pos, NULL, "The index where matching began."},
    {"endpos", match_endpos, NULL, "The index that matching could not pass."},
    {0},
};

static const Member match_members[] = {
    {"string", offsetof(Match, string), 0, "What was matched against."},
    {"re", offsetof(Match, pattern), 0, "The pattern."},
    {0},
};

const TypeSpec match_spec = {
    .name = "re.Match",
    .doc = "Where a pattern and its groups matched. Always true.",
    .size = sizeof(Match),
    .flags = TYPE_VARIABLE_SIZE | TYPE_GENERIC | TYPE_MAPPING_ONLY,
    .traced = TRACED(Match, pattern, string),
    .slots = {.repr = match_repr, .get_item = match_get_item},
    .methods = match_methods,
    .accessors = match_accessors,
    .members = match_members,
};
