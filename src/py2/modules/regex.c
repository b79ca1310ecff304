/* _sre. The core's matcher serves, with 2.7's words renumbered for it.
 *
 * What differs is around it: one pattern takes both str and unicode, and after an empty match the search moves on by a
 * whole character. */
#include "modules/regex/regex.h"

#include "heap/interrupt.h"
#include "object/buffer.h"
#include "object/iterators.h"
#include "py2/modules/adapter.h"
#include "py2/text/strings.h"

enum { MAGIC = 20031017, FLAG_LOCALE = 4, FLAG_UNICODE = 32 };

/* ---- Renumbering ---- */

typedef struct Renumbering {
    Vm *vm;
    List *words;
    size_t at;
    Folding folding;
} Renumbering;

static Folding folding_of(ptrdiff_t flags)
{
    return flags & FLAG_LOCALE ? FOLD_LOCALE : flags & FLAG_UNICODE ? FOLD_UNICODE : FOLD_ASCII;
}

static uint32_t word_at(const Renumbering *renumbering, size_t index)
{
    if (index >= renumbering->words->len)
        raise_error(renumbering->vm, EXC_RuntimeError, "invalid SRE code");
    return (uint32_t)to_ptrdiff_clamped(renumbering->vm, renumbering->words->items[index]);
}

static Word renumber_word(Renumbering *renumbering)
{
    /* clang-format off */
    static const Word words[] = {
        WORD_FAILURE, WORD_SUCCESS, WORD_ANY, WORD_ANY_ALL, WORD_ASSERT, WORD_ASSERT_NOT, WORD_AT, WORD_BRANCH,
        WORD_SUBPATTERN /* CALL, which neither has */, WORD_CATEGORY, WORD_CHARSET, WORD_BIGCHARSET, WORD_GROUPREF,
        WORD_GROUPREF_EXISTS, WORD_GROUPREF_IGNORE, WORD_IN, WORD_IN_IGNORE, WORD_INFO, WORD_JUMP, WORD_LITERAL,
        WORD_LITERAL_IGNORE, WORD_MARK, WORD_MAX_UNTIL, WORD_MIN_UNTIL, WORD_NOT_LITERAL, WORD_NOT_LITERAL_IGNORE,
        WORD_NEGATE, WORD_RANGE, WORD_REPEAT, WORD_REPEAT_ONE, WORD_SUBPATTERN, WORD_MIN_REPEAT_ONE,
    };
    /* clang-format on */
    uint32_t old = word_at(renumbering, renumbering->at);
    Word word = old < COUNT_OF(words) ? words[old] : WORD_SUBPATTERN;
    Folding folding;
    Word plain = word_unfolded(word, &folding);

    if (folding)
        word += (renumbering->folding - FOLD_ASCII) * (WORD_GROUPREF_LOC_IGNORE - WORD_GROUPREF_IGNORE);
    gc_store(renumbering->vm, renumbering->words, &renumbering->words->items[renumbering->at++], small_int(word));
    return plain;
}

static void renumber_until(Renumbering *renumbering, size_t end);

/* Each alternative opens with its length, and a zero follows the last. */
static void renumber_alternatives(Renumbering *renumbering)
{
    for (size_t length; (length = word_at(renumbering, renumbering->at++));)
        renumber_until(renumbering, renumbering->at - 1 + length);
}

/* Whatever else has parts inside it, such as a set or a repeat, can be read straight through. */
static void renumber_until(Renumbering *renumbering, size_t end)
{
    static const uint8_t operand_counts[WORD_GROUPREF_IGNORE] = {
        [WORD_ASSERT] = 2,          [WORD_ASSERT_NOT] = 2, [WORD_AT] = 1,
        [WORD_CATEGORY] = 1,        [WORD_CHARSET] = 8,    [WORD_GROUPREF] = 1,
        [WORD_GROUPREF_EXISTS] = 2, [WORD_IN] = 1,         [WORD_JUMP] = 1,
        [WORD_LITERAL] = 1,         [WORD_MARK] = 1,       [WORD_NOT_LITERAL] = 1,
        [WORD_RANGE] = 2,           [WORD_REPEAT] = 3,     [WORD_REPEAT_ONE] = 3,
        [WORD_MIN_REPEAT_ONE] = 3,
    };

    stack_check(renumbering->vm);
    while (renumbering->at < end) {
        Word word = renumber_word(renumbering);

        if (word == WORD_BRANCH)
            renumber_alternatives(renumbering);
        else if (word == WORD_INFO)
            renumbering->at += word_at(renumbering, renumbering->at);
        else if (word == WORD_BIGCHARSET)
            renumbering->at += 1 + 64 + 8 * (size_t)word_at(renumbering, renumbering->at);
        else
            renumbering->at += operand_counts[word];
    }
}

