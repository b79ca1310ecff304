/* _krait_ffi: raw memory and foreign calls, under the _ctypes package in lib/. Like ctypes, it trusts every address.
 *
 * A prototype is a str of C types, the result's first: a letter for each scalar (as in the struct module, with 'g' for
 * long double and 'v' for void), and the members of a struct between braces. libffi is loaded at the first call. */
#include "modules/shared_library.h"
#include "modules/system.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/object.h"
#include "runtime/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <ffi.h>
#include <stdio.h>
#include <wchar.h>

#define FFI_FUNCTIONS(X) \
    X(ffi_prep_cif) X(ffi_prep_cif_var) X(ffi_call) X(ffi_closure_alloc) X(ffi_closure_free) X(ffi_prep_closure_loc)

typedef struct Ffi {
    FFI_FUNCTIONS(LIBRARY_POINTER)
} Ffi;

VM_STATE(Ffi, ffi_state)

static const Ffi *ffi_of(Vm *vm)
{
    Ffi *ffi = ffi_state(vm);

    if (!ffi->ffi_prep_closure_loc)
        shared_library_bind(vm, "ctypes", "libffi.so.8", (const char *const[]){FFI_FUNCTIONS(LIBRARY_NAME) NULL}, ffi);
    return ffi;
}

/* ---- Memory ---- */

static void *to_address(Vm *vm, Value number)
{
    uint64_t address;

    if (!int_to_uint64(to_index(vm, number), &address))
        raise_error(vm, EXC_OverflowError, "%R is not an address", number);
    return (void *)address;
}

static Value address_value(Vm *vm, const void *address)
{
    return int_from_uint64(vm, (uintptr_t)address);
}

static Value address_of(Vm *vm, Value self, const Arg *arg)
{
    return address_value(vm, arg[0].span->data);
}

typedef struct ForeignMemory {
    Object object;
    Span span;
} ForeignMemory;

static void foreign_memory_export(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Span span = ((ForeignMemory *)self)->span;

    *buffer = (Buffer){.data = span.data, .size = span.size, .is_foreign = true};
}

static const TypeSpec foreign_memory_spec = {
    .name = "_krait_ffi.ForeignMemory",
    .size = sizeof(ForeignMemory),
    .slots = {.get_buffer = foreign_memory_export},
};

static Value view_of(Vm *vm, void *data, size_t size)
{
    ForeignMemory *memory = NEW(vm, foreign_memory_spec);

    memory->span = (Span){data, size};
    return memoryview_new(vm, to_value(memory));
}

static Value memory_at(Vm *vm, Value self, const Arg *arg)
{
    void *address = to_address(vm, arg[0].value);

    if (!address)
        raise_error(vm, EXC_ValueError, "NULL pointer access");
    return view_of(vm, address, (size_t)MAX(arg[1].index, 0));
}

static Value string_length(Vm *vm, Value self, const Arg *arg)
{
    const void *address = to_address(vm, arg[0].value);

    if (!address)
        raise_error(vm, EXC_ValueError, "NULL pointer access");
    return small_int((int64_t)(arg[1].flag ? wcslen(address) : strlen(address)));
}

static char *room_for(Vm *vm, const Span *span, size_t size)
{
    if (span->size < size)
        raise_error(vm, EXC_ValueError, "a buffer of %zu bytes is too small for %zu", span->size, size);
    return span->data;
}

static Value load_long_double(Vm *vm, Value self, const Arg *arg)
{
    long double number;

    memcpy(&number, room_for(vm, arg[0].span, sizeof number), sizeof number);
    return float_new(vm, (double)number);
}

static Value store_long_double(Vm *vm, Value self, const Arg *arg)
{
    long double number = arg[1].real;

    memcpy(room_for(vm, arg[0].span, sizeof number), &number, sizeof number);
    return NONE;
}

/* ---- Libraries ---- */

static Value library_open(Vm *vm, Value self, const Arg *arg)
{
    void *library = dlopen(path_bytes(vm, path_from_value(vm, arg[0].value)), (int)arg[1].index | RTLD_NOW);

    if (!library)
        raise_error(vm, EXC_OSError, "%S", os_text(vm, os_library_error()));
    return address_value(vm, library);
}

static Value library_close(Vm *vm, Value self, const Arg *arg)
{
    void *library = to_address(vm, arg[0].value);

    if (library && dlclose(library))
        raise_error(vm, EXC_OSError, "%S", os_text(vm, os_library_error()));
    return NONE;
}

static Value library_symbol(Vm *vm, Value self, const Arg *arg)
{
    void *symbol = os_library_symbol(to_address(vm, arg[0].value), arg[1].text);

    if (!symbol)
        raise_error(vm, EXC_OSError, "%S", os_text(vm, os_library_error()));
    return address_value(vm, symbol);
}

/* ---- Prototypes ---- */

/* One payload, which the types and their lists follow. */
typedef struct Prototype {
    ffi_cif interface;
    ffi_type *free_type, **free_list;
} Prototype;

