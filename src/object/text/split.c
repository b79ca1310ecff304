/* The methods that cut text: split, splitlines, partition and strip. */
#include "heap/interrupt.h"
#include "object/text/text.h"

enum { EXPECTED_PIECES = 6, LONG_SET = 64 };

/* Passes over characters that are space, or over those that are not. */
ALWAYS_INLINE const char *skip_forward(const Text *text, const char *at, const char *end, bool space)
{
    for (const char *next = at; at < end && text_is_space(text, text_next(text, &next)) == space;)
        at = next;
    return at;
}

ALWAYS_INLINE const char *skip_backward(const Text *text, const char *start, const char *at, bool space)
{
    for (const char *next = at; at > start && text_is_space(text, text_previous(text, &next)) == space;)
        at = next;
    return at;
}

static Text separator_argument(Vm *vm, Value self, Value argument, const char *complaint)
{
    Text separator = text_argument(vm, self, argument, complaint);

    if (separator.size == 0)
        raise_error(vm, EXC_ValueError, "empty separator");
    return separator;
}

static void split_at_space(Vm *vm, List *pieces, Text text, size_t cuts)
{
    const char *at = text.data, *end = text_end(&text);

    while ((at = skip_forward(&text, at, end, true)) < end) {
        const char *word = at;
        at = cuts-- ? skip_forward(&text, at, end, false) : end;
        list_append(vm, pieces, text_piece(vm, &text, word, at));
    }
}

static void split_at_space_backward(Vm *vm, List *pieces, Text text, size_t cuts)
{
    const char *at = text_end(&text);

    while ((at = skip_backward(&text, text.data, at, true)) > text.data) {
        const char *word_end = at;
        at = cuts-- ? skip_backward(&text, text.data, at, false) : text.data;
        list_append(vm, pieces, text_piece(vm, &text, at, word_end));
    }
}

static void split_at(Vm *vm, List *pieces, Text text, const Text *separator, size_t cuts)
{
    const char *at = text.data, *end = text_end(&text), *found;

    for (; cuts && (found = search_forward(at, (size_t)(end - at), separator->data, separator->size)); cuts--) {
        list_append(vm, pieces, text_piece(vm, &text, at, found));
        at = found + separator->size;
    }
    list_append(vm, pieces, text_piece(vm, &text, at, end));
}

static void split_at_backward(Vm *vm, List *pieces, Text text, const Text *separator, size_t cuts)
{
    const char *start = text.data, *at = text_end(&text), *found;

    for (; cuts && (found = search_backward(start, (size_t)(at - start), separator->data, separator->size)); cuts--) {
        list_append(vm, pieces, text_piece(vm, &text, found + separator->size, at));
        at = found;
    }
    list_append(vm, pieces, text_piece(vm, &text, start, at));
}

static List *split(Vm *vm, Value self, const Arg *arg, bool backward)
{
    size_t cuts = arg[1].index < 0 ? SIZE_MAX : (size_t)arg[1].index;
    List *pieces = list_new(vm, MIN(cuts, EXPECTED_PIECES - 1) + 1);

    if (arg[0].value == NONE) {
        (backward ? split_at_space_backward : split_at_space)(vm, pieces, text_of(self), cuts);
    } else {
        Text separator = separator_argument(vm, self, arg[0].value, "must be str or None, not %T");
        (backward ? split_at_backward : split_at)(vm, pieces, text_of(self), &separator, cuts);
    }
    return pieces;
}

Value text_split(Vm *vm, Value self, const Arg *arg)
{
    return to_value(split(vm, self, arg, false));
}

Value text_rsplit(Vm *vm, Value self, const Arg *arg)
{
    List *pieces = split(vm, self, arg, true);

    for (size_t i = 0; i < pieces->len / 2; i++) {
        Field *front = &pieces->items[i], *back = &pieces->items[pieces->len - 1 - i];
        Value first = *front;
        gc_store(vm, pieces, front, *back);
        gc_store(vm, pieces, back, first);
    }
    return to_value(pieces);
}

