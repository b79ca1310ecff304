/* Struct sequences: subclasses of tuple with named fields, of which the hidden ones are stored past the last item.
 *
 * Each VM expands a StructSequenceSpec into an ordinary TypeSpec, which it keeps for life. */
#include "object/struct_sequence.h"

#include "object/builder.h"
#include "object/object.h"

typedef struct Layout {
    TypeSpec type_spec;
    const StructSequenceSpec *spec;
    size_t field_count, visible_count, named_count;
    Member members[]; /* one for each named field and a terminator; their names follow */
} Layout;

static const Layout *layout_of(const Type *type)
{
    return (const Layout *)type->spec;
}

static size_t member_index(const Member *member)
{
    return (member->offset - offsetof(Tuple, items)) / sizeof(Value);
}

/* Hidden fields all have names, so they are the last members. */
static const Member *hidden_members(const Layout *layout)
{
    return layout->members + layout->named_count - (layout->field_count - layout->visible_count);
}

static Tuple *instance_new(Vm *vm, Type *type, const Value *values, size_t count)
{
    const Layout *layout = layout_of(type);
    Tuple *instance = object_new_sized(vm, type, sizeof(Tuple) + layout->field_count * sizeof(Value));

    instance->len = layout->visible_count;
    for (size_t i = 0; i < layout->field_count; i++)
        tuple_set(vm, instance, i, i < count ? values[i] : NONE);
    return instance;
}

static void instance_trace(Tracer *tracer, Object *object)
{
    trace_values(tracer, ((Tuple *)object)->items, layout_of(shape_of(object)->type)->field_count);
}

static void check_item_count(Vm *vm, Type *type, size_t count)
{
    const Layout *layout = layout_of(type);
    bool too_few = count < layout->visible_count;

    if (!too_few && count <= layout->field_count)
        return;
    const char *bound = layout->visible_count == layout->field_count ? "a" : too_few ? "an at least" : "an at most";
    raise_error(vm, EXC_TypeError, "%s() takes %s %zu-sequence (%zu-sequence given)", layout->spec->name, bound,
                too_few ? layout->visible_count : layout->field_count, count);
}

/* Sets the fields from `first` on that `named` has, and gives how many there were. */
static size_t set_named_fields(Vm *vm, Tuple *instance, Dict *named, size_t first)
{
    size_t found = 0;

    for (const Member *member = layout_of(shape_of(instance)->type)->members; member->name; member++) {
        Value value = dict_get_str(vm, named, str_from_text(vm, member->name));
        if (value && member_index(member) >= first) {
            tuple_set(vm, instance, member_index(member), value);
            found++;
        }
    }
    return found;
}

static Value instance_create(Vm *vm, Value self, const Arg *arg)
{
    const StructSequenceSpec *spec = layout_of(as_type(self))->spec;

    if (!is_iterable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "constructor requires a sequence");
    Tuple *items = tuple_from_iterable(vm, arg[0].value);
    if (arg[1].value && !is_dict(arg[1].value))
        raise_error(vm, EXC_TypeError, "%s() takes a dict as second arg, if any", spec->name);
    check_item_count(vm, as_type(self), items->len);

    Tuple *instance = instance_new(vm, as_type(self), items->items, items->len);
    if (arg[1].dict && set_named_fields(vm, instance, arg[1].dict, items->len) < dict_len(arg[1].dict))
        raise_error(vm, EXC_TypeError, "%s() got duplicate or unexpected field name(s)", spec->name);
    if (spec->complete)
        spec->complete(vm, instance);
    return to_value(instance);
}

static Value instance_from_field(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Tuple *names = args->keywords;

    if (args->count + (names ? names->len : 0) != 1 ||
        (names && !str_equals_text(as_str(names->items[0]), layout_of(as_type(self))->members[0].name)))
        raise_error(vm, EXC_TypeError, "%N() takes exactly one argument", as_type(self));
    return to_value(instance_new(vm, as_type(self), args->values, 1));
}

static Value refuse_to_create(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "cannot create '%N' instances", as_type(self));
}

/* An item without a name borrows that of the hidden field that follows in its place, as st_atime does. */
static Value instance_repr(Vm *vm, Value self)
{
    const Layout *layout = layout_of(type_of(vm, self));
    Builder builder;

    builder_start(&builder);
    builder_add_format(vm, &builder, "%s(", layout->spec->name);
    for (size_t i = 0; i < MIN(layout->visible_count, layout->named_count); i++)
        builder_add_format(vm, &builder, "%s%s=%R", i ? ", " : "", layout->members[i].name, as_tuple(self)->items[i]);
    builder_add_byte(vm, &builder, ')');
    return to_value(builder_to_str(vm, &builder));
}

