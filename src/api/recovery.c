/* Keeping a VM usable after what its script can't prepare for: a stop, and a fork by the host. */
#include "api/internal.h"
#include "modules/asyncio/asyncio.h"
#include "modules/posix/posix.h"
#include "object/module.h"
#include "object/shape.h"
#include "runtime/instance.h"
#include "runtime/threads.h"

/* ---- A stop ----
 *
 * The VM is still stopped meanwhile, so whatever would call Python code raises instead. */

Footing footing_take(Vm *vm)
{
    const Thread *thread = vm->thread;

    return (Footing){true, event_loop_running(vm), thread->async_generator_first_iteration,
                     thread->async_generator_finalizer, thread->coroutine_origin_depth};
}

static bool has_attributes(Value value)
{
    return value && is_object(value) && shape_of(as_object(value))->flags & SHAPE_HAS_ATTRIBUTES;
}

static void leave_event_loop(Vm *vm, void *data)
{
    const Footing *footing = data;
    Value loop = event_loop_running(vm);

    if (loop == footing->running_loop)
        return;
    event_loop_set_running(vm, footing->running_loop);
    vm->thread->async_generator_first_iteration = footing->first_iteration_hook;
    vm->thread->async_generator_finalizer = footing->finalizer_hook;
    vm->thread->coroutine_origin_depth = footing->origin_depth;

    /* This is how the Lib's loops know that they are running. */
    if (has_attributes(loop) && instance_get(vm, as_object(loop), NAME("_thread_id")))
        instance_set(vm, as_object(loop), NAME("_thread_id"), NONE);
}

static bool is_half_imported(Vm *vm, Value module)
{
    Value spec = is_module(module) ? dict_get_str(vm, as_module(module)->dict, NAME("__spec__")) : EMPTY;

    return has_attributes(spec) && instance_get(vm, as_object(spec), NAME("_initializing")) == TRUE;
}

/* importlib would have taken them out of sys.modules in an `except` block. */
static void forget_half_imported(Vm *vm, void *unused)
{
    Value name, module;

    for (size_t position = 0; dict_next(vm->roots.modules, &position, &name, &module);) {
        if (is_half_imported(vm, module))
            dict_pop(vm, vm->roots.modules, name);
    }
}

void recover_from_stop(kr_vm *api, const Footing *footing)
{
    if (footing->is_known)
        protect(api->vm, leave_event_loop, (void *)footing);

    /* A paused run, or another thread, may be in the middle of an import that will go on. */
    if (api->run_state != RUN_PAUSED && !api->vm->threads->next)
        protect(api->vm, forget_half_imported, NULL);
}

/* ---- A fork ---- */

/* The script's own os.fork has seen to all of this already. */
void fork_notice(kr_vm *api)
{
    if (runtime_of(api->vm)->limits.fork_count == os_fork_count)
        return;
    threads_after_fork(api->vm);
    api->owes_fork_handlers = true;
}

void fork_follow_slowly(kr_vm *api)
{
    fork_notice(api);
    api->followed_forks = os_fork_count;
    if (!api->owes_fork_handlers)
        return;
    api->owes_fork_handlers = false;
    process_greet_child(api->vm);
}
