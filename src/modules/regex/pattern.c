/* re.Pattern, and the scanner that finditer steps. */
#include "heap/interrupt.h"
#include "modules/regex/regex.h"
#include "object/buffer.h"
#include "object/iterators.h"

Text subject_of(Vm *vm, Loans *loans, Value string)
{
    if (LIKELY(is_str(string) || is_bytes(string)))
        return text_of(string);
    if (!has_buffer(vm, string))
        raise_error(vm, EXC_TypeError, "expected string or bytes-like object, got '%T'", string);
    Span span = loans ? loans_take(vm, loans, string) : buffer_span(vm, string);
    return (Text){span.data ? span.data : "", span.size, span.size, EMPTY, KIND_BYTES, false};
}

static size_t offset_at(Vm *vm, const Text *subject, ptrdiff_t index)
{
    if (index <= 0 || (size_t)index >= subject->length)
        return index <= 0 ? 0 : subject->size;
    return subject->wide ? str_offset_of(vm, as_str(subject->owner), (size_t)index) : (size_t)index;
}

static Window begin(Vm *vm, Loans *loans, Matcher *matcher, const Pattern *pattern, Value string, ptrdiff_t start,
                    ptrdiff_t end)
{
    Text subject = subject_of(vm, loans, string);

    if (pattern->program.alphabet == ALPHABET_STR && subject.kind != KIND_STR)
        raise_error(vm, EXC_TypeError, "cannot use a string pattern on a bytes-like object");
    if (pattern->program.alphabet == ALPHABET_BYTES && subject.kind == KIND_STR)
        raise_error(vm, EXC_TypeError, "cannot use a bytes pattern on a string-like object");
    Window window = {string, offset_at(vm, &subject, start), offset_at(vm, &subject, end)};
    matcher_start(vm, matcher, &pattern->program, &subject, window.start, window.end);
    return window;
}

static Value find_once(Vm *vm, Value self, const Arg *arg, MatchMode mode)
{
    Loans loans = {0};
    Matcher matcher;
    Window window = begin(vm, &loans, &matcher, (Pattern *)self, arg[0].value, arg[1].index, arg[2].index);
    Value match = matcher_run(vm, &matcher, mode) ? match_new(vm, (Pattern *)self, &window, &matcher) : NONE;

    loans_end(vm, &loans);
    return match;
}

static Value pattern_match(Vm *vm, Value self, const Arg *arg)
{
    return find_once(vm, self, arg, MODE_MATCH);
}

static Value pattern_fullmatch(Vm *vm, Value self, const Arg *arg)
{
    return find_once(vm, self, arg, MODE_FULL_MATCH);
}

static Value pattern_search(Vm *vm, Value self, const Arg *arg)
{
    return find_once(vm, self, arg, MODE_SEARCH);
}

/* ---- Every match ---- */

static bool search_again(Vm *vm, Matcher *matcher)
{
    vm_poll_signals(vm);
    return matcher_run(vm, matcher, MODE_SEARCH);
}

/* EMPTY as `otherwise` gives an empty text. */
static Value captured_text(Vm *vm, const Matcher *matcher, size_t number, Value otherwise)
{
    const char *const *group = &matcher->registers[2 * number];

    if (group_is_captured(group))
        return text_piece(vm, &matcher->subject, group[0], group[1]);
    return otherwise ? otherwise : text_piece(vm, &matcher->subject, matcher->end, matcher->end);
}

static Value found_item(Vm *vm, const Matcher *matcher)
{
    size_t count = matcher->program->group_count;

    if (count <= 1)
        return captured_text(vm, matcher, count, EMPTY);
    Tuple *texts = tuple_new(vm, count);
    for (size_t i = 0; i < count; i++)
        tuple_set(vm, texts, i, captured_text(vm, matcher, i + 1, EMPTY));
    return to_value(texts);
}

static Value pattern_findall(Vm *vm, Value self, const Arg *arg)
{
    List *found = list_new(vm, 0);
    Loans loans = {0};
    Matcher matcher;

    begin(vm, &loans, &matcher, (Pattern *)self, arg[0].value, arg[1].index, arg[2].index);
    while (search_again(vm, &matcher))
        list_append(vm, found, found_item(vm, &matcher));
    loans_end(vm, &loans);
    return to_value(found);
}

static bool within_limit(ptrdiff_t count, ptrdiff_t limit)
{
    return limit == 0 || count < limit;
}

static Value pattern_split(Vm *vm, Value self, const Arg *arg)
{
    List *pieces = list_new(vm, 0);
    Loans loans = {0};
    Matcher matcher;

    begin(vm, &loans, &matcher, (Pattern *)self, arg[0].value, 0, PTRDIFF_MAX);
    const char *rest = matcher.start;
    for (ptrdiff_t count = 0; within_limit(count, arg[1].index) && search_again(vm, &matcher); count++) {
        list_append(vm, pieces, text_piece(vm, &matcher.subject, rest, matcher.registers[0]));
        for (size_t i = 1; i <= matcher.program->group_count; i++)
            list_append(vm, pieces, captured_text(vm, &matcher, i, NONE));
        rest = matcher.start;
    }
    list_append(vm, pieces, text_piece(vm, &matcher.subject, rest, matcher.end));
    loans_end(vm, &loans);
    return to_value(pieces);
}

