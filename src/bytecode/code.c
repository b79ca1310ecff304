/* The code type. A code object never changes once it is made, but for loading its body and caching its lowering. */
#include "bytecode/code.h"

#include "bytecode/numbering.h"
#include "bytecode/tables.h"
#include "object/bytes.h"
#include "object/object.h"

/* ---- Making one ---- */

static Tuple *interned_names(Vm *vm, Tuple *names)
{
    bool ready = is_exact_tuple(to_value(names));

    for (size_t i = 0; i < names->len; i++) {
        if (!is_str(names->items[i]))
            raise_error(vm, EXC_TypeError, "name tuples must contain only strings, not '%T'", names->items[i]);
        ready &= (as_str(names->items[i])->flags & STR_INTERNED) != 0;
    }
    if (ready)
        return names;
    Tuple *copy = tuple_new(vm, names->len);
    for (size_t i = 0; i < names->len; i++)
        tuple_set(vm, copy, i, to_value(str_intern(vm, as_str(names->items[i]))));
    return copy;
}

static int count_locals(const Code *code, int kind)
{
    int count = 0;

    for (size_t i = 0; i < code->local_kinds->size; i++)
        count += (code->local_kinds->data[i] & kind) != 0;
    return count;
}

static void check_parts(Vm *vm, const Code *parts, int free_count)
{
    const Bytes *kinds = parts->local_kinds;

    if (parts->positional_only_count < 0 || parts->argument_count < parts->positional_only_count ||
        parts->keyword_only_count < 0 || parts->stack_size < 0 || parts->flags < 0)
        raise_error(vm, EXC_ValueError, "code: counts and flags are out of range");
    if (parts->bytecode &&
        ((parts->bytecode->size % 2 && parts->version->family != FAMILY_27) || parts->bytecode->size > INT32_MAX / 2))
        raise_error(vm, EXC_ValueError, "code: co_code is malformed");
    if (kinds->size != parts->local_names->len)
        raise_error(vm, EXC_ValueError, "code: the names and kinds of the variables differ in number");
    for (size_t i = kinds->size - (size_t)free_count; i < kinds->size; i++)
        if ((uint8_t)kinds->data[i] != LOCAL_FREE)
            raise_error(vm, EXC_ValueError, "code: free variables must come last");
    int plain_count = count_locals(parts, LOCAL_PLAIN);
    if (parts->argument_count > plain_count || parts->keyword_only_count > plain_count ||
        code_parameter_count(parts) > plain_count)
        raise_error(vm, EXC_ValueError, "code: co_varnames is too small");
}

Code *code_finish(Vm *vm, Code *code)
{
    if (!code->version)
        code->version = native_version;
    code->free_count = count_locals(code, LOCAL_FREE);
    check_parts(vm, code, code->free_count);
    gc_set(vm, code, local_names, interned_names(vm, code->local_names));
    if (code->names)
        gc_set(vm, code, names, interned_names(vm, code->names));
    return code;
}

Code *code_new(Vm *vm, const Code *parts)
{
    Code *code = heap_object(vm, KIND_CODE, sizeof(Code));

    memcpy((char *)code + offsetof(Code, name), (const char *)parts + offsetof(Code, name),
           sizeof(Code) - offsetof(Code, name));
    return code_finish(vm, code);
}

static Code *loaded(Vm *vm, Value self)
{
    code_load(vm, as_code(self));
    return as_code(self);
}

/* ---- Variables ---- */

void code_set_variables(Vm *vm, Code *code, Tuple *plain, Tuple *cells, Tuple *frees)
{
    List *names = list_from_iterable(vm, to_value(interned_names(vm, plain)));
    Bytes *kinds = bytes_new(vm, NULL, plain->len + cells->len + frees->len);
    Tuple *places = tuple_new(vm, cells->len);
    Dict *plain_places = dict_new(vm);

    for (size_t i = cells->len ? plain->len : 0; i-- > 0;)
        dict_set(vm, plain_places, names->items[i], small_int((int64_t)i));
    memset(kinds->data, LOCAL_PLAIN, plain->len);
    cells = interned_names(vm, cells);
    for (size_t i = 0; i < cells->len; i++) {
        Value place = dict_pop(vm, plain_places, cells->items[i]);

        if (!place) {
            place = small_int((int64_t)names->len);
            list_append(vm, names, cells->items[i]);
        }
        kinds->data[as_small_int(place)] |= LOCAL_CELL;
        tuple_set(vm, places, i, place);
    }
    memset(kinds->data + names->len, LOCAL_FREE, frees->len);
    list_extend(vm, names, to_value(frees));
    gc_set(vm, code, local_kinds, bytes_truncate(vm, kinds, names->len));
    gc_set(vm, code, local_names, tuple_from_array(vm, names->items, names->len));
    if (code->version->family != FAMILY_311)
        gc_set(vm, code, cell_variables, places);
}

