/* Inline caches for attributes.
 *
 * A Rule says how one name is read or written on one shape, and stands while the shape's stamp does. An instruction
 * keeps up to two rules of the kind that it has been specialised for. Behind all instructions is one table of recent
 * rules, so a site that sees many shapes pays for a probe, not for a search. */
#include "interp/slow_paths.h"

#include "object/bytes.h"
#include "object/lazy_import.h"
#include "object/module.h"
#include "object/shape.h"
#include "object/type/slots.h"

typedef enum RuleKind {
    RULE_GENERIC,
    RULE_INLINE,      /* at `offset` in the instance */
    RULE_OVERFLOW,    /* at `offset` in its Attributes */
    RULE_ADD,         /* at `offset` in the instance, which then has `shape` */
    RULE_CLASS_VALUE, /* in `slot` */
    RULE_METHOD,      /* `value`, called with the instance first */
    RULE_PROPERTY,    /* `value` is the property */
} RuleKind;

typedef struct Rule {
    AttributeEntry entry;
    uint64_t key;
    RuleKind kind;
    bool dictionary_first; /* the instance has a hash table, which may hide what the rule finds */
} Rule;

enum { RULE_TABLE_SIZE = 1024, KEY_READ = 0, KEY_WRITE = 1 };

typedef struct RuleTable {
    Rule *rules; /* inside a bytes object, which no collection scans, so it keeps nothing alive */
} RuleTable;

VM_STATE(RuleTable, rule_table)

/* The hash tells a name from a dead one that had its address. */
static uint64_t rule_key(Vm *vm, Str *name, int access)
{
    return ((uintptr_t)name ^ (uint64_t)str_hash(vm, name) << 8) | access;
}

ALWAYS_INLINE Rule *rule_place(Vm *vm, uint32_t stamp, uint64_t key)
{
    RuleTable *table = rule_table(vm);

    if (UNLIKELY(!table->rules))
        table->rules = (Rule *)bytes_new(vm, NULL, RULE_TABLE_SIZE * sizeof(Rule))->data;
    return &table->rules[((key >> 8) + key + (uint64_t)stamp * 37) % RULE_TABLE_SIZE];
}

/* ---- Making rules ---- */

static Rule slot_rule(const Shape *shape, int index)
{
    if (index < shape->inline_count)
        return (Rule){.kind = RULE_INLINE, .entry.offset = shape->attributes_offset + (index + 1) * sizeof(Value)};
    return (Rule){.kind = RULE_OVERFLOW,
                  .entry.offset = offsetof(Attributes, slots) + (index - shape->inline_count) * sizeof(Value)};
}

static Rule data_descriptor_rule(Vm *vm, const Shape *shape, Value descriptor, unsigned needed_flags)
{
    if (is_exact_property(descriptor))
        return (Rule){.kind = RULE_PROPERTY, .entry.value = descriptor};
    if (!has_spec(vm, descriptor, &member_descriptor_spec))
        return (Rule){0};

    const MemberDescriptor *member = (MemberDescriptor *)descriptor;
    unsigned flags = member->member.flags & ~MEMBER_REQUIRED;
    if (flags & ~MEMBER_WRITABLE || ~flags & needed_flags || !type_is_subtype(shape->type, member->owner))
        return (Rule){0};
    return (Rule){.kind = RULE_INLINE, .entry.offset = member->member.offset};
}

static bool has_slots(const Shape *shape)
{
    return (shape->flags & (SHAPE_HAS_ATTRIBUTES | SHAPE_DICTIONARY | SHAPE_TAIL_ATTRIBUTES)) == SHAPE_HAS_ATTRIBUTES;
}

static Rule class_attribute_rule(Vm *vm, Field *slot)
{
    const Type *kind = type_of(vm, *slot);

    if (kind->flags & TYPE_BINDS_AS_METHOD)
        return (Rule){.kind = RULE_METHOD, .entry.value = *slot};
    if (kind->slots.descriptor_get)
        return (Rule){0};
    return (Rule){.kind = RULE_CLASS_VALUE, .entry.slot = slot};
}