static Value instance_reduce(Vm *vm, Value self, const Arg *arg)
{
    Type *type = type_of(vm, self);
    const Tuple *instance = as_tuple(self);
    Dict *hidden = dict_new(vm);

    if (layout_of(type)->spec->takes_its_field)
        return TUPLE(vm, to_value(type), TUPLE(vm, instance->items[0]));

    for (const Member *member = hidden_members(layout_of(type)); member->name; member++)
        dict_set_str(vm, hidden, str_from_text(vm, member->name), instance->items[member_index(member)]);
    Tuple *items = tuple_from_array(vm, instance->items, instance->len);
    return TUPLE(vm, to_value(type), TUPLE(vm, to_value(items), to_value(hidden)));
}

static Value instance_replace(Vm *vm, Value self, const Arg *arg)
{
    Type *type = type_of(vm, self);
    const Layout *layout = layout_of(type);
    Dict *changes = arg[0].dict;

    if (layout->named_count != layout->field_count)
        raise_error(vm, EXC_TypeError, "__replace__() is not supported for %N because it has unnamed field(s)", type);
    Tuple *copy = instance_new(vm, type, as_tuple(self)->items, layout->field_count);
    if (!changes || set_named_fields(vm, copy, changes, 0) == dict_len(changes))
        return to_value(copy);
    for (const Member *member = layout->members; member->name; member++)
        dict_pop(vm, changes, to_value(str_from_text(vm, member->name)));
    raise_error(vm, EXC_TypeError, "got unexpected field name(s): %R", to_value(dict_keys(vm, changes)));
}

static void add_class_attributes(Vm *vm, Type *type, Dict *dict)
{
    const Layout *layout = layout_of(type);
    Tuple *names = tuple_new(vm, (size_t)(hidden_members(layout) - layout->members));

    for (size_t i = 0; i < names->len; i++)
        tuple_set(vm, names, i, to_value(static_name(vm, layout->members[i].name)));
    dict_set_str(vm, dict, NAME("n_sequence_fields"), small_int((int64_t)layout->visible_count));
    dict_set_str(vm, dict, NAME("n_fields"), small_int((int64_t)layout->field_count));
    dict_set_str(vm, dict, NAME("n_unnamed_fields"), small_int((int64_t)(layout->field_count - layout->named_count)));
    dict_set_str(vm, dict, NAME("__match_args__"), to_value(names));
}

static const Method instance_methods[] = {
    {"__reduce__()", instance_reduce, "How pickle makes a copy."},
    {"__replace__(**changes)", instance_replace, "A copy with new values in the named fields."},
    {0},
};

static const TypeSpec template_spec = {
    .base = &tuple_spec,
    .flags = TYPE_VARIABLE_SIZE | TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_SELF,
    .trace = instance_trace,
    .create = {"structseq(sequence, dict = ?)", instance_create},
    .slots = {.repr = instance_repr},
    .methods = instance_methods,
    .populate = add_class_attributes,
};

static Layout *layout_new(Vm *vm, const StructSequenceSpec *spec)
{
    size_t room = 2, text_size = strlen(spec->fields) + 1;

    for (const char *at = spec->fields; *at; at++)
        room += *at == ' ';
    Layout *layout = vm_add_state(vm, spec, sizeof(Layout) + room * sizeof(Member) + text_size, false);
    char *names = memcpy(layout->members + room, spec->fields, text_size), *rest;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        size_t offset = offsetof(Tuple, items) + layout->field_count++ * sizeof(Value);
        if (strcmp(name, "_") != 0)
            layout->members[layout->named_count++] = (Member){name, offset};
    }
    layout->spec = spec;
    layout->visible_count = spec->visible ? spec->visible : layout->field_count;
    layout->type_spec = template_spec;
    layout->type_spec.name = spec->name;
    layout->type_spec.doc = spec->doc;
    layout->type_spec.members = layout->members;
    if (spec->takes_its_field)
        layout->type_spec.create = (Method){"structseq(*args, **)", instance_from_field};
    if (spec->sealed)
        layout->type_spec.create = (Method){"structseq(*args, **)", refuse_to_create};
    return layout;
}

Type *struct_sequence_type(Vm *vm, const StructSequenceSpec *spec)
{
    Layout *layout = static_find(vm, spec);
    return type_from_spec(vm, &(layout ? layout : layout_new(vm, spec))->type_spec);
}

Value struct_sequence_new(Vm *vm, const StructSequenceSpec *spec, const Value *values)
{
    Type *type = struct_sequence_type(vm, spec);
    return to_value(instance_new(vm, type, values, layout_of(type)->field_count));
}
