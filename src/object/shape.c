/* Shapes, and the instance attributes that they lay out.
 *
 * A type's shapes form trees, one for each number of inline slots that its instances have had. The type keeps them all
 * alive, so their number is limited: an instance that would need one more keeps its attributes in a hash table. */
#include "object/type/private.h"

enum {
    MAX_INLINE_ATTRIBUTES = 40,
    MAX_ATTRIBUTES = 96,
    MAX_TRANSITIONS = 32, /* from one shape */
    MAX_SHAPES = 1024,    /* of one type */
};

typedef struct {
    uint32_t last_stamp;
} ShapeState;

VM_STATE(ShapeState, shape_state)

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* ---- Making shapes ---- */

static Shape *shape_allocate(Vm *vm, uint8_t instance_kind)
{
    Shape *shape = heap_object(vm, KIND_SHAPE, sizeof(Shape));

    shape->instance_header = (uint64_t)(uintptr_t)shape << 16 | instance_kind;
    return shape;
}

/* The same layout, with no attributes and no type yet. */
static Shape *shape_copy_layout(Vm *vm, const Shape *model, uint8_t instance_kind)
{
    Shape *shape = shape_allocate(vm, instance_kind);

    shape->flags = model->flags;
    shape->traced_words = model->traced_words;
    shape->trace = model->trace;
    shape->release = model->release;
    shape->slots_offset = model->slots_offset;
    shape->size = model->size;
    shape->attributes_offset = model->attributes_offset;
    shape->inline_count = model->inline_count;
    return shape;
}

static void shape_link(Vm *vm, Type *type, Shape *shape)
{
    gc_set(vm, shape, type, type);
    gc_set(vm, shape, sibling, type->shapes);
    gc_set(vm, type, shapes, shape);
    type->shape_count++;
}

void shape_install(Vm *vm, Type *type, Shape *shape)
{
    shape_link(vm, type, shape);
    gc_set(vm, type, shape, shape);
}

/* Sets what follows the __slots__. */
static void shape_place_attributes(Shape *shape, unsigned type_flags, size_t inline_count)
{
    shape->size = shape->attributes_offset;
    shape->inline_count = 0;
    if (!(type_flags & TYPE_HAS_DICT))
        return;
    shape->flags |= SHAPE_HAS_ATTRIBUTES;
    if (type_flags & TYPE_VARIABLE_SIZE) {
        shape->flags |= SHAPE_DICTIONARY | SHAPE_TAIL_ATTRIBUTES;
        return;
    }
    shape->inline_count = (uint16_t)inline_count;
    shape->size += (uint32_t)((1 + inline_count) * sizeof(Value));
}

/* At least `wanted` inline slots: any more that the heap cell has room for come free. */
static size_t fitted_inline_count(const Shape *shape, size_t wanted)
{
    size_t start = shape->attributes_offset + sizeof(Value);
    return (round_up(start + MIN(wanted, MAX_INLINE_ATTRIBUTES) * sizeof(Value), HEAP_GRANULE) - start) / sizeof(Value);
}

Shape *shape_for_spec(Vm *vm, const TypeSpec *spec, const Shape *base, Kind kind)
{
    Shape *shape = base ? shape_copy_layout(vm, base, (uint8_t)kind) : shape_allocate(vm, (uint8_t)kind);
    unsigned flags = 0;

    if (!shape->object.header) /* This is the shape of shapes. */
        shape->object.header = shape->instance_header;
    for (const TypeSpec *ancestor = spec; ancestor; ancestor = ancestor->base)
        flags |= ancestor->flags;
    shape->traced_words |= spec->traced;
    if (spec->trace)
        shape->trace = spec->trace;
    if (spec->release) {
        shape->release = spec->release;
        shape->flags |= SHAPE_RELEASES;
    }
    shape->slots_offset = (uint32_t)MAX(round_up(spec->size, sizeof(Value)), MAX(shape->slots_offset, sizeof(Object)));
    shape->attributes_offset = shape->slots_offset;
    shape_place_attributes(shape, flags, 0);
    return shape;
}