int code_cell_variable(const Code *code, int argument)
{
    const Tuple *cells = code->cell_variables;

    if (!cells)
        return argument;
    if ((size_t)argument < cells->len)
        return (int)as_small_int(cells->items[argument]);
    return argument - (int)cells->len + (int)code->local_names->len - code->free_count;
}

Tuple *code_variables_of_kind(Vm *vm, const Code *code, int kind)
{
    Tuple *names = tuple_new(vm, (size_t)count_locals(code, kind));

    if (kind == LOCAL_CELL && code->cell_variables) {
        for (size_t i = 0; i < names->len; i++)
            tuple_set(vm, names, i, code->local_names->items[code_cell_variable(code, (int)i)]);
        return names;
    }
    for (size_t i = 0, count = 0; count < names->len; i++)
        if (code->local_kinds->data[i] & kind)
            tuple_set(vm, names, count++, code->local_names->items[i]);
    return names;
}

/* Outside a function, the variables that are saved around a comprehension are no part of the namespace. */
static void mark_hidden_locals(Code *code)
{
    Bytes *kinds = code->local_kinds;

    for (BytecodeInstruction at = {0}; bytecode_next(code->version, code->bytecode->data, code->bytecode->size, &at);) {
        if (at.opcode == BC_LOAD_FAST_AND_CLEAR && (size_t)at.argument < kinds->size &&
            (kinds->data[at.argument] & LOCAL_PLAIN))
            kinds->data[at.argument] |= LOCAL_HIDDEN;
    }
}

/* ---- code() and replace() ---- */

/* The parameters of code(), in order. */
enum {
    ARGUMENT_COUNT,
    POSITIONAL_ONLY_COUNT,
    KEYWORD_ONLY_COUNT,
    PLAIN_COUNT,
    STACK_SIZE,
    FLAGS,
    BYTECODE,
    CONSTANTS,
    NAMES,
    PLAIN_NAMES,
    FILENAME,
    CODE_NAME,
    QUALIFIED_NAME,
    FIRST_LINE,
    LINE_TABLE,
    EXCEPTION_TABLE,
    FREE_NAMES,
    CELL_NAMES,
    PARAMETER_COUNT,
    OLD_LINE_TABLE = PARAMETER_COUNT, /* only of replace() */
};

static Code *code_from_parameters(Vm *vm, const BytecodeVersion *version, const Arg *arg)
{
    static const char *const counts[] = {"argcount", "posonlyargcount", "kwonlyargcount", "nlocals"};
    Code *code = heap_object(vm, KIND_CODE, sizeof(Code));

    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (arg[i].index < 0)
            raise_error(vm, EXC_ValueError, "code: %s must not be negative", counts[i]);
    gc_init(code->name, arg[CODE_NAME].str);
    gc_init(code->qualified_name, arg[QUALIFIED_NAME].str);
    gc_init(code->filename, arg[FILENAME].str);
    gc_init(code->bytecode, arg[BYTECODE].bytes);
    gc_init(code->constants, arg[CONSTANTS].tuple);
    gc_init(code->names, arg[NAMES].tuple);
    gc_init(code->line_table, arg[LINE_TABLE].bytes);
    gc_init(code->exception_table, arg[EXCEPTION_TABLE].bytes);
    code->version = version;
    code->argument_count = (int)arg[ARGUMENT_COUNT].index;
    code->positional_only_count = (int)arg[POSITIONAL_ONLY_COUNT].index;
    code->keyword_only_count = (int)arg[KEYWORD_ONLY_COUNT].index;
    code->stack_size = (int)arg[STACK_SIZE].index;
    code->flags = (int)arg[FLAGS].index;
    code->first_line = (int)arg[FIRST_LINE].index;
    code_set_variables(vm, code, arg[PLAIN_NAMES].tuple, arg[CELL_NAMES].tuple, arg[FREE_NAMES].tuple);
    if ((size_t)arg[PLAIN_COUNT].index != arg[PLAIN_NAMES].tuple->len)
        raise_error(vm, EXC_ValueError, "code: co_nlocals != len(co_varnames)");
    code_finish(vm, code);
    if (!(code->flags & CODE_OPTIMIZED))
        mark_hidden_locals(code);
    return code;
}

