/* Exception groups, and the splitting and joining that `except*` does (PEP 654). */
#include "heap/interrupt.h"
#include "object/exception/internal.h"
#include "object/set.h"

typedef struct Group {
    Exception base;
    Field message;
    REF(Tuple) exceptions; /* not empty, and all exception instances */
} Group;

static bool is_group(Vm *vm, Value value)
{
    return has_spec(vm, value, &BaseExceptionGroup_spec);
}

/* BaseExceptionGroup narrows to ExceptionGroup when it can; a group that is an Exception may hold only Exceptions. */
static Type *choose_group_type(Vm *vm, Type *type, const Tuple *exceptions)
{
    bool all_are_errors = true;

    for (size_t i = 0; i < exceptions->len; i++) {
        if (!is_exception(exceptions->items[i]))
            raise_error(vm, EXC_ValueError, "Item %zu of second argument (exceptions) is not an exception", i);
        all_are_errors &= exception_is(vm, exceptions->items[i], EXC_Exception);
    }
    if (all_are_errors)
        return type == exception_type(vm, EXC_BaseExceptionGroup) ? exception_type(vm, EXC_ExceptionGroup) : type;
    if (type == exception_type(vm, EXC_ExceptionGroup))
        raise_error(vm, EXC_TypeError, "Cannot nest BaseExceptions in an ExceptionGroup");
    if (type_is_subtype(type, exception_type(vm, EXC_Exception)))
        raise_error(vm, EXC_TypeError, "Cannot nest BaseExceptions in '%N'", type);
    return type;
}

static Value group_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count != 2)
        raise_error(vm, EXC_TypeError, "BaseExceptionGroup.__new__() takes exactly 2 arguments (%zu given)",
                    args->count);
    if (!is_str(args->values[0]))
        raise_error(vm, EXC_TypeError, "BaseExceptionGroup.__new__() argument 1 must be str, not %U",
                    args->values[0] == NONE ? NAME("None") : type_display_name(vm, type_of(vm, args->values[0])));
    if (!is_sequence(vm, args->values[1]))
        raise_error(vm, EXC_TypeError, "second argument (exceptions) must be a sequence");

    Tuple *exceptions = tuple_from_iterable(vm, args->values[1]);
    if (exceptions->len == 0)
        raise_error(vm, EXC_ValueError, "second argument (exceptions) must be a non-empty sequence");

    Group *group = (Group *)exception_allocate(vm, choose_group_type(vm, as_type(class), exceptions), args->values, 2);
    gc_set(vm, group, message, args->values[0]);
    gc_set(vm, group, exceptions, exceptions);
    return to_value(group);
}

static Value group_new(Vm *vm, Value message, Value exceptions)
{
    return CALL(vm, to_value(exception_type(vm, EXC_BaseExceptionGroup)), message, exceptions);
}

static Value group_str(Vm *vm, Value self)
{
    Group *group = (Group *)self;
    size_t count = group->exceptions->len;

    return to_value(str_format(vm, "%S (%zu sub-exception%s)", group->message, count, count > 1 ? "s" : ""));
}

static Value group_derive(Vm *vm, Value self, const Arg *arg)
{
    return group_new(vm, ((Group *)self)->message, arg[0].value);
}

/* ---- Splitting ---- */

typedef struct Splitter {
    bool (*matches)(Vm *vm, Value condition, Value exception);
    Value condition;
    bool wants_rest;
} Splitter;

typedef struct Halves {
    Value match, rest; /* either may be NONE */
} Halves;

static bool matches_class(Vm *vm, Value classes, Value exception)
{
    if (!is_tuple(classes))
        return is_type(classes) && type_is_subtype(type_of(vm, exception), as_type(classes));
    for (size_t i = 0; i < as_tuple(classes)->len; i++) {
        Value class = as_tuple(classes)->items[i];
        if (is_type(class) && type_is_subtype(type_of(vm, exception), as_type(class)))
            return true;
    }
    return false;
}

static bool matches_predicate(Vm *vm, Value predicate, Value exception)
{
    return value_truth(vm, CALL(vm, predicate, exception));
}