void shape_create_for_class(Vm *vm, Type *type, size_t expected_attributes)
{
    const Shape *base = type->base->shape;
    Shape *shape = shape_copy_layout(vm, base, (uint8_t)base->instance_header | KIND_DERIVED);

    if (type->slot_names)
        shape->attributes_offset += (uint32_t)(type->slot_names->len * sizeof(Value));
    shape_place_attributes(shape, type->flags, fitted_inline_count(shape, expected_attributes));
    shape_install(vm, type, shape);
}

static Shape *shape_derive(Vm *vm, Shape *model)
{
    Shape *shape = shape_copy_layout(vm, model, (uint8_t)model->instance_header);

    shape_link(vm, model->type, shape);
    return shape;
}

/* The type's shape that has no attributes and this many inline slots. */
static Shape *root_shape(Vm *vm, Type *type, size_t inline_count)
{
    if (type->shape->inline_count == inline_count)
        return type->shape;
    for (Shape *shape = type->shapes; shape; shape = shape->sibling) {
        if (!shape->parent && shape->inline_count == inline_count && !(shape->flags & SHAPE_DICTIONARY))
            return shape;
    }
    Shape *root = shape_derive(vm, type->shape);
    shape_place_attributes(root, type->flags, inline_count);
    return root;
}

/* One serves instances of every size, since it uses none of their inline slots. */
static Shape *dictionary_shape(Vm *vm, Type *type)
{
    if (type->shape->flags & SHAPE_DICTIONARY)
        return type->shape;
    if (!type->dictionary_shape) {
        Shape *shape = shape_derive(vm, type->shape);
        shape_place_attributes(shape, type->flags, 0);
        shape->flags |= SHAPE_DICTIONARY;
        gc_set(vm, type, dictionary_shape, shape);
    }
    return type->dictionary_shape;
}

/* An instance has needed `count` attributes, so later ones get room for as many. */
static void expect_attributes(Vm *vm, Type *type, size_t count)
{
    Shape *old = type->shape;

    if (!(type->flags & TYPE_IS_CLASS) || count <= old->inline_count || count > MAX_INLINE_ATTRIBUTES)
        return;
    gc_set(vm, type, shape, root_shape(vm, type, fitted_inline_count(old, count)));
    old->stamp = 0;
}

/* ---- Transitions: Shape.transitions is EMPTY, the only child, or a tuple of children ---- */

static bool shape_adds(Value child, const Str *name)
{
    const Shape *shape = (const Shape *)child;
    return shape->names->items[shape->attribute_count - 1] == to_value(name);
}

static Shape *find_transition(const Shape *shape, const Str *name)
{
    if (!shape->transitions)
        return NULL;
    if (!is_exact_tuple(shape->transitions))
        return shape_adds(shape->transitions, name) ? (Shape *)shape->transitions : NULL;

    const Tuple *children = as_tuple(shape->transitions);
    for (size_t i = 0; i < children->len; i++) {
        if (shape_adds(children->items[i], name))
            return (Shape *)children->items[i];
    }
    return NULL;
}

/* A chain of shapes shares one tuple of names for as long as it has room and the chain doesn't fork. */
static Tuple *names_with(Vm *vm, const Shape *shape, Str *name)
{
    size_t count = shape->attribute_count;
    Tuple *names = shape->names;

    if (!names || count == names->len || names->items[count]) {
        names = tuple_new(vm, count * 2 + 4);
        for (size_t i = 0; i < count; i++)
            tuple_set(vm, names, i, shape->names->items[i]);
    }
    tuple_set(vm, names, count, to_value(name));
    return names;
}

