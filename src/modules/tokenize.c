/* _tokenize: the compiler's tokenizer as an iterator, reading lines only as it needs them. */
#include "base/utf8.h"
#include "compiler/tokenizer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/module.h"
#include "object/object.h"

typedef struct {
    Object object;
    Field readline;
    REF(Str) encoding; /* NULL if the lines are str */
    REF(char) text;    /* all the lines so far; what the tokenizer points into */
    REF(Str) lines;    /* the last that were given with a token: text[lines_start..lines_end) */
    size_t capacity, lines_start, lines_end;
    size_t counted_bytes, counted_characters; /* how much of the last of `lines` has been measured */
    size_t counted_line_start;
    bool added_line_break; /* the last line came without one */
    bool has_no_more_lines;
    bool is_closed; /* also while a token is being read, so that readline can't come back in */
    Tokenizer tokenizer;
} TokenIterator;

/* ---- Reading lines ---- */

static Str *next_line(Vm *vm, const TokenIterator *iterator)
{
    Value error, line = try_call(vm, iterator->readline, NO_ARGS, &error);

    if (!line && exception_is(vm, error, EXC_StopIteration))
        return vm->roots.empty_str;
    if (!line)
        rethrow(vm, error);
    if (iterator->encoding ? !is_bytes(line) : !is_str(line))
        raise_error(vm, EXC_TypeError, "readline() returned a non-%s object", iterator->encoding ? "bytes" : "string");
    if (!iterator->encoding)
        return as_str(line);
    return str_decode(vm, as_bytes(line)->data, as_bytes(line)->size, str_text(vm, iterator->encoding), "replace");
}

static void append_line(Vm *vm, TokenIterator *iterator, const Str *line)
{
    size_t len = iterator->tokenizer.source.len, needed = len + line->size + sizeof "\n";

    if (needed > INT32_MAX)
        raise_error(vm, EXC_OverflowError, "the source is larger than 2 GiB");
    if (needed > iterator->capacity) {
        char *larger = heap_payload(vm, 2 * needed);

        memcpy(larger, iterator->text, len);
        gc_set(vm, iterator, text, larger);
        iterator->capacity = 2 * needed;
    }
    memcpy(iterator->text + len, line->data, line->size);
    len += line->size;
    iterator->added_line_break = line->data[line->size - 1] != '\n';
    if (iterator->added_line_break)
        iterator->text[len++] = '\n';
    tokenizer_extend(&iterator->tokenizer, iterator->text, len);
}

static void read_line(Tokenizer *tokenizer)
{
    Vm *vm = tokenizer->vm;
    TokenIterator *iterator = (TokenIterator *)((char *)tokenizer - offsetof(TokenIterator, tokenizer));
    Str *line = iterator->has_no_more_lines ? vm->roots.empty_str : next_line(vm, iterator);
    SourceSpan place = {tokenizer->line + 1, COLUMN_UNKNOWN, tokenizer->line + 1, COLUMN_UNKNOWN};

    if (memchr(line->data, '\0', line->size))
        syntax_error(vm, &tokenizer->source, place, "source code cannot contain null bytes");
    if (utf8_find_surrogate(line->data, line->size) < line->size)
        str_encode(vm, line, NULL, NULL); /* raises UnicodeEncodeError */
    if (line->size > 0)
        append_line(vm, iterator, line);
    else
        iterator->has_no_more_lines = true;
}

/* ---- Describing tokens ---- */

/* The whole of each line that the token is on. */
static Value lines_of(Vm *vm, TokenIterator *iterator, const char *first_line)
{
    size_t start = first_line - iterator->text, end = iterator->tokenizer.source.len - iterator->added_line_break;

    if (!iterator->lines || start != iterator->lines_start || end != iterator->lines_end) {
        gc_set(vm, iterator, lines, str_from_utf8(vm, first_line, end - start));
        iterator->lines_start = start;
        iterator->lines_end = end;
    }
    return to_value(iterator->lines);
}

/* Counts on from the last call, so that a long line takes linear time. */
static int64_t column_of(TokenIterator *iterator, const char *line, const char *at)
{
    size_t line_start = line - iterator->text, bytes = at - line;

    if (line_start != iterator->counted_line_start || bytes < iterator->counted_bytes) {
        iterator->counted_line_start = line_start;
        iterator->counted_bytes = iterator->counted_characters = 0;
    }
    iterator->counted_characters += utf8_count(line + iterator->counted_bytes, bytes - iterator->counted_bytes);
    iterator->counted_bytes = bytes;
    return (int64_t)iterator->counted_characters;
}

typedef struct {
    TokenKind kind;
    const char *text;
    size_t size;
    int64_t line, column, end_line, end_column;
    Value lines;
} Description;