static Value identity_of(Vm *vm, Value exception)
{
    return int_from_uint64(vm, value_identity(vm, exception));
}

static bool matches_identity(Vm *vm, Value identities, Value exception)
{
    return set_contains(vm, (Set *)identities, identity_of(vm, exception));
}

static bool is_exception_classes(Vm *vm, Value condition)
{
    if (!is_exact_tuple(condition))
        return is_exception_class(vm, condition);
    for (size_t i = 0; i < as_tuple(condition)->len; i++) {
        if (!is_exception_class(vm, as_tuple(condition)->items[i]))
            return false;
    }
    return true;
}

static Splitter splitter_for(Vm *vm, Value condition, bool wants_rest)
{
    if (is_callable(vm, condition) && !is_type(condition))
        return (Splitter){matches_predicate, condition, wants_rest};
    if (!is_exception_classes(vm, condition))
        raise_error(vm, EXC_TypeError,
                    "expected an exception type, a tuple of exception types, or a callable (other than a class)");
    return (Splitter){matches_class, condition, wants_rest};
}

/* A group like `original`, with its traceback, links and notes, that holds only `members`. NONE if there are none. */
static Value group_subset(Vm *vm, Value original, List *members)
{
    if (members->len == 0)
        return NONE;

    Value subset = call_method(vm, original, NAME("derive"), ARGS(to_value(members)));
    if (!is_group(vm, subset))
        raise_error(vm, EXC_TypeError, "derive must return an instance of BaseExceptionGroup");

    Exception *from = as_exception(original), *to = as_exception(subset);
    if (from->traceback)
        gc_set(vm, to, traceback, from->traceback);
    gc_set(vm, to, context, from->context);
    gc_set(vm, to, cause, from->cause);
    to->suppress_context = true;

    Value notes = get_attr_optional(vm, original, NAME("__notes__"));
    if (notes && is_sequence(vm, notes))
        set_attr(vm, subset, NAME("__notes__"), to_value(list_from_iterable(vm, notes)));
    return subset;
}

static Halves split(Vm *vm, Value exception, const Splitter *splitter)
{
    vm_descend(vm);
    if (splitter->matches(vm, splitter->condition, exception))
        return (Halves){exception, NONE};
    if (!is_group(vm, exception))
        return (Halves){NONE, splitter->wants_rest ? exception : NONE};

    const Tuple *members = ((Group *)exception)->exceptions;
    List *matched = list_new(vm, 0), *others = list_new(vm, 0);
    for (size_t i = 0; i < members->len; i++) {
        Halves halves = split(vm, members->items[i], splitter);
        if (halves.match != NONE)
            list_append(vm, matched, halves.match);
        if (halves.rest != NONE)
            list_append(vm, others, halves.rest);
    }

    Value match = group_subset(vm, exception, matched);
    return (Halves){match, group_subset(vm, exception, others)};
}

static Value group_split(Vm *vm, Value self, const Arg *arg)
{
    Splitter splitter = splitter_for(vm, arg[0].value, true);
    Halves halves = split(vm, self, &splitter);

    return TUPLE(vm, halves.match, halves.rest);
}

static Value group_subgroup(Vm *vm, Value self, const Arg *arg)
{
    Splitter splitter = splitter_for(vm, arg[0].value, false);

    return split(vm, self, &splitter).match;
}

/* ---- except* ---- */

static void check_star_class(Vm *vm, Value class)
{
    if (!is_exception_class(vm, class))
        raise_error(vm, EXC_TypeError, "catching classes that do not inherit from BaseException is not allowed");
    if (type_is_subtype(as_type(class), exception_type(vm, EXC_BaseExceptionGroup)))
        raise_error(vm, EXC_TypeError, "catching ExceptionGroups with except* is not allowed. Use except instead.");
}