/* NULL if that would pass a limit. */
static Shape *add_transition(Vm *vm, Shape *shape, Str *name)
{
    Value others = shape->transitions;
    size_t count = !others ? 0 : is_exact_tuple(others) ? as_tuple(others)->len : 1;

    if (shape->attribute_count == MAX_ATTRIBUTES || count == MAX_TRANSITIONS || shape->type->shape_count >= MAX_SHAPES)
        return NULL;

    Tuple *names = names_with(vm, shape, name);
    Tuple *children = count ? tuple_new(vm, count + 1) : NULL;
    Shape *child = shape_derive(vm, shape);

    gc_set(vm, child, parent, shape);
    gc_set(vm, child, names, names);
    child->attribute_count = shape->attribute_count + 1;
    if (children) {
        for (size_t i = 0; i < count; i++)
            tuple_set(vm, children, i, count == 1 ? others : as_tuple(others)->items[i]);
        tuple_set(vm, children, count, to_value(child));
    }
    gc_set(vm, shape, transitions, children ? to_value(children) : to_value(child));
    expect_attributes(vm, shape->type, child->attribute_count);
    return child;
}

static Shape *shape_with(Vm *vm, Shape *shape, Str *name)
{
    Shape *child = find_transition(shape, name);
    return child ? child : add_transition(vm, shape, name);
}

int shape_find(const Shape *shape, const Str *name)
{
    for (int i = 0; i < shape->attribute_count; i++) {
        if (shape->names->items[i] == to_value(name))
            return i;
    }
    return -1;
}

uint32_t shape_stamp(Vm *vm, Shape *shape)
{
    if (!shape->stamp && shape->type->mro) {
        ShapeState *state = shape_state(vm);
        if (state->last_stamp < UINT32_MAX)
            shape->stamp = ++state->last_stamp;
    }
    return shape->stamp;
}

/* ---- Instances ---- */

static void *object_register(Vm *vm, Object *object, const Shape *shape)
{
    object->header = shape->instance_header;
    if (UNLIKELY(shape->flags & (SHAPE_RELEASES | SHAPE_FINALIZES))) {
        if (shape->flags & SHAPE_RELEASES)
            gc_register_release(vm, object);
        if (shape->flags & SHAPE_FINALIZES)
            gc_register_finalizer(vm, object, STAKE_ACTION);
    }
    return object;
}

void object_note_closed(Vm *vm, Object *object)
{
    if (!(shape_of(object)->flags & SHAPE_FINALIZES))
        gc_cancel_finalizer(vm, object);
}

void *object_new(Vm *vm, Type *type)
{
    return object_new_sized(vm, type, 0);
}

void *object_new_sized(Vm *vm, Type *type, size_t size)
{
    const Shape *shape = type->shape;

    type->flags |= TYPE_INSTANTIATED;
    size = MAX(size, shape->size);
    if (UNLIKELY(shape->flags & SHAPE_TAIL_ATTRIBUTES))
        size = round_up(size, sizeof(Value)) + sizeof(Value);
    return object_register(vm, heap_allocate(vm, SPACE_OBJECT, size), shape);
}

static Field *attributes_field(Vm *vm, Object *object)
{
    const Shape *shape = shape_of(object);
    size_t offset = shape->attributes_offset;

    assert(shape->flags & SHAPE_HAS_ATTRIBUTES);
    if (UNLIKELY(shape->flags & SHAPE_TAIL_ATTRIBUTES))
        offset = heap_cell_size(vm, object) - sizeof(Value);
    return (Field *)((char *)object + offset);
}

/* The object's Attributes, made or replaced if need be to have this many slots. */
static Attributes *attributes_reserve(Vm *vm, Object *object, size_t needed)
{
    Field *field = attributes_field(vm, object);
    Attributes *old = (Attributes *)*field;

    if (old && old->capacity >= needed)
        return old;

    size_t capacity = needed ? (needed + needed / 2 + 1) | 1 : 1; /* Odd, to fill the cell. */
    Attributes *attributes = heap_object(vm, KIND_ATTRIBUTES, sizeof(Attributes) + capacity * sizeof(Value));

    attributes->capacity = capacity;
    if (old) {
        gc_init(attributes->dict, old->dict);
        memcpy((Value *)attributes->slots, old->slots, old->capacity * sizeof(Value));
    }
    gc_store(vm, object, field, to_value(attributes));
    return attributes;
}

