/* Attributes. The first handler of each family is its slow path, which picks a specialised form for next time. */

HANDLER(GET_ATTR)
{
    FINISH(GET_ATTR, get_attribute_and_cache(vm, pc, reg[pc->b]));
}

HANDLER(GET_ATTR_INLINE)
{
    Value object = reg[pc->b], value;
    const AttributeEntry *entry = matching_entry(pc, object);

    if (LIKELY(entry && (value = *field_at(object, entry->offset))))
        PRODUCE(GET_ATTR, value);
    goto handle_GET_ATTR;
}

HANDLER(GET_ATTR_OVERFLOW)
{
    Value object = reg[pc->b];
    const AttributeEntry *entry = matching_entry(pc, object);

    if (LIKELY(entry))
        PRODUCE(GET_ATTR, *field_at(attributes_of(object), entry->offset));
    goto handle_GET_ATTR;
}

HANDLER(GET_ATTR_CLASS)
{
    const AttributeEntry *entry = matching_entry(pc, reg[pc->b]);
    Value value;

    if (LIKELY(entry && (value = *entry->slot)))
        PRODUCE(GET_ATTR, value);
    goto handle_GET_ATTR;
}

HANDLER(GET_ATTR_TYPE)
{
    Value value;

    if (LIKELY(type_entry_matches(pc, reg[pc->b]) && (value = *EXTENSION(pc, AttributeCache)->first.slot)))
        PRODUCE(GET_ATTR, value);
    goto handle_GET_ATTR;
}

HANDLER(GET_ATTR_MODULE)
{
    Value value = module_entry_value(pc, reg[pc->b]);

    if (LIKELY(value))
        PRODUCE(GET_ATTR, value);
    goto handle_GET_ATTR;
}

HANDLER(GET_ATTR_PROPERTY)
{
    Value object = reg[pc->b];
    const AttributeEntry *entry = matching_entry(pc, object);
    Value getter = entry ? as_property(entry->value)->getter : EMPTY;
    Routine *routine = getter ? enterable(vm, getter, 1) : NULL;

    if (UNLIKELY(!routine))
        goto handle_GET_ATTR;
    SAVE_PC();
    reg = enter_function(vm, reg, getter, routine, object, true, NULL, 0,
                         linkage_for(pc->a, CONTINUE_PLAIN, SIZE_OF_GET_ATTR));
    pc = routine->instructions;
    DISPATCH();
}

#define PRODUCE_METHOD(name, method, self) \
    do {                                   \
        reg[pc->c] = (self);               \
        PRODUCE(name, method);             \
    } while (0)

HANDLER(GET_METHOD)
{
    SAVE_PC();
    MethodAndSelf found = get_method_and_cache(vm, pc, reg[pc->b]);
    PRODUCE_METHOD(GET_METHOD, found.method, found.self);
}

HANDLER(GET_METHOD_CLASS)
{
    Value object = reg[pc->b];
    const AttributeEntry *entry = matching_entry(pc, object);

    if (LIKELY(entry))
        PRODUCE_METHOD(GET_METHOD, entry->value, object);
    goto handle_GET_METHOD;
}

HANDLER(GET_METHOD_TYPE)
{
    const AttributeEntry *entry = &EXTENSION(pc, AttributeCache)->first;
    Value object = reg[pc->b], value;

    if (LIKELY(type_entry_matches(pc, object) && (value = *entry->slot)))
        PRODUCE_METHOD(GET_METHOD, value, entry->offset & ENTRY_BINDS_CLASS ? object : EMPTY);
    goto handle_GET_METHOD;
}

HANDLER(GET_METHOD_MODULE)
{
    Value value = module_entry_value(pc, reg[pc->b]);

    if (LIKELY(value))
        PRODUCE_METHOD(GET_METHOD, value, EMPTY);
    goto handle_GET_METHOD;
}

HANDLER(GET_SUPER)
{
    const SuperCache *cache = EXTENSION(pc, SuperCache);
    Value self = reg[pc->b];

    if (LIKELY(is_object(self) && shape_of(self)->stamp == cache->stamp && reg[cache->class] == cache->cached_class &&
               reg[cache->super] == cache->cached_super))
        PRODUCE_METHOD(GET_SUPER, cache->method, self);
    SAVE_PC();

    MethodAndSelf found = get_super_and_cache(vm, pc, reg);
    if (pc->x & SUPER_METHOD)
        reg[pc->c] = found.self;
    PRODUCE(GET_SUPER, found.method);
}

HANDLER(SET_ATTR)
{
    SAVE_PC();
    if (!set_attribute_and_cache(vm, pc, reg[pc->b], reg[pc->c]))
        ENTER_PUSHED(SIZE_OF_SET_ATTR);
    NEXT(SET_ATTR);
}

HANDLER(SET_ATTR_INLINE)
{
    Value object = reg[pc->b];
    const AttributeEntry *entry = matching_entry(pc, object);

    if (UNLIKELY(!entry))
        goto handle_SET_ATTR;
    gc_store(vm, object, field_at(object, entry->offset), reg[pc->c]);
    NEXT(SET_ATTR);
}

HANDLER(SET_ATTR_ADD)
{
    Value object = reg[pc->b];
    const AttributeEntry *entry = matching_entry(pc, object);

    if (UNLIKELY(!entry))
        goto handle_SET_ATTR;
    gc_init(*field_at(object, entry->offset), reg[pc->c]);
    object_set_shape(vm, as_object(object), entry->shape);
    NEXT(SET_ATTR);
}