static Rule read_rule(Vm *vm, const Shape *shape, Str *name)
{
    Type *type = shape->type;
    bool has_fallback = type->slots.get_attr != object_get_attr;
    Str *hook_name = NAME("__getattribute__");
    Value hook = has_fallback ? type_lookup(vm, type, hook_name) : EMPTY;

    if (has_fallback &&
        (!(type->flags & TYPE_IS_CLASS) || (hook && hook != type_lookup(vm, CORE_TYPE(vm, OBJECT), hook_name))))
        return (Rule){0};

    Field *slot = type_lookup_slot(vm, type, name);
    if (slot && type_relied_on(vm, *slot)->slots.descriptor_set) {
        Rule rule = data_descriptor_rule(vm, shape, *slot, 0);
        return has_fallback && rule.kind == RULE_PROPERTY ? (Rule){0} : rule;
    }

    int index = has_slots(shape) ? shape_find(shape, name) : -1;
    if (index >= 0)
        return slot_rule(shape, index);

    Rule rule = slot ? class_attribute_rule(vm, slot) : (Rule){0};
    rule.dictionary_first = shape->flags & SHAPE_HAS_ATTRIBUTES && !has_slots(shape);
    return rule;
}

/* RULE_ADD here has no shape yet: the first store finds it. */
static Rule write_rule(Vm *vm, const Shape *shape, Str *name)
{
    bool is_standard = shape->type->slots.set_attr == object_set_attr;

    if (!is_standard && (!(shape->type->flags & TYPE_STORES_PLAINLY) || is_dunder(name)))
        return (Rule){0};

    Value found = type_lookup(vm, shape->type, name);
    if (found && type_relied_on(vm, found)->slots.descriptor_set)
        return is_standard ? data_descriptor_rule(vm, shape, found, MEMBER_WRITABLE) : (Rule){0};
    if (!has_slots(shape))
        return (Rule){0};

    int index = shape_find(shape, name);
    if (index >= 0)
        return slot_rule(shape, index);

    Rule rule = slot_rule(shape, shape->attribute_count);
    return rule.kind == RULE_INLINE ? (Rule){.kind = RULE_ADD, .entry = rule.entry} : (Rule){0};
}

static NOINLINE Rule *make_rule(Vm *vm, Shape *shape, Str *name, int access)
{
    Rule rule = access == KEY_READ ? read_rule(vm, shape, name) : write_rule(vm, shape, name);
    uint32_t stamp = shape_stamp(vm, shape);

    if (!stamp)
        rule = (Rule){0};
    rule.entry.stamp = stamp;
    rule.key = rule_key(vm, name, access);

    Rule *place = rule_place(vm, stamp, rule.key);
    *place = rule;
    return place;
}

/* Holds until Python code runs. A shape with no stamp can only find a generic rule. */
ALWAYS_INLINE Rule *rule_for(Vm *vm, Value object, Str *name, int access)
{
    Shape *shape = is_object(object) ? shape_of(object) : type_of(vm, object)->shape;
    uint64_t key = rule_key(vm, name, access);
    Rule *rule = rule_place(vm, shape->stamp, key);

    return LIKELY(rule->key == key && rule->entry.stamp == shape->stamp) ? rule : make_rule(vm, shape, name, access);
}

/* ---- Specialising ---- */

static void specialize(Vm *vm, const Instruction *pc, Opcode op, AttributeEntry entry)
{
    AttributeCache *cache = EXTENSION(pc, AttributeCache);

    if (routine_opcode(vm->run.frame->routine, pc) == op) {
        cache->second = entry;
        return;
    }
    routine_rewrite(vm->run.frame->routine, pc, op);
    cache->first = entry;
    cache->second.stamp = STAMP_NEVER;
}

/* A module's global, or EMPTY. */
static Value read_module(Vm *vm, const Instruction *pc, Opcode op, Value module)
{
    AttributeCache *cache = EXTENSION(pc, AttributeCache);
    Dict *dict = as_module(module)->dict;

    if (!dict || type_lookup(vm, CORE_TYPE(vm, MODULE), cache->name))
        return EMPTY;

    Field *cell = dict_cell(vm, dict, cache->name);
    if (!cell || is_lazy_import(*cell))
        return EMPTY;
    routine_rewrite(vm->run.frame->routine, pc, op);
    cache->first.slot = cell;
    cache->module = module;
    gc_touch(vm, vm->run.frame->routine);
    return *cell;
}