void exception_group_match(Vm *vm, Value exception, Value classes, Value *match, Value *rest)
{
    if (!is_tuple(classes))
        check_star_class(vm, classes);
    for (size_t i = 0; is_tuple(classes) && i < as_tuple(classes)->len; i++)
        check_star_class(vm, as_tuple(classes)->items[i]);

    Halves halves = {NONE, exception};
    if (is_exception(exception) && matches_class(vm, classes, exception)) {
        halves.match =
            is_group(vm, exception) ? exception : group_new(vm, to_value(vm->roots.empty_str), TUPLE(vm, exception));
        halves.rest = NONE;
    } else if (is_group(vm, exception)) {
        Value pair = call_method(vm, exception, NAME("split"), ARGS(classes));

        if (!is_exact_tuple(pair))
            raise_error(vm, EXC_TypeError, "%T.split must return a tuple, not %T", exception, pair);
        if (as_tuple(pair)->len < 2)
            raise_error(vm, EXC_TypeError, "%T.split must return a 2-tuple, got tuple of size %zu", exception,
                        as_tuple(pair)->len);
        halves = (Halves){as_tuple(pair)->items[0], as_tuple(pair)->items[1]};
        if ((halves.match != NONE && !is_exception(halves.match)) ||
            (halves.rest != NONE && !is_exception(halves.rest)))
            raise_error(vm, EXC_TypeError, "%T.split must return exceptions or None", exception);
    }
    *match = halves.match;
    *rest = halves.rest;
}

static void collect_leaves(Vm *vm, Value exception, Set *identities)
{
    vm_descend(vm);
    if (!is_group(vm, exception)) {
        set_add(vm, identities, identity_of(vm, exception));
        return;
    }
    const Tuple *members = ((Group *)exception)->exceptions;
    for (size_t i = 0; i < members->len; i++)
        collect_leaves(vm, members->items[i], identities);
}

/* A part that was split from a group and raised again, untouched, still has the group's traceback and links. */
static bool is_reraised_part(const Exception *part, const Exception *whole)
{
    return part->traceback == whole->traceback && part->cause == whole->cause && part->context == whole->context;
}

Value exception_group_recombine(Vm *vm, Value caught, List *raised)
{
    if (raised->len == 0)
        return NONE;
    /* Only one clause can have run for a bare exception. */
    if (!is_group(vm, caught))
        return raised->items[0];

    List *results = list_new(vm, raised->len);
    Set *reraised = set_new(vm, EMPTY);
    for (size_t i = 0; i < raised->len; i++) {
        Value exception = raised->items[i];

        if (!is_exception(exception))
            continue;
        if (is_reraised_part(as_exception(exception), as_exception(caught)))
            collect_leaves(vm, exception, reraised);
        else
            list_append(vm, results, exception);
    }

    Value kept = split(vm, caught, &(Splitter){matches_identity, to_value(reraised), false}).match;
    if (kept != NONE)
        list_append(vm, results, kept);
    if (results->len <= 1)
        return results->len ? results->items[0] : NONE;
    return group_new(vm, to_value(vm->roots.empty_str), to_value(results));
}

static const Method group_methods[] = {
    {"derive(excs, /)", group_derive, "A group with the same message that holds excs."},
    {"split(matcher_value, /)", group_split, "The part of the group that matches, and the rest; either may be None."},
    {"subgroup(matcher_value, /)", group_subgroup, "The part of the group that matches, or None."},
    {0},
};

static const Member group_members[] = {
    {"message", offsetof(Group, message), 0, "The group's own message."},
    {"exceptions", offsetof(Group, exceptions), 0, "The exceptions in the group."},
    {0},
};

const TypeSpec BaseExceptionGroup_spec = {
    .name = "BaseExceptionGroup",
    .doc = "Several exceptions, raised together.",
    .base = &base_exception_spec,
    .size = sizeof(Group),
    .flags = TYPE_SUBCLASSABLE | TYPE_GENERIC,
    .traced = TRACED(Group, message, exceptions),
    .create = {"BaseExceptionGroup(*args, **)", group_create},
    .init = {"BaseExceptionGroup(*args, **)", exception_init},
    .slots = {.str = group_str},
    .methods = group_methods,
    .members = group_members,
};