/* Finds the next line break, and sets *after to its end. Both are the end of the text if there is none. */
static const char *find_line_break(const Text *text, const char *at, const char **after)
{
    const char *end = text_end(text);

    for (;; at = *after) {
        while (at < end && (int8_t)*at >= ' ')
            at++;
        *after = at;
        if (at == end)
            return end;
        uint32_t character = text_next(text, after);
        if (character == '\r' && *after < end && **after == '\n')
            ++*after;
        if (character == '\n' || character == '\r' ||
            (text->kind == KIND_STR && unicode_is(character, UNICODE_LINE_BREAK)))
            return at;
    }
}

Value text_splitlines(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    List *lines = list_new(vm, EXPECTED_PIECES);

    for (const char *at = text.data, *next; at < text_end(&text); at = next) {
        const char *line_end = find_line_break(&text, at, &next);
        list_append(vm, lines, text_piece(vm, &text, at, arg[0].flag ? next : line_end));
    }
    return to_value(lines);
}

static Value partition(Vm *vm, Value self, Value argument, bool backward)
{
    Text separator = separator_argument(vm, self, argument, "must be str, not %T");
    Text text = text_of(self);
    const char *found =
        (backward ? search_backward : search_forward)(text.data, text.size, separator.data, separator.size);
    const char *cut = found ? found : backward ? text.data : text_end(&text);
    const char *after = found ? found + separator.size : cut;
    Value middle = found && text.kind != KIND_BYTEARRAY ? argument : text_piece(vm, &text, cut, after);

    return TUPLE(vm, text_piece(vm, &text, text.data, cut), middle, text_piece(vm, &text, after, text_end(&text)));
}

Value text_partition(Vm *vm, Value self, const Arg *arg)
{
    return partition(vm, self, arg[0].value, false);
}

Value text_rpartition(Vm *vm, Value self, const Arg *arg)
{
    return partition(vm, self, arg[0].value, true);
}

/* Whether the character between two positions is one of `set`. */
ALWAYS_INLINE bool is_one_of(Vm *vm, const Text *set, const char *start, const char *end)
{
    if (set->size == 1)
        return *start == *set->data;
    if (UNLIKELY(set->size > LONG_SET))
        vm_poll_signals(vm);
    return search_forward(set->data, set->size, start, (size_t)(end - start));
}

static Value strip_characters(Vm *vm, Value self, Text set, bool left, bool right)
{
    Text text = text_of(self);
    const char *start = text.data, *end = text_end(&text);

    for (const char *next = start; left && start < end; start = next) {
        text_next(&text, &next);
        if (!is_one_of(vm, &set, start, next))
            break;
    }
    for (const char *next = end; right && start < end; end = next) {
        text_previous(&text, &next);
        if (!is_one_of(vm, &set, next, end))
            break;
    }
    return text_piece(vm, &text, start, end);
}

ALWAYS_INLINE Value strip(Vm *vm, Value self, Value characters, bool left, bool right, const char *complaint)
{
    if (characters != NONE)
        return strip_characters(vm, self, text_argument(vm, self, characters, complaint), left, right);
    Text text = text_of(self);
    const char *start = left ? skip_forward(&text, text.data, text_end(&text), true) : text.data;
    return text_piece(vm, &text, start, right ? skip_backward(&text, start, text_end(&text), true) : text_end(&text));
}

Value text_strip(Vm *vm, Value self, const Arg *arg)
{
    return strip(vm, self, arg[0].value, true, true, "strip arg must be None or str");
}

Value text_lstrip(Vm *vm, Value self, const Arg *arg)
{
    return strip(vm, self, arg[0].value, true, false, "lstrip arg must be None or str");
}

Value text_rstrip(Vm *vm, Value self, const Arg *arg)
{
    return strip(vm, self, arg[0].value, false, true, "rstrip arg must be None or str");
}