/* The Attributes pointer, then the inline slots, of an object whose attributes are in slots. */
static Field *attribute_words(Object *object)
{
    return (Field *)((char *)object + shape_of(object)->attributes_offset);
}

Value instance_slot(Object *object, size_t index)
{
    size_t inline_count = shape_of(object)->inline_count;
    Field *words = attribute_words(object);

    return index < inline_count ? words[1 + index] : ((Attributes *)words[0])->slots[index - inline_count];
}

static void instance_store(Vm *vm, Object *object, size_t index, Value value)
{
    size_t inline_count = shape_of(object)->inline_count;

    if (index < inline_count) {
        gc_store(vm, object, &attribute_words(object)[1 + index], value);
    } else {
        Attributes *attributes = attributes_reserve(vm, object, index - inline_count + 1);
        gc_store(vm, attributes, &attributes->slots[index - inline_count], value);
    }
}

/* NULL if nobody has asked for it. */
static Dict *existing_dict(Vm *vm, Object *object)
{
    const Attributes *attributes = (const Attributes *)*attributes_field(vm, object);
    return attributes ? attributes->dict : NULL;
}

Value instance_get(Vm *vm, Object *object, Str *name)
{
    const Shape *shape = shape_of(object);

    if (UNLIKELY(shape->flags & SHAPE_DICTIONARY)) {
        Dict *dict = existing_dict(vm, object);
        return dict ? dict_get_str(vm, dict, name) : EMPTY;
    }
    int index = shape_find(shape, name);
    return index < 0 ? EMPTY : instance_slot(object, (size_t)index);
}

/* False if the attribute needs a shape that the type can't have. */
static bool instance_set_in_slot(Vm *vm, Object *object, Str *name, Value value)
{
    Shape *shape = shape_of(object);
    int index = shape_find(shape, name);

    if (index >= 0) {
        instance_store(vm, object, (size_t)index, value);
        return true;
    }
    Shape *next = shape_with(vm, shape, name);
    if (!next)
        return false;
    instance_store(vm, object, shape->attribute_count, value);
    object_set_shape(vm, object, next);
    return true;
}

void instance_set(Vm *vm, Object *object, Str *name, Value value)
{
    if (!(shape_of(object)->flags & SHAPE_DICTIONARY) && instance_set_in_slot(vm, object, name, value))
        return;
    instance_use_dictionary(vm, object);
    dict_set_str(vm, instance_dict(vm, object), name, value);
}

/* Moves the later attributes down, if they are few and the type can have that shape. */
static bool instance_delete_slot(Vm *vm, Object *object, size_t index)
{
    enum { MOST_MOVED = 4 };
    Shape *shape = shape_of(object), *next = shape;
    size_t count = shape->attribute_count;

    if (count - 1 - index > MOST_MOVED)
        return false;
    while (next->attribute_count > index)
        next = next->parent;
    for (size_t at = index + 1; at < count && next; at++)
        next = shape_with(vm, next, as_str(shape->names->items[at]));
    if (!next)
        return false;
    for (size_t at = index; at < count; at++)
        instance_store(vm, object, at, at + 1 < count ? instance_slot(object, at + 1) : EMPTY);
    object_set_shape(vm, object, next);
    return true;
}

bool instance_delete(Vm *vm, Object *object, Str *name)
{
    Shape *shape = shape_of(object);

    if (!(shape->flags & SHAPE_DICTIONARY)) {
        int index = shape_find(shape, name);
        if (index < 0)
            return false;
        if (instance_delete_slot(vm, object, (size_t)index))
            return true;
        instance_use_dictionary(vm, object);
    }
    Dict *dict = existing_dict(vm, object);
    return dict && dict_pop(vm, dict, to_value(name));
}