static Value code_create(Vm *vm, Value self, const Arg *arg)
{
    return to_value(code_from_parameters(vm, native_version, arg));
}

/* Its parameters are in the order of code()'s, and are named after the attributes that give their defaults. */
static Value code_replace(Vm *vm, Value self, const Arg *arg)
{
    static const char *const attributes[PARAMETER_COUNT] = {
        "co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_nlocals",        "co_stacksize", "co_flags",
        "co_code",     "co_consts",          "co_names",          "co_varnames",       "co_filename",  "co_name",
        "co_qualname", "co_firstlineno",     "co_linetable",      "co_exceptiontable", "co_freevars",  "co_cellvars",
    };
    const BytecodeVersion *version = loaded(vm, self)->version;
    Arg parts[PARAMETER_COUNT];

    if (arg[OLD_LINE_TABLE].value && version->number >= 310)
        raise_error(vm, EXC_TypeError, "replace() got an unexpected keyword argument 'co_lnotab'");
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        parts[i].value = arg[i].value ? arg[i].value : get_attr(vm, self, static_name(vm, attributes[i]));
        if (i > FLAGS && i != FIRST_LINE)
            continue;
        parts[i].index = to_c_int(vm, parts[i].value);
        if (parts[i].index < 0)
            raise_error(vm, EXC_ValueError, "%s must be a positive integer", attributes[i]);
    }
    if (arg[OLD_LINE_TABLE].value)
        parts[LINE_TABLE] = arg[OLD_LINE_TABLE];
    return to_value(code_from_parameters(vm, version, parts));
}

/* ---- Comparing ---- */

static bool codes_equal(Vm *vm, const Code *left, const Code *right)
{
    return left->version == right->version && left->first_line == right->first_line && left->flags == right->flags &&
           left->argument_count == right->argument_count &&
           left->positional_only_count == right->positional_only_count &&
           left->keyword_only_count == right->keyword_only_count && str_equal(left->name, right->name) &&
           values_equal(vm, to_value(left->bytecode), to_value(right->bytecode)) &&
           values_equal(vm, to_value(left->line_table), to_value(right->line_table)) &&
           values_equal(vm, to_value(left->exception_table), to_value(right->exception_table)) &&
           constants_identical(vm, to_value(left->names), to_value(right->names)) &&
           constants_identical(vm, to_value(left->local_names), to_value(right->local_names)) &&
           constants_identical(vm, to_value(left->constants), to_value(right->constants));
}

static Value code_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_code(other))
        return NOT_IMPLEMENTED;
    return bool_value(codes_equal(vm, loaded(vm, self), loaded(vm, other)) == (op == COMPARE_EQ));
}

static Hash code_hash(Vm *vm, Value self)
{
    const Code *code = loaded(vm, self);

    return value_hash(vm, TUPLE(vm, to_value(code->name), to_value(code->bytecode), to_value(code->constants),
                                to_value(code->names), to_value(code->local_names), to_value(code->line_table),
                                to_value(code->exception_table), small_int(code->first_line), small_int(code->flags),
                                small_int(code->argument_count), small_int(code->positional_only_count),
                                small_int(code->keyword_only_count)));
}

static Value code_repr(Vm *vm, Value self)
{
    const Code *code = as_code(self);

    return to_value(str_format(vm, "<code object %U at %p, file \"%U\", line %d>", code->name,
                               (void *)(uintptr_t)value_identity(vm, self), code->filename,
                               code->first_line ? code->first_line : -1));
}

/* ---- Lines and positions ---- */

static Value known_or_none(int number)
{
    return number == -1 ? NONE : small_int(number);
}

typedef struct LocationIterator {
    Object object;
    REF(Code) code;
    LocationCursor cursor;
} LocationIterator;