/* With no source, the core makes a program that runs on both text and bytes. */
static Value sre_compile(Vm *vm, Value self, const Arg *arg)
{
    Renumbering renumbering = {vm, list_slice(vm, arg[2].list, 0, arg[2].list->len), 0, folding_of(arg[1].index)};

    renumber_until(&renumbering, renumbering.words->len);

    Pattern *pattern =
        (Pattern *)CALL(vm, core_attribute(vm, "_sre", "compile"), NONE, small_int(arg[1].index),
                        to_value(renumbering.words), arg[3].value, arg[4].value ? arg[4].value : to_value(dict_new(vm)),
                        to_value(tuple_from_iterable(vm, arg[5].value)));
    gc_set(vm, pattern, source, arg[0].value);
    return to_value(pattern);
}

static Value sre_getlower(Vm *vm, Value self, const Arg *arg)
{
    uint32_t character = (uint32_t)arg[0].index;

    return small_int(character <= MAX_CODE_POINT ? fold_character(character, folding_of(arg[1].index)) : arg[0].index);
}

/* ---- Searching ---- */

typedef struct Search {
    Pattern *pattern;
    Window window;
    Matcher matcher;
} Search;

static size_t offset_at(Vm *vm, const Text *subject, ptrdiff_t index)
{
    size_t clamped = MIN((size_t)MAX(index, 0), subject->length);

    return subject->wide ? str_offset_of(vm, as_str(subject->owner), clamped) : clamped;
}

static void search_start(Vm *vm, Search *search, Value pattern, Value string, ptrdiff_t start, ptrdiff_t end)
{
    if (!is_basestring(string) && !has_buffer(vm, string))
        raise_error(vm, EXC_TypeError, "expected string or buffer");
    if (is_exact_str(string))
        string = string_canonical(vm, string);

    /* As in CPython 2.7, a search holds no export. */
    Buffer lent = is_basestring(string) ? (Buffer){0} : buffer_glance(vm, string, BUFFER_SIMPLE);
    Text subject =
        lent.data ? (Text){lent.data, lent.size, lent.size, EMPTY, KIND_BYTES, false} : subject_of(vm, NULL, string);
    search->pattern = (Pattern *)pattern;
    search->window = (Window){string, offset_at(vm, &subject, start), offset_at(vm, &subject, end)};
    matcher_start(vm, &search->matcher, &search->pattern->program, &subject, search->window.start, search->window.end);
}

/* Also finds the match that follows another. */
static bool search_next(Vm *vm, Matcher *matcher, MatchMode mode)
{
    vm_poll_signals(vm);
    if (matcher->must_advance) {
        if (matcher->start >= matcher->end)
            return false;
        text_next(&matcher->subject, &matcher->start);
        matcher->must_advance = false;
    }
    return matcher_run(vm, matcher, mode);
}

static Value search_result(Vm *vm, Search *search, MatchMode mode)
{
    return search_next(vm, &search->matcher, mode) ? match_new(vm, search->pattern, &search->window, &search->matcher)
                                                   : NONE;
}

static Value like_subject(Vm *vm, Value subject, Value text)
{
    if (is_unicode(subject))
        return is_str(text) ? unicode_new(vm, as_str(text)) : text;
    return is_exact_bytes(text) ? string_canonical(vm, text) : text;
}

static Value piece(Vm *vm, const Search *search, const char *start, const char *end)
{
    return like_subject(vm, search->window.string, text_piece(vm, &search->matcher.subject, start, end));
}

/* `otherwise` may be EMPTY, for an empty piece. */
static Value group_piece(Vm *vm, const Search *search, size_t number, Value otherwise)
{
    const char *const *group = &search->matcher.registers[2 * number];

    if (group_is_captured(group))
        return piece(vm, search, group[0], group[1]);
    return otherwise ? otherwise : piece(vm, search, search->matcher.end, search->matcher.end);
}

static Value pattern_match(Vm *vm, Value self, const Arg *arg)
{
    Search search;

    search_start(vm, &search, self, arg[0].value, arg[1].index, arg[2].index);
    return search_result(vm, &search, MODE_MATCH);
}

static Value pattern_search(Vm *vm, Value self, const Arg *arg)
{
    Search search;

    search_start(vm, &search, self, arg[0].value, arg[1].index, arg[2].index);
    return search_result(vm, &search, MODE_SEARCH);
}