static ffi_type **parse_types(Vm *vm, Prototype *prototype, const char **at, unsigned *count);

static ffi_type *parse_type(Vm *vm, Prototype *prototype, const char **at)
{
    static const char letters[] = "vbBhHiIqQfdgP";
    static const uint8_t kinds[] = {FFI_TYPE_VOID,   FFI_TYPE_SINT8,  FFI_TYPE_UINT8,  FFI_TYPE_SINT16,
                                    FFI_TYPE_UINT16, FFI_TYPE_SINT32, FFI_TYPE_UINT32, FFI_TYPE_SINT64,
                                    FFI_TYPE_UINT64, FFI_TYPE_FLOAT,  FFI_TYPE_DOUBLE, FFI_TYPE_LONGDOUBLE,
                                    FFI_TYPE_POINTER};
    static const uint8_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, sizeof(long double), 8};
    char letter = *(*at)++;
    const char *known = strchr(letters, letter);
    ffi_type *type = prototype->free_type++;

    if (known) {
        *type = (ffi_type){sizes[known - letters], sizes[known - letters], kinds[known - letters]};
        return type;
    }
    if (letter == '{')
        *type = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = parse_types(vm, prototype, at, &(unsigned){0})};
    if (letter != '{' || *(*at)++ != '}')
        raise_error(vm, EXC_ValueError, "malformed prototype");
    return type;
}

/* Up to a closing brace or the end, as a list that ends with NULL. */
static ffi_type **parse_types(Vm *vm, Prototype *prototype, const char **at, unsigned *count)
{
    VECTOR(ffi_type *) types = {0};

    stack_check(vm);
    while (**at && **at != '}')
        vector_push(vm, &types, parse_type(vm, prototype, at));
    *count = (unsigned)types.len;
    vector_push(vm, &types, NULL);

    ffi_type **list = memcpy(prototype->free_list, types.items, types.len * sizeof(ffi_type *));
    prototype->free_list += types.len;
    return list;
}

/* `fixed` counts the arguments before a "...", or is negative. */
static Prototype *prototype_new(Vm *vm, const char *text, ptrdiff_t fixed)
{
    size_t most = strlen(text) + 1;
    Prototype *prototype = heap_payload(vm, sizeof(Prototype) + most * (sizeof(ffi_type) + 2 * sizeof(ffi_type *)));
    unsigned count;

    prototype->free_type = (ffi_type *)(prototype + 1);
    prototype->free_list = (ffi_type **)(prototype->free_type + most);

    ffi_type **types = parse_types(vm, prototype, &text, &count);
    ffi_cif *interface = &prototype->interface;
    if (count-- == 0 ||
        (fixed < 0 ? ffi_of(vm)->ffi_prep_cif(interface, FFI_DEFAULT_ABI, count, types[0], types + 1)
                   : ffi_of(vm)->ffi_prep_cif_var(interface, FFI_DEFAULT_ABI, (unsigned)MIN(fixed, count), count,
                                                  types[0], types + 1)))
        raise_error(vm, EXC_RuntimeError, "libffi can't make a call with these types");
    return prototype;
}

/* libffi passes a small result in a whole word. */
static size_t result_size(const ffi_cif *interface)
{
    const ffi_type *type = interface->rtype;

    if (type->type == FFI_TYPE_VOID)
        return 0;
    return type->type == FFI_TYPE_STRUCT || type->type == FFI_TYPE_FLOAT ? type->size
                                                                         : MAX(type->size, sizeof(ffi_arg));
}

/* ---- Calls ---- */

/* The thread that is inside a foreign call. A callback is told nothing else by which it could find it. */
typedef struct Caller {
    const Vm *vm;
    Thread *thread;
} Caller;

static __thread Caller caller;

typedef struct ForeignCall {
    const Ffi *ffi;
    ffi_cif *interface;
    void *function, *result, **arguments;
    int error;
} ForeignCall;

static void run_call(void *data)
{
    ForeignCall *call = data;

    errno = call->error;
    call->ffi->ffi_call(call->interface, FFI_FN(call->function), call->result, call->arguments);
    call->error = errno;
}

static Value call_foreign(Vm *vm, Value self, const Arg *arg)
{
    ffi_cif *interface = &prototype_new(vm, arg[1].text, arg[2].index)->interface;
    const Tuple *arguments = arg[3].tuple;
    Value result = to_value(bytearray_new(vm, NULL, MAX(result_size(interface), sizeof(long double))));
    ForeignCall call = {ffi_of(vm),
                        interface,
                        to_address(vm, arg[0].value),
                        buffer_span(vm, result).data,
                        heap_scratch(vm, (arguments->len + 1) * sizeof(void *)),
                        (int)arg[4].index};

    if (!call.function || arguments->len != interface->nargs)
        raise_error(vm, EXC_ValueError,
                    call.function ? "the arguments don't fit the prototype" : "NULL pointer access");

    Loans loans = {0};
    for (size_t i = 0; i < arguments->len; i++) {
        Span bytes = loans_take(vm, &loans, arguments->items[i]);
        call.arguments[i] = room_for(vm, &bytes, interface->arg_types[i]->size);
    }

    Caller outer = caller;
    caller = (Caller){vm, vm->thread};
    vm_blocking(vm, run_call, &call);
    caller = outer;
    loans_end(vm, &loans);
    return TUPLE(vm, result, small_int(call.error));
}