static Value line_iterator_next(Vm *vm, Value self)
{
    LocationIterator *iterator = (LocationIterator *)self;
    LocationCursor *cursor = &iterator->cursor;

    if (!code_next_location(iterator->code, cursor))
        return EMPTY;
    int start = cursor->start, line = cursor->location.line;
    for (LocationCursor ahead = *cursor; code_next_location(iterator->code, &ahead) && ahead.location.line == line;)
        *cursor = ahead;
    return TUPLE(vm, small_int(start), small_int(cursor->end), known_or_none(line));
}

static Value position_iterator_next(Vm *vm, Value self)
{
    LocationIterator *iterator = (LocationIterator *)self;
    LocationCursor *cursor = &iterator->cursor;

    if (cursor->start == cursor->end && !code_next_location(iterator->code, cursor))
        return EMPTY;
    cursor->start += 2;
    Location at = cursor->location;
    return TUPLE(vm, known_or_none(at.line), known_or_none(at.end_line), known_or_none(at.column),
                 known_or_none(at.end_column));
}

static const TypeSpec line_iterator_spec = {
    .name = "line_iterator",
    .size = sizeof(LocationIterator),
    .traced = TRACED(LocationIterator, code, code),
    .slots = {.iter = iter_self, .next = line_iterator_next},
};

static const TypeSpec position_iterator_spec = {
    .name = "positions_iterator",
    .size = sizeof(LocationIterator),
    .traced = TRACED(LocationIterator, code, code),
    .slots = {.iter = iter_self, .next = position_iterator_next},
};

static Value location_iterator_new(Vm *vm, const TypeSpec *spec, Code *code)
{
    LocationIterator *iterator = NEW(vm, *spec);

    gc_set(vm, iterator, code, code);
    iterator->cursor.line = code->first_line;
    return to_value(iterator);
}

static Value code_lines(Vm *vm, Value self, const Arg *arg)
{
    return location_iterator_new(vm, &line_iterator_spec, loaded(vm, self));
}

static Value code_positions(Vm *vm, Value self, const Arg *arg)
{
    return location_iterator_new(vm, &position_iterator_spec, loaded(vm, self));
}

static void add_line_step(Vm *vm, Builder *table, int bytes, int64_t lines)
{
    while (bytes || lines) {
        int byte_step = MIN(bytes, 255);
        int line_step = bytes > 255 ? 0 : (int)MAX(-128, MIN(lines, 127));

        builder_add_byte(vm, table, byte_step);
        builder_add_byte(vm, table, line_step);
        bytes -= byte_step;
        lines -= line_step;
    }
}

/* The line table in the format of Python 3.9. */
static Value code_get_old_line_table(Vm *vm, Value self)
{
    const Code *code = loaded(vm, self);
    LocationCursor cursor = {.line = code->first_line};
    int offset = 0, line = code->first_line;
    Builder table;

    if (code->version->number < 310)
        return to_value(code->line_table);
    warn(vm, EXC_DeprecationWarning, 1, "co_lnotab is deprecated, use co_lines instead.");
    builder_start(&table);
    while (code_next_location(code, &cursor)) {
        if (cursor.line == line)
            continue;
        add_line_step(vm, &table, cursor.start - offset, (int64_t)cursor.line - line);
        offset = cursor.start;
        line = cursor.line;
    }
    return to_value(builder_to_bytes(vm, &table));
}

/* ---- Attributes ---- */

static Value code_get_bytecode(Vm *vm, Value self)
{
    return to_value(loaded(vm, self)->bytecode);
}

static Value code_get_constants(Vm *vm, Value self)
{
    return to_value(loaded(vm, self)->constants);
}

static Value code_get_names(Vm *vm, Value self)
{
    return to_value(loaded(vm, self)->names);
}

static Value code_get_line_table(Vm *vm, Value self)
{
    return to_value(loaded(vm, self)->line_table);
}

static Value code_get_exception_table(Vm *vm, Value self)
{
    return to_value(loaded(vm, self)->exception_table);
}

static Value code_get_plain_count(Vm *vm, Value self)
{
    return small_int(count_locals(as_code(self), LOCAL_PLAIN));
}