static bool is_literal_replacement(Vm *vm, Value replacement)
{
    if (!is_str(replacement) && !has_buffer(vm, replacement))
        return false;
    Text text = subject_of(vm, NULL, replacement);
    return !memchr(text.data, '\\', text.size);
}

static Value substitute(Vm *vm, Pattern *pattern, const Arg *arg, ptrdiff_t *count)
{
    Value replacement = arg[0].value;
    bool calls = is_callable(vm, replacement);
    Tuple *template =
        calls || is_literal_replacement(vm, replacement) ? NULL : template_parse(vm, pattern, replacement);
    Loans loans = {0};
    Matcher matcher;
    Window window = begin(vm, &loans, &matcher, pattern, arg[1].value, 0, PTRDIFF_MAX);
    const char *rest = matcher.start;
    Builder result;

    builder_start(&result);
    for (*count = 0; within_limit(*count, arg[2].index) && search_again(vm, &matcher); ++*count) {
        if (*count == 0) /* most results are about as long as their subject */
            builder_reserve(vm, &result, (size_t)(matcher.end - rest));
        builder_add(vm, &result, rest, (size_t)(matcher.registers[0] - rest));
        rest = matcher.start;
        Value piece = calls ? CALL(vm, replacement, match_new(vm, pattern, &window, &matcher)) : replacement;
        if (template)
            template_expand(vm, &result, template, pattern, &matcher.subject, matcher.registers);
        else if (piece != NONE)
            replacement_add(vm, &result, &matcher.subject, piece);
    }
    if (*count)
        builder_add(vm, &result, rest, (size_t)(matcher.end - rest));

    Value text = *count ? text_from_builder(vm, matcher.subject.kind, &result) : text_whole(vm, &matcher.subject);
    loans_end(vm, &loans);
    return text;
}

static Value pattern_sub(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t count;
    return substitute(vm, (Pattern *)self, arg, &count);
}

static Value pattern_subn(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t count;
    Value result = substitute(vm, (Pattern *)self, arg, &count);

    return TUPLE(vm, result, small_int(count));
}

/* ---- The scanner ---- */

typedef struct Scanner {
    Object object;
    REF(Pattern) pattern;
    Field string;
    Field held; /* the string, or a view that keeps a mutable one from being resized; EMPTY once it has failed */
    size_t start, end, next;
    bool must_advance;
} Scanner;

static Value pattern_scanner(Vm *vm, Value self, const Arg *arg)
{
    Value string = arg[0].value;
    Value held = is_str(string) || is_bytes(string) || !has_buffer(vm, string) ? string : memoryview_new(vm, string);
    Loans loans = {0};
    Matcher matcher;
    Window window = begin(vm, &loans, &matcher, (Pattern *)self, held, arg[1].index, arg[2].index);
    Scanner *scanner = NEW(vm, scanner_spec);

    gc_set(vm, scanner, pattern, (Pattern *)self);
    gc_set(vm, scanner, string, string);
    gc_set(vm, scanner, held, held);
    scanner->next = scanner->start = window.start;
    scanner->end = window.end;
    loans_end(vm, &loans);
    return to_value(scanner);
}

static Value pattern_finditer(Vm *vm, Value self, const Arg *arg)
{
    return callable_iterator_new(vm, get_attr(vm, pattern_scanner(vm, self, arg), NAME("search")), NONE);
}

static Value scanner_step(Vm *vm, Scanner *scanner, MatchMode mode)
{
    Loans loans = {0};
    Matcher matcher;

    if (!scanner->held)
        return NONE;
    Text subject = subject_of(vm, &loans, scanner->held);
    matcher_start(vm, &matcher, &scanner->pattern->program, &subject, scanner->next, scanner->end);
    matcher.must_advance = scanner->must_advance;
    if (!matcher_run(vm, &matcher, mode)) {
        loans_end(vm, &loans);
        gc_set(vm, scanner, held, EMPTY);
        return NONE;
    }
    scanner->next = (size_t)(matcher.start - subject.data);
    scanner->must_advance = matcher.must_advance;

    Value match = match_new(vm, scanner->pattern, &(Window){scanner->string, scanner->start, scanner->end}, &matcher);
    loans_end(vm, &loans);
    return match;
}

static Value scanner_match(Vm *vm, Value self, const Arg *arg)
{
    return scanner_step(vm, (Scanner *)self, MODE_MATCH);
}

static Value scanner_search(Vm *vm, Value self, const Arg *arg)
{
    return scanner_step(vm, (Scanner *)self, MODE_SEARCH);
}

static const Method scanner_methods[] = {
    {"match()", scanner_match, "A match that starts where the last one ended, or None."},
    {"search()", scanner_search, "The next match, or None."},
    {0},
};

static const Member scanner_members[] = {
    {"pattern", offsetof(Scanner, pattern), 0, "The pattern."},
    {0},
};