static Value pattern_findall(Vm *vm, Value self, const Arg *arg)
{
    size_t count = ((Pattern *)self)->program.group_count;
    List *found = list_new(vm, 0);
    Search search;

    search_start(vm, &search, self, arg[0].value, arg[1].index, arg[2].index);
    while (search_next(vm, &search.matcher, MODE_SEARCH)) {
        Tuple *groups = count > 1 ? tuple_new(vm, count) : NULL;

        for (size_t i = 0; groups && i < count; i++)
            tuple_set(vm, groups, i, group_piece(vm, &search, i + 1, EMPTY));
        list_append(vm, found, groups ? to_value(groups) : group_piece(vm, &search, count, EMPTY));
    }
    return to_value(found);
}

static Value pattern_split(Vm *vm, Value self, const Arg *arg)
{
    List *pieces = list_new(vm, 0);
    Search search;
    Matcher *matcher = &search.matcher;

    search_start(vm, &search, self, arg[0].value, 0, PTRDIFF_MAX);
    const char *rest = matcher->start;
    for (ptrdiff_t count = 0; (!arg[1].index || count < arg[1].index) && search_next(vm, matcher, MODE_SEARCH);) {
        if (matcher->registers[0] == matcher->start)
            continue;
        list_append(vm, pieces, piece(vm, &search, rest, matcher->registers[0]));
        for (size_t i = 1; i <= matcher->program->group_count; i++)
            list_append(vm, pieces, group_piece(vm, &search, i, NONE));
        rest = matcher->start;
        count++;
    }
    list_append(vm, pieces, piece(vm, &search, rest, matcher->end));
    return to_value(pieces);
}

/* The Lib makes a template into a function, or into plain text if it names no group. */
static Value prepare_replacement(Vm *vm, Value pattern, Value replacement)
{
    if (is_callable(vm, replacement))
        return replacement;
    if (is_basestring(replacement) && !memchr(text_of(replacement).data, '\\', text_of(replacement).size))
        return replacement;
    return CALL(vm, import_attribute(vm, "re", "_subx"), pattern, replacement);
}

static Value pattern_subn(Vm *vm, Value self, const Arg *arg)
{
    Value replacement = prepare_replacement(vm, self, arg[0].value);
    bool calls = is_callable(vm, replacement);
    List *pieces = list_new(vm, 0);
    ptrdiff_t count = 0;
    Search search;
    Matcher *matcher = &search.matcher;

    search_start(vm, &search, self, arg[1].value, 0, PTRDIFF_MAX);
    const char *rest = matcher->start;
    while ((!arg[2].index || count < arg[2].index) && search_next(vm, matcher, MODE_SEARCH)) {
        if (count && matcher->start == rest) /* empty, and right after the last */
            continue;
        if (rest < matcher->registers[0])
            list_append(vm, pieces, piece(vm, &search, rest, matcher->registers[0]));
        rest = matcher->start;
        count++;

        Value text =
            calls ? CALL(vm, replacement, match_new(vm, search.pattern, &search.window, matcher)) : replacement;
        if (text != NONE)
            list_append(vm, pieces, text);
    }
    if (rest < matcher->end)
        list_append(vm, pieces, piece(vm, &search, rest, matcher->end));

    Value joined = call_method(vm, piece(vm, &search, rest, rest), NAME("join"), ARGS(to_value(pieces)));
    return TUPLE(vm, joined, small_int(count));
}

static Value pattern_sub(Vm *vm, Value self, const Arg *arg)
{
    return as_tuple(pattern_subn(vm, self, arg))->items[0];
}

/* ---- The scanner ---- */

typedef struct Scanner {
    Object object;
    Field pattern, string;
    ptrdiff_t start, end;
    size_t next; /* an offset; past the end once a search has failed */
    bool must_advance;
} Scanner;