/* ---- Callbacks ---- */

typedef struct Closure {
    Object object;
    Field function;
    REF(Prototype) prototype;
    const Vm *vm;
    const Ffi *ffi;
    ffi_closure *closure;
    void *address;
} Closure;

typedef struct Entry {
    const Closure *closure;
    void *result, **arguments;
    int error; /* errno, on the way in and out */
} Entry;

static void run_closure(Vm *vm, void *data)
{
    Entry *entry = data;
    const ffi_cif *interface = &entry->closure->prototype->interface;
    Tuple *values = tuple_new(vm, interface->nargs + 2);

    tuple_set(vm, values, 0, small_int(entry->error));
    tuple_set(vm, values, 1, view_of(vm, entry->result, result_size(interface)));
    for (size_t i = 0; i < interface->nargs; i++)
        tuple_set(vm, values, i + 2, view_of(vm, entry->arguments[i], interface->arg_types[i]->size));
    entry->error = to_c_int(vm, call(vm, entry->closure->function, &(Args){values->items, values->len}));
}

static void run_closure_reporting(Vm *vm, void *data)
{
    Value error = protect(vm, run_closure, data);

    if (error)
        report_unraisable(vm, error, "Exception ignored on calling ctypes callback function",
                          ((Entry *)data)->closure->function);
}

static void on_closure(ffi_cif *interface, void *result, void **arguments, void *data)
{
    const Closure *closure = data;
    Entry entry = {closure, result, arguments, errno};

    memset(result, 0, result_size(interface));
    if (caller.vm == closure->vm)
        thread_call_back(caller.thread, run_closure_reporting, &entry);
    else
        (void)fputs("krait: a ctypes callback was ignored, as it came from outside a ctypes call\n", stderr);
    errno = entry.error;
}

static Value closure_create(Vm *vm, Value class, const Arg *arg)
{
    Closure *closure = object_new(vm, as_type(class));

    gc_set(vm, closure, prototype, prototype_new(vm, arg[0].text, -1));
    gc_set(vm, closure, function, arg[1].value);
    closure->vm = vm;
    closure->ffi = ffi_of(vm);
    closure->closure = closure->ffi->ffi_closure_alloc(sizeof(ffi_closure), &closure->address);
    if (!closure->closure)
        raise_no_memory(vm);
    if (closure->ffi->ffi_prep_closure_loc(closure->closure, &closure->prototype->interface, on_closure, closure,
                                           closure->address))
        raise_error(vm, EXC_RuntimeError, "libffi can't make a callback with these types");
    return to_value(closure);
}

static void closure_release(Vm *vm, Object *object)
{
    const Closure *closure = (Closure *)object;

    if (closure->closure)
        closure->ffi->ffi_closure_free(closure->closure);
}

static const TypeSpec closure_spec = {
    .name = "_krait_ffi.Closure",
    .size = sizeof(Closure),
    .traced = TRACED(Closure, function, prototype),
    .release = closure_release,
    .create = {"Closure(prototype: text, function, /)", closure_create,
               "A C function that calls function with errno, and a view of the result's memory and of each argument's. "
               "That returns the new errno."},
    .members = (const Member[]){{"address", offsetof(Closure, address), MEMBER_INDEX}, {0}},
};

/* ---- The module ---- */

static const Method functions[] = {
    {"address_of(data: buffer, /)", address_of, "Return where the bytes are. They never move."},
    {"memory_at(address, size: index, /)", memory_at, "Return a memoryview of any memory."},
    {"string_length(address, is_wide: bool, /)", string_length, "Count the characters before a NUL."},
    {"load_long_double(memory: buffer, /)", load_long_double, "Read a long double as a float."},
    {"store_long_double(memory: writable, number: float, /)", store_long_double, "Write a long double."},
    {"open_library(path, mode: int, /)", library_open, "Load a shared library, and return its handle."},
    {"close_library(handle, /)", library_close, "Let go of a shared library."},
    {"find_symbol(handle, name: text, /)", library_symbol, "Return an address in a library; in any, for handle 0."},
    {"call(address, prototype: text, fixed: index, arguments: tuple, errno: int, /)", call_foreign,
     "Call a C function with a buffer for each argument. Return the result's bytes, and errno."},
    {0},
};

static void populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, (const IntConstant[]){INT_CONSTANT(RTLD_LOCAL), INT_CONSTANT(RTLD_GLOBAL), {0}});
}

const ModuleSpec krait_ffi_module = {
    .name = "_krait_ffi",
    .doc = "Raw memory and foreign calls, for ctypes.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&closure_spec, NULL},
    .populate = populate,
};