const TypeSpec scanner_spec = {
    .name = "_sre.SRE_Scanner",
    .doc = "Finds a pattern's matches one at a time.",
    .size = sizeof(Scanner),
    .traced = TRACED(Scanner, pattern, held),
    .methods = scanner_methods,
    .members = scanner_members,
};

/* ---- The pattern as a value ---- */

enum { FLAG_UNICODE = 32, FLAG_ASCII = 256, FLAG_LOCALE = 4 };

static void add_flags(Vm *vm, Builder *builder, unsigned flags)
{
    static const char *const names[] = {NULL,      "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                        "UNICODE", "VERBOSE",    "DEBUG",  "ASCII"};
    const char *separator = ", ";

    for (unsigned bit = 1; bit < COUNT_OF(names); bit++) {
        if (flags & 1U << bit) {
            builder_add_format(vm, builder, "%sre.%s", separator, names[bit]);
            flags &= ~(1U << bit);
            separator = "|";
        }
    }
    if (flags)
        builder_add_format(vm, builder, "%s0x%x", separator, flags);
}

static Value pattern_repr(Vm *vm, Value self)
{
    Pattern *pattern = (Pattern *)self;
    Str *source = value_repr(vm, pattern->source);
    unsigned flags = (unsigned)pattern->flags;
    Builder builder;

    if (pattern->program.alphabet == ALPHABET_STR && !(flags & (FLAG_ASCII | FLAG_LOCALE)))
        flags &= ~(unsigned)FLAG_UNICODE;
    builder_start(&builder);
    builder_add_format(vm, &builder, "re.compile(%U", str_slice(vm, source, 0, MIN(source->length, 200)));
    add_flags(vm, &builder, flags);
    builder_add_byte(vm, &builder, ')');
    return to_value(builder_to_str(vm, &builder));
}

static Hash pattern_hash(Vm *vm, Value self)
{
    return value_hash(vm, TUPLE(vm, ((Pattern *)self)->source, small_int(((Pattern *)self)->flags)));
}

static bool patterns_equal(Vm *vm, const Pattern *left, const Pattern *right)
{
    const RegexProgram *one = &left->program, *other = &right->program;

    return left->flags == right->flags && one->alphabet == other->alphabet && one->word_count == other->word_count &&
           memcmp(one->words, other->words, one->word_count * sizeof *one->words) == 0 &&
           values_equal(vm, left->source, right->source);
}

static Value pattern_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &pattern_spec))
        return NOT_IMPLEMENTED;
    return bool_value(patterns_equal(vm, (Pattern *)self, (Pattern *)other) == (op == COMPARE_EQ));
}

static Value pattern_groups(Vm *vm, Value self)
{
    return small_int(((Pattern *)self)->program.group_count);
}

static Value pattern_groupindex(Vm *vm, Value self)
{
    Dict *numbers = ((Pattern *)self)->group_numbers;
    return dict_len(numbers) ? mapping_proxy_new(vm, to_value(numbers)) : to_value(dict_new(vm));
}

Value regex_copy(Vm *vm, Value self, const Arg *arg)
{
    return self;
}

#define WINDOW "(string, pos: index = 0, endpos: index = MAX)"

static const Method pattern_methods[] = {
    {"match" WINDOW, pattern_match, "A match that starts at pos, or None."},
    {"fullmatch" WINDOW, pattern_fullmatch, "A match from pos to endpos, or None."},
    {"search" WINDOW, pattern_search, "The first match, or None."},
    {"findall" WINDOW, pattern_findall, "The text of each match, or of its groups, as a list."},
    {"finditer" WINDOW, pattern_finditer, "An iterator over the matches."},
    {"scanner" WINDOW, pattern_scanner, "An object that gives a match at each call of its match or search."},
    {"split(string, maxsplit: index = 0)", pattern_split,
     "The pieces between the matches, and the text of their groups."},
    {"sub(repl, string, count: index = 0)", pattern_sub,
     "The string with matches replaced by a template or a function."},
    {"subn(repl, string, count: index = 0)", pattern_subn, "What sub gives, and how many matches it replaced."},
    {"__copy__()", regex_copy},
    {"__deepcopy__(memo, /)", regex_copy},
    {0},
};

static const Accessor pattern_accessors[] = {
    {"groups", pattern_groups, NULL, "The number of capturing groups."},
    {"groupindex", pattern_groupindex, NULL, "The number of each named group."},
    {0},
};

static const Member pattern_members[] = {
    {"pattern", offsetof(Pattern, source), 0, "The text that was compiled."},
    {"flags", offsetof(Pattern, flags), MEMBER_INT, "The flags, with those that the text sets."},
    {0},
};

const TypeSpec pattern_spec = {
    .name = "re.Pattern",
    .doc = "A compiled regular expression.",
    .size = sizeof(Pattern),
    .flags = TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .traced = TRACED(Pattern, source, program.words),
    .slots = {.repr = pattern_repr, .hash = pattern_hash, .compare = pattern_compare},
    .methods = pattern_methods,
    .accessors = pattern_accessors,
    .members = pattern_members,
};