Dict *instance_dict(Vm *vm, Object *object)
{
    Attributes *attributes = attributes_reserve(vm, object, 0);

    if (!attributes->dict) {
        Dict *dict = dict_new(vm);
        if (!(shape_of(object)->flags & SHAPE_DICTIONARY))
            gc_set(vm, dict, owner, object);
        gc_set(vm, attributes, dict, dict);
    }
    return attributes->dict;
}

/* Turns a view into an ordinary dict with the contents of `filled`, which is left empty. */
static void view_take_contents(Vm *vm, Dict *view, Dict *filled)
{
    struct DictTable *empty = view->table;

    gc_init(view->table, filled->table);
    gc_clear(vm, view, owner);
    view->len = filled->len;
    gc_touch(vm, view);
    gc_end_view(vm, view);
    gc_set(vm, filled, table, empty);
    filled->len = 0;
}

void instance_use_dictionary(Vm *vm, Object *object)
{
    const Shape *shape = shape_of(object);

    if (shape->flags & SHAPE_DICTIONARY)
        return;

    Shape *next = dictionary_shape(vm, shape->type);
    Attributes *attributes = attributes_reserve(vm, object, 0);
    Dict *filled = dict_new_sized(vm, shape->attribute_count);

    for (size_t i = 0; i < shape->attribute_count; i++)
        dict_set_str(vm, filled, as_str(shape->names->items[i]), instance_slot(object, i));
    if (attributes->dict)
        view_take_contents(vm, attributes->dict, filled);
    gc_set(vm, attributes, dict, attributes->dict ?: filled); /* It holds that now, and doesn't just show it. */
    for (size_t i = 0; i < shape->attribute_count; i++)
        instance_store(vm, object, i, EMPTY);
    object_set_shape(vm, object, next);
}

void instance_set_dict(Vm *vm, Object *object, Dict *dict)
{
    if (dict && existing_dict(vm, object) == dict)
        return;
    instance_use_dictionary(vm, object);

    Attributes *attributes = attributes_reserve(vm, object, 0);
    gc_set(vm, attributes, dict, dict);
}

/* The shape of `type` that has the same attributes in the same slots, or NULL. */
static Shape *shape_in_type(Vm *vm, const Shape *shape, Type *type)
{
    Shape *result = root_shape(vm, type, shape->inline_count);

    for (size_t i = 0; result && i < shape->attribute_count; i++)
        result = shape_with(vm, result, as_str(shape->names->items[i]));
    return result;
}

void instance_set_class(Vm *vm, Object *object, Type *type)
{
    const Shape *shape = shape_of(object);
    Shape *next = type->shape;

    type->flags |= TYPE_INSTANTIATED;
    if (shape->flags & SHAPE_HAS_ATTRIBUTES) {
        next = shape->flags & SHAPE_DICTIONARY ? NULL : shape_in_type(vm, shape, type);
        if (!next) {
            instance_use_dictionary(vm, object);
            next = dictionary_shape(vm, type);
        }
    }
    if ((next->flags & SHAPE_FINALIZES) && !(shape->flags & SHAPE_FINALIZES) && !(object->gc_flags & GC_FINALIZABLE))
        gc_register_finalizer(vm, object, STAKE_ACTION);
    object_set_shape(vm, object, next);
}

static void attributes_trace(Tracer *tracer, Object *object)
{
    const Attributes *attributes = (const Attributes *)object;
    trace_values(tracer, attributes->slots, attributes->capacity);
}

const TypeSpec shape_spec = {
    .name = "shape",
    .size = sizeof(Shape),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Shape, type, type) | TRACED(Shape, parent, sibling),
};

const TypeSpec attributes_spec = {
    .name = "attributes",
    .size = sizeof(Attributes),
    .flags = TYPE_INTERNAL | TYPE_VARIABLE_SIZE,
    .traced = TRACED(Attributes, dict, dict),
    .trace = attributes_trace,
};
