/* Row: a row whose values can also be found by their column's name, in any case. */
#include "modules/sqlite/sqlite.h"

#include "object/slice.h"

#include <strings.h>

typedef struct Row {
    Object object;
    REF(Tuple) values;
    Field description; /* the cursor's, or None */
} Row;

static Value row_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &cursor_spec))
        raise_error(vm, EXC_TypeError, "Row() argument 1 must be sqlite3.Cursor, not %T", arg[0].value);

    Row *row = object_new(vm, as_type(class));
    gc_set(vm, row, values, arg[1].tuple);
    gc_set(vm, row, description, cursor_description(arg[0].value));
    return to_value(row);
}

static size_t column_count(const Row *row)
{
    return row->description == NONE ? 0 : as_tuple(row->description)->len;
}

static Str *column_name(const Row *row, size_t column)
{
    return as_str(as_tuple(as_tuple(row->description)->items[column])->items[0]);
}

static bool names_match(const Str *left, const Str *right)
{
    return str_equal(left, right) || (str_is_ascii(left) && str_is_ascii(right) && left->size == right->size &&
                                      strncasecmp(left->data, right->data, left->size) == 0);
}

static Value row_get_item(Vm *vm, Value self, Value key)
{
    const Row *row = (Row *)self;

    if (has_index(vm, key) || is_slice(key))
        return CORE_TYPE(vm, TUPLE)->slots.get_item(vm, to_value(row->values), key);
    if (!is_str(key))
        raise_error(vm, EXC_IndexError, "Index must be int or string");
    for (size_t i = 0; i < MIN(column_count(row), row->values->len); i++) {
        if (names_match(as_str(key), column_name(row, i)))
            return row->values->items[i];
    }
    raise_error(vm, EXC_IndexError, "No item with that key");
}

static Value row_keys(Vm *vm, Value self, const Arg *arg)
{
    List *names = list_new(vm, 0);

    for (size_t i = 0; i < column_count((Row *)self); i++)
        list_append(vm, names, to_value(column_name((Row *)self, i)));
    return to_value(names);
}

static size_t row_len(Vm *vm, Value self)
{
    return ((Row *)self)->values->len;
}

static Value row_iter(Vm *vm, Value self)
{
    return get_iter(vm, to_value(((Row *)self)->values));
}

static Value row_as_pair(Vm *vm, Value self)
{
    return TUPLE(vm, ((Row *)self)->description, to_value(((Row *)self)->values));
}

static Hash row_hash(Vm *vm, Value self)
{
    return value_hash(vm, row_as_pair(vm, self));
}

static Value row_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &row_spec))
        return NOT_IMPLEMENTED;
    return compare_op(vm, op, row_as_pair(vm, self), row_as_pair(vm, other));
}

const TypeSpec row_spec = {
    .name = "sqlite3.Row",
    .size = sizeof(Row),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Row, values, description),
    .create = {"Row(cursor, data: tuple, /)", row_create, "A row that can be indexed by column name too."},
    .slots = {.len = row_len, .get_item = row_get_item, .iter = row_iter, .hash = row_hash, .compare = row_compare},
    .methods = (const Method[]){{"keys()", row_keys, "Return a list of the columns' names."}, {0}},
};