/* Where a class attribute that needs no call to __get__ is kept; slot is NULL if it is not one. */
static AttributeEntry type_entry(Vm *vm, Type *type, Str *name, bool may_bind)
{
    Type *metatype = shape_of(type)->type;

    if (metatype->slots.get_attr != CORE_TYPE(vm, TYPE)->slots.get_attr)
        return (AttributeEntry){0};

    Value on_metatype = type_lookup(vm, metatype, name);
    Field *slot = type_lookup_slot(vm, type, name);
    if (!slot || (on_metatype && type_relied_on(vm, on_metatype)->slots.descriptor_set))
        return (AttributeEntry){0};

    const Type *kind = type_relied_on(vm, *slot);
    if (!kind->slots.descriptor_get || kind->slots.descriptor_get == function_spec.slots.descriptor_get ||
        has_exact_kind(*slot, KIND_NATIVE_METHOD))
        return (AttributeEntry){.slot = slot};

    bool binds = kind == type_from_spec(vm, &class_method_spec);
    if ((binds ? !may_bind : kind != type_from_spec(vm, &static_method_spec)) || !((MethodWrapper *)*slot)->callable)
        return (AttributeEntry){0};
    return (AttributeEntry){.offset = binds ? ENTRY_BINDS_CLASS : 0, .slot = &((MethodWrapper *)*slot)->callable};
}

/* The first entry has the class's stamp, and the second its metaclass's. */
static MethodAndSelf read_type(Vm *vm, const Instruction *pc, Opcode op, Value object)
{
    AttributeCache *cache = EXTENSION(pc, AttributeCache);
    AttributeEntry entry = type_entry(vm, as_type(object), cache->name, op == OP_GET_METHOD_TYPE);

    if (!entry.slot)
        return (MethodAndSelf){get_attr(vm, object, cache->name), EMPTY};

    uint32_t metatype_stamp = shape_stamp(vm, shape_of(object));
    entry.stamp = shape_stamp(vm, as_type(object)->shape);
    if (entry.stamp && metatype_stamp) {
        routine_rewrite(vm->run.frame->routine, pc, op);
        cache->first = entry;
        cache->second.stamp = metatype_stamp;
    }
    return (MethodAndSelf){*entry.slot, entry.offset & ENTRY_BINDS_CLASS ? object : EMPTY};
}

/* What a rule finds without a call, or EMPTY. */
static Value read_plainly(Vm *vm, const Rule *rule, Value object)
{
    switch (rule->kind) {
    case RULE_INLINE:
        return *field_at(object, rule->entry.offset);
    case RULE_OVERFLOW:
        return *field_at(attributes_of(object), rule->entry.offset);
    case RULE_CLASS_VALUE:
        return *rule->entry.slot;
    default:
        return EMPTY;
    }
}

static Function *accessor_function(Value accessor)
{
    return accessor && is_exact_function(accessor) ? as_function(accessor) : NULL;
}

Value get_attribute_and_cache(Vm *vm, const Instruction *pc, Value object)
{
    static const uint8_t forms[] = {[RULE_INLINE] = OP_GET_ATTR_INLINE,
                                    [RULE_OVERFLOW] = OP_GET_ATTR_OVERFLOW,
                                    [RULE_CLASS_VALUE] = OP_GET_ATTR_CLASS};
    Str *name = EXTENSION(pc, AttributeCache)->name;
    Value value;

    if (is_type(object))
        return read_type(vm, pc, OP_GET_ATTR_TYPE, object).method;
    if (is_exact_module(object) && (value = read_module(vm, pc, OP_GET_ATTR_MODULE, object)))
        return value;

    const Rule *rule = rule_for(vm, object, name, KEY_READ);
    if (rule->dictionary_first)
        return (value = instance_get(vm, as_object(object), name)) ? value : get_attr(vm, object, name);
    if ((value = read_plainly(vm, rule, object))) {
        specialize(vm, pc, forms[rule->kind], rule->entry);
        return value;
    }
    if (rule->kind == RULE_METHOD && is_exact_function(rule->entry.value))
        return bound_method_new(vm, rule->entry.value, object);

    Function *getter = rule->kind == RULE_PROPERTY ? accessor_function(as_property(rule->entry.value)->getter) : NULL;
    if (!getter)
        return get_attr(vm, object, name);
    specialize(vm, pc, OP_GET_ATTR_PROPERTY, rule->entry);
    frame_push(vm, getter, object, NO_ARGS, CONTINUE_PLAIN);
    return EMPTY;
}