static Value scanner_step(Vm *vm, Scanner *scanner, MatchMode mode)
{
    Search search;
    Matcher *matcher = &search.matcher;

    search_start(vm, &search, scanner->pattern, scanner->string, scanner->start, scanner->end);
    if (scanner->next > search.window.end)
        return NONE;
    matcher->start = matcher->subject.data + MAX(scanner->next, search.window.start);
    matcher->must_advance = scanner->must_advance;

    Value match = search_result(vm, &search, mode);
    scanner->next = match == NONE ? SIZE_MAX : (size_t)(matcher->start - matcher->subject.data);
    scanner->must_advance = matcher->must_advance;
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

static const TypeSpec stepping_scanner_spec = {
    .name = "_sre.SRE_Scanner",
    .doc = "Finds a pattern's matches one at a time.",
    .size = sizeof(Scanner),
    .traced = TRACED(Scanner, pattern, string),
    .methods = scanner_methods,
    .members = (const Member[]){{"pattern", offsetof(Scanner, pattern)}, {0}},
};

static Value pattern_scanner(Vm *vm, Value self, const Arg *arg)
{
    Search search;

    search_start(vm, &search, self, arg[0].value, arg[1].index, arg[2].index);

    Scanner *scanner = NEW(vm, stepping_scanner_spec);
    gc_init(scanner->pattern, self);
    gc_init(scanner->string, search.window.string);
    scanner->start = arg[1].index;
    scanner->end = arg[2].index;
    return to_value(scanner);
}

static Value pattern_finditer(Vm *vm, Value self, const Arg *arg)
{
    return callable_iterator_new(vm, get_attr(vm, pattern_scanner(vm, self, arg), NAME("search")), NONE);
}

static Value pattern_groupindex(Vm *vm, Value self)
{
    return to_value(dict_copy(vm, ((Pattern *)self)->group_numbers));
}

#define WINDOW "(string, pos: index = 0, endpos: index = MAX)"

static const Method pattern_methods[] = {
    {"match" WINDOW, pattern_match, "A match that starts at pos, or None."},
    {"search" WINDOW, pattern_search, "The first match, or None."},
    {"findall" WINDOW, pattern_findall, "The text of each match, or of its groups, as a list."},
    {"finditer" WINDOW, pattern_finditer, "An iterator over the matches."},
    {"scanner" WINDOW, pattern_scanner, "An object that gives a match at each call of its match or search."},
    {"split(string, maxsplit: index = 0)", pattern_split, "The pieces between the matches that are not empty."},
    {"sub(repl, string, count: index = 0)", pattern_sub, "The string with its matches replaced."},
    {"subn(repl, string, count: index = 0)", pattern_subn, "What sub gives, and how many matches it replaced."},
    {0},
};

/* ---- Matches ---- */

/* The core's method, with each text in its result given the subject's type. */
static Value groups_like_subject(Vm *vm, Value self, const char *method, const Args *args)
{
    Value result = method_call(vm, core_method(match_spec.methods, method), NULL, self, args);
    Value subject = get_attr(vm, self, NAME("string")), name, text;

    for (size_t i = 0; is_tuple(result) && i < as_tuple(result)->len; i++)
        tuple_set(vm, as_tuple(result), i, like_subject(vm, subject, as_tuple(result)->items[i]));
    for (size_t position = 0; is_dict(result) && dict_next(as_dict(result), &position, &name, &text);)
        dict_set(vm, as_dict(result), name, like_subject(vm, subject, text));
    return like_subject(vm, subject, result);
}

static Value match_group(Vm *vm, Value self, const Arg *arg)
{
    return groups_like_subject(vm, self, "group", arg[0].rest);
}

static Value match_groups(Vm *vm, Value self, const Arg *arg)
{
    return groups_like_subject(vm, self, "groups", arg[0].rest);
}

static Value match_groupdict(Vm *vm, Value self, const Arg *arg)
{
    return groups_like_subject(vm, self, "groupdict", arg[0].rest);
}

static Value match_expand(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, import_attribute(vm, "re", "_expand"), get_attr(vm, self, NAME("re")), self, arg[0].value);
}

static const Method match_methods[] = {
    {"group(*groups)", match_group, "The text of a group, by number or name; of the whole match; or of several."},
    {"groups(*default, **)", match_groups, "The text of every group, with default for those that took no part."},
    {"groupdict(*default, **)", match_groupdict, "The text of each named group, by its name."},
    {"expand(template)", match_expand, "The template with its escapes and references replaced, as by sub."},
    {0},
};

static Value plain_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<_sre.%T object at 0x%zx>", self, shown_address(vm, self)));
}

const Adaptation regex_adaptations[] = {
    {"re.Pattern",
     {.name = "SRE_Pattern",
      .slots.repr = plain_repr,
      .methods = pattern_methods,
      .accessors = (const Accessor[]){{"groupindex", pattern_groupindex}, {0}}},
     .removed = "fullmatch"},
    {"re.Match", {.name = "SRE_Match", .slots.repr = plain_repr, .methods = match_methods}},
    {0},
};

static void sre_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "MAGIC", MAGIC);
}

static const Method sre_functions[] = {
    {"compile(pattern, flags: int, code: list, groups = 0, groupindex = ?, indexgroup = (), /)", sre_compile,
     "A pattern for the words that sre_compile made."},
    {"getlower(character: int, flags: int, /)", sre_getlower, "The small letter, by the rules that the flags choose."},
    {0},
};

const ModuleAdapter regex_adapters[] = {
    {{"_sre", .functions = sre_functions, .populate = sre_populate}, .kept = "getcodesize"},
    {{0}},
};