static Description describe(Vm *vm, TokenIterator *iterator, const Token *token)
{
    const char *first_line = token->text - token->span.column;
    Description description = {token->kind, token->text, token->size, token->span.line,
                               .end_line = token->span.end_line};

    description.column = column_of(iterator, first_line, token->text);
    description.end_column = column_of(iterator, iterator->tokenizer.line_start, token->text + token->size);
    description.lines = lines_of(vm, iterator, first_line);
    if (token->kind >= TOKEN_FIRST_KEYWORD)
        description.kind = TOKEN_NAME;
    return description;
}

/* As the `tokenize` module has always shown them. */
static void adapt_for_tools(const TokenIterator *iterator, Description *token)
{
    if (token->kind >= TOKEN_OPEN_PAREN && token->kind < TOKEN_OTHER_OPERATOR) {
        token->kind = TOKEN_OTHER_OPERATOR;
    } else if (token->kind == TOKEN_INDENT) {
        token->text = iterator->tokenizer.line_start;
        token->size = (size_t)token->column;
        token->column = 0;
    } else if (!*token->text) {
        token->line = ++token->end_line;
        token->column = token->end_column = 0;
        token->lines = to_value(iterator->tokenizer.vm->roots.empty_str);
    } else if ((token->kind == TOKEN_NEWLINE || token->kind == TOKEN_BLANK_NEWLINE) && iterator->added_line_break) {
        token->size = 0;
    }
}

/* As the parser sees them. */
static void adapt_for_parser(Description *token)
{
    if (token->kind == TOKEN_NEWLINE) {
        token->size--;
        token->end_column--;
    } else if (token->kind == TOKEN_INDENT || token->kind == TOKEN_DEDENT || token->kind == TOKEN_END) {
        token->column = token->end_column = -1;
    }
}

static NORETURN void raise_fault(const Tokenizer *tokenizer)
{
    Vm *vm = tokenizer->vm;
    TokenError error = tokenizer->error;

    if (error.at_end && !error.is_lexical) {
        error.message = str_from_text(vm, "unexpected EOF in multi-line statement");
        error.span = (SourceSpan){tokenizer->line, COLUMN_UNKNOWN, tokenizer->line, COLUMN_UNKNOWN};
    }

    Value exception = syntax_error_new(vm, error.kind, &tokenizer->source, error.span, error.message, false);
    if (!error.is_lexical) {
        set_attr(vm, exception, NAME("end_lineno"), NONE);
        set_attr(vm, exception, NAME("end_offset"), NONE);
    }
    raise_value(vm, exception);
}

static Value iterator_next(Vm *vm, Value self)
{
    TokenIterator *iterator = (TokenIterator *)self;
    Token token;

    if (iterator->is_closed)
        return EMPTY;
    iterator->is_closed = true;
    tokenizer_next(&iterator->tokenizer, &token);
    if (token.kind == TOKEN_ERROR)
        raise_fault(&iterator->tokenizer);
    iterator->is_closed = token.kind == TOKEN_END;

    Description shown = describe(vm, iterator, &token);
    if (iterator->tokenizer.options & TOKENIZE_EVERYTHING)
        adapt_for_tools(iterator, &shown);
    else
        adapt_for_parser(&shown);
    return TUPLE(vm, small_int(shown.kind), to_value(str_from_utf8(vm, shown.text, shown.size)),
                 TUPLE(vm, small_int(shown.line), small_int(shown.column)),
                 TUPLE(vm, small_int(shown.end_line), small_int(shown.end_column)), shown.lines);
}

static Value iterator_create(Vm *vm, Value class, const Arg *arg)
{
    TokenIterator *iterator = object_new(vm, as_type(class));

    gc_set(vm, iterator, readline, arg[0].value);
    gc_set(vm, iterator, encoding, arg[2].str);
    gc_set(vm, iterator, text, (char *)heap_payload(vm, 1));

    Source source = {NAME("<string>"), iterator->text, 0};
    tokenizer_start(&iterator->tokenizer, vm, &source, arg[1].flag ? TOKENIZE_EVERYTHING : 0);
    iterator->tokenizer.read_line = read_line;
    return to_value(iterator);
}

static const TypeSpec iterator_spec = {
    .name = "_tokenize.TokenizerIter",
    .size = sizeof(TokenIterator),
    .traced = TRACED(TokenIterator, readline, lines),
    .create = {"TokenizerIter(readline, /, *, extra_tokens: bool, encoding: str = ?)", iterator_create,
               "The tokens of the lines that readline gives, each as (type, string, start, end, line)."},
    .slots = {.iter = iter_self, .next = iterator_next},
};

const ModuleSpec tokenize_module = {
    .name = "_tokenize",
    .doc = "The native part of the tokenize module.",
    .types = (const TypeSpec *const[]){&iterator_spec, NULL},
};