MethodAndSelf get_method_and_cache(Vm *vm, const Instruction *pc, Value object)
{
    Str *name = EXTENSION(pc, AttributeCache)->name;
    Value value;

    if (is_type(object))
        return read_type(vm, pc, OP_GET_METHOD_TYPE, object);
    if (is_exact_module(object) && (value = read_module(vm, pc, OP_GET_METHOD_MODULE, object)))
        return (MethodAndSelf){value, EMPTY};

    Rule rule = *rule_for(vm, object, name, KEY_READ);
    if (rule.dictionary_first && (value = instance_get(vm, as_object(object), name)))
        return (MethodAndSelf){value, EMPTY};
    if (rule.kind == RULE_METHOD) {
        if (!rule.dictionary_first)
            specialize(vm, pc, OP_GET_METHOD_CLASS, rule.entry);
        return (MethodAndSelf){rule.entry.value, object};
    }
    value = rule.dictionary_first ? EMPTY : read_plainly(vm, &rule, object);
    return (MethodAndSelf){value ? value : get_attr(vm, object, name), EMPTY};
}

static void add_attribute(Vm *vm, const Instruction *pc, Rule *rule, Value object, Value value)
{
    const Shape *before = shape_of(object);

    if (rule->entry.shape) {
        gc_init(*field_at(object, rule->entry.offset), value);
        object_set_shape(vm, as_object(object), rule->entry.shape);
        specialize(vm, pc, OP_SET_ATTR_ADD, rule->entry);
        return;
    }
    instance_set(vm, as_object(object), EXTENSION(pc, AttributeCache)->name, value);
    if (has_slots(shape_of(object)) && shape_of(object)->parent == before && rule->entry.stamp == before->stamp)
        rule->entry.shape = shape_of(object);
}

bool set_attribute_and_cache(Vm *vm, const Instruction *pc, Value object, Value value)
{
    Str *name = EXTENSION(pc, AttributeCache)->name;
    Rule *rule = rule_for(vm, object, name, KEY_WRITE);
    Function *setter = rule->kind == RULE_PROPERTY ? accessor_function(as_property(rule->entry.value)->setter) : NULL;

    if (rule->kind == RULE_INLINE) {
        gc_store(vm, object, field_at(object, rule->entry.offset), value);
        specialize(vm, pc, OP_SET_ATTR_INLINE, rule->entry);
    } else if (rule->kind == RULE_OVERFLOW) {
        gc_store(vm, attributes_of(object), field_at(attributes_of(object), rule->entry.offset), value);
    } else if (rule->kind == RULE_ADD) {
        add_attribute(vm, pc, rule, object, value);
    } else if (setter) {
        frame_push(vm, setter, object, ARGS(value), CONTINUE_DISCARD);
    } else {
        set_attr(vm, object, name, value);
    }
    return !setter;
}

MethodAndSelf get_super_and_cache(Vm *vm, const Instruction *pc, const Value *registers)
{
    SuperCache *cache = EXTENSION(pc, SuperCache);
    Value super = registers[cache->super], class = registers[cache->class], self = registers[pc->b];
    bool is_method = false;

    if (super != to_value(type_from_spec(vm, &super_spec)) || !is_type(class) || !(pc->x & SUPER_METHOD)) {
        Value proxy = pc->x & SUPER_EXPLICIT ? CALL(vm, super, class, self) : call(vm, super, NO_ARGS);
        return (MethodAndSelf){get_attr(vm, proxy, cache->name), EMPTY};
    }

    Value method = super_get_method(vm, class, self, cache->name, &is_method);
    if (is_method && is_object(self) && !is_type(self) && type_is_subtype(shape_of(self)->type, as_type(class))) {
        uint32_t stamp = shape_stamp(vm, shape_of(self));

        cache->stamp = stamp ? stamp : STAMP_NEVER;
        cache->cached_super = super;
        cache->cached_class = class;
        cache->method = method;
    }
    return (MethodAndSelf){method, is_method ? self : EMPTY};
}