static Value code_get_plain_names(Vm *vm, Value self)
{
    return to_value(code_variables_of_kind(vm, as_code(self), LOCAL_PLAIN));
}

static Value code_get_cell_names(Vm *vm, Value self)
{
    return to_value(code_variables_of_kind(vm, as_code(self), LOCAL_CELL));
}

static Value code_get_free_names(Vm *vm, Value self)
{
    return to_value(code_variables_of_kind(vm, as_code(self), LOCAL_FREE));
}

static Value code_variable_name(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *names = as_code(self)->local_names;

    if ((size_t)arg[0].index >= names->len)
        raise_error(vm, EXC_IndexError, "tuple index out of range");
    return names->items[arg[0].index];
}

#define REPLACE_PARAMETERS                                                                                        \
    "(*, co_argcount = ?, co_posonlyargcount = ?, co_kwonlyargcount = ?, co_nlocals = ?, co_stacksize = ?, "      \
    "co_flags = ?, co_code: bytes = ?, co_consts: tuple = ?, co_names: tuple = ?, co_varnames: tuple = ?, "       \
    "co_filename: str = ?, co_name: str = ?, co_qualname: str = ?, co_firstlineno = ?, co_linetable: bytes = ?, " \
    "co_exceptiontable: bytes = ?, co_freevars: tuple = ?, co_cellvars: tuple = ?, co_lnotab: bytes = ?)"

static const Method code_methods[] = {
    {"replace" REPLACE_PARAMETERS, code_replace, "A copy of the code with the given attributes changed."},
    {"__replace__" REPLACE_PARAMETERS, code_replace, "The same as replace, for copy.replace."},
    {"co_lines()", code_lines, "Iterate over (start, end, line) for each run of bytecode."},
    {"co_positions()", code_positions, "Iterate over (line, end line, column, end column) for each two bytes."},
    {"_varname_from_oparg(oparg: int)", code_variable_name, "The variable that an instruction's argument names."},
    {0},
};

static const Accessor code_accessors[] = {
    {"co_code", code_get_bytecode},
    {"_co_code_adaptive", code_get_bytecode},
    {"co_consts", code_get_constants},
    {"co_names", code_get_names},
    {"co_linetable", code_get_line_table},
    {"co_lnotab", code_get_old_line_table},
    {"co_exceptiontable", code_get_exception_table},
    {"co_nlocals", code_get_plain_count},
    {"co_varnames", code_get_plain_names},
    {"co_cellvars", code_get_cell_names},
    {"co_freevars", code_get_free_names},
    {0},
};

static const Member code_members[] = {
    {"co_name", offsetof(Code, name)},
    {"co_qualname", offsetof(Code, qualified_name)},
    {"co_filename", offsetof(Code, filename)},
    {"co_argcount", offsetof(Code, argument_count), MEMBER_INT},
    {"co_posonlyargcount", offsetof(Code, positional_only_count), MEMBER_INT},
    {"co_kwonlyargcount", offsetof(Code, keyword_only_count), MEMBER_INT},
    {"co_stacksize", offsetof(Code, stack_size), MEMBER_INT},
    {"co_flags", offsetof(Code, flags), MEMBER_INT},
    {"co_firstlineno", offsetof(Code, first_line), MEMBER_INT},
    {0},
};

const TypeSpec code_spec = {
    .name = "code",
    .size = sizeof(Code),
    .flags = TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Code, routine, packed_strings),
    .create = {"code(argcount: int, posonlyargcount: int, kwonlyargcount: int, nlocals: int, stacksize: int, "
               "flags: int, codestring: bytes, constants: tuple, names: tuple, varnames: tuple, filename: str, "
               "name: str, qualname: str, firstlineno: int, linetable: bytes, exceptiontable: bytes, "
               "freevars: tuple = (), cellvars: tuple = (), /)",
               code_create, "Compiled Python: bytecode with its constants, names and tables."},
    .slots = {.repr = code_repr, .hash = code_hash, .compare = code_compare},
    .methods = code_methods,
    .accessors = code_accessors,
    .members = code_members,
};

bool code_is_importlib(const Code *code)
{
    static const char prefix[] = "<frozen importlib._bootstrap";
    const Str *filename = code->filename;

    return filename->size >= strlen(prefix) && memcmp(filename->data, prefix, strlen(prefix)) == 0;
}
