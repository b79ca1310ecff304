/* _queue: SimpleQueue. The VM's lock guards it, and put never waits or runs Python code, so finalizers and signal
 * handlers may call it. */
#include "modules/error_class.h"
#include "modules/thread/thread.h"

typedef struct SimpleQueue {
    Object object;
    REF(List) items;
    size_t taken; /* how many at the front are gone */
    bool is_awaited;
} SimpleQueue;

static const ErrorClassSpec empty_error = {"_queue.Empty", EXC_Exception};

static Value queue_create(Vm *vm, Value class, const Arg *arg)
{
    SimpleQueue *queue = object_new(vm, as_type(class));

    gc_set(vm, queue, items, list_new(vm, 0));
    return to_value(queue);
}

static size_t queue_len(const SimpleQueue *queue)
{
    return queue->items->len - queue->taken;
}

static void wake_a_reader(Vm *vm, SimpleQueue *queue)
{
    if (queue->is_awaited)
        queue->is_awaited = thread_wake(vm, queue);
}

static Value queue_put(Vm *vm, Value self, const Arg *arg)
{
    list_append(vm, ((SimpleQueue *)self)->items, arg[0].value);
    wake_a_reader(vm, (SimpleQueue *)self);
    return NONE;
}

static Value take(Vm *vm, SimpleQueue *queue, int64_t deadline)
{
    while (!queue_len(queue)) {
        queue->is_awaited = true;
        if (!thread_wait(vm, queue, deadline))
            raise_value(vm, call(vm, to_value(error_class(vm, &empty_error)), NO_ARGS));
    }

    List *items = queue->items;
    if (queue->taken > items->len / 2) {
        list_replace(vm, items, 0, queue->taken, NULL, 0);
        queue->taken = 0;
    }

    Value item = items->items[queue->taken];
    gc_store(vm, items, &items->items[queue->taken++], NONE);
    return item;
}

static Value queue_get(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[0].flag || arg[1].value == NONE)
        return take(vm, (SimpleQueue *)self, arg[0].flag ? OS_NEVER : 0);

    double timeout = to_double(vm, arg[1].value);
    if (timeout < 0)
        raise_error(vm, EXC_ValueError, "'timeout' must be a non-negative number");
    return take(vm, (SimpleQueue *)self, lock_deadline(vm, timeout));
}

static Value queue_get_nowait(Vm *vm, Value self, const Arg *arg)
{
    return take(vm, (SimpleQueue *)self, 0);
}

static Value queue_empty(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(!queue_len((SimpleQueue *)self));
}

static Value queue_size(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)queue_len((SimpleQueue *)self));
}

static const Method queue_methods[] = {
    {"put(item, block = True, timeout = None)", queue_put, "Add an item. There is always room, so this never waits."},
    {"put_nowait(item)", queue_put, "The same as put."},
    {"get(block: bool = True, timeout = None)", queue_get,
     "Take the oldest item, or raise Empty if none comes in time."},
    {"get_nowait()", queue_get_nowait, "Take the oldest item, or raise Empty."},
    {"empty()", queue_empty, "Whether there are no items at this moment."},
    {"qsize()", queue_size, "How many items there are at this moment."},
    {0},
};

static const TypeSpec queue_spec = {
    .name = "_queue.SimpleQueue",
    .size = sizeof(SimpleQueue),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .traced = TRACED(SimpleQueue, items, items),
    .create = {"SimpleQueue(*args, **)", queue_create, "A queue of any length, which threads can share."},
    .methods = queue_methods,
};

static void queue_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "Empty", to_value(error_class(vm, &empty_error)));
}

const ModuleSpec queue_module = {
    .name = "_queue",
    .doc = "The native part of queue.",
    .types = (const TypeSpec *const[]){&queue_spec, NULL},
    .populate = queue_populate,
};
