/* Code objects, frames and generators, as 2.7 shows them. */
#include "bytecode/code.h"
#include "interp/frame_locals.h"
#include "interp/generator.h"
#include "interp/generator_methods.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/exceptions.h"
#include "py2/messages.h"
#include "py2/text/strings.h"

/* ---- code ---- */

static Value code_create(Vm *vm, Value class, const Arg *arg)
{
    if (arg[0].index < 0 || arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "code: %s must not be negative", arg[0].index < 0 ? "argcount" : "nlocals");

    Code parts = {
        .name = arg[9].str,
        .qualified_name = arg[9].str,
        .filename = arg[8].str,
        .bytecode = arg[4].bytes,
        .constants = arg[5].tuple,
        .names = arg[6].tuple,
        .line_table = arg[11].bytes,
        .exception_table = bytes_new(vm, NULL, 0),
        .version = version_numbered(207),
        .argument_count = (int)arg[0].index,
        .stack_size = (int)arg[2].index,
        .flags = (int)arg[3].index,
        .first_line = (int)arg[10].index,
    };
    Code *code = heap_object(vm, KIND_CODE, sizeof(Code));

    memcpy((char *)code + sizeof(Object), (char *)&parts + sizeof(Object), sizeof(Code) - sizeof(Object));
    code_set_variables(vm, code, arg[7].tuple, arg[13].tuple, arg[12].tuple);
    return to_value(code_finish(vm, code));
}

static Value code_filename(Vm *vm, Value self)
{
    return string_canonical(vm, to_value(as_code(self)->filename));
}

/* ---- frame ---- */

static Value frame_get_locals(Vm *vm, Value self)
{
    FrameObject *object = (FrameObject *)self;

    /* What a trace function stores there changes the variables. */
    return object->event ? frame_locals_view(vm, object) : frame_locals(vm, object->frame);
}

static Value frame_is_restricted(Vm *vm, Value self)
{
    return FALSE;
}

static Value plain_repr(Vm *vm, Value self)
{
    return object_spec.slots.repr(vm, self);
}

/* ---- generator ---- */

static Value generator_method_throw(Vm *vm, Value self, const Arg *arg)
{
    Value type = arg[0].value;

    if (arg[2].value != NONE && !has_spec(vm, arg[2].value, &traceback_spec))
        raise_error(vm, EXC_TypeError, "throw() third argument must be a traceback object");
    if (!is_exception(type) && !is_exception_class(vm, type) && !is_classic_instance(vm, type) &&
        !is_classic_class(vm, type))
        raise_error(vm, EXC_TypeError, "exceptions must be classes, or instances, not %T", type);

    Value exception = exception_from_raise(vm, type, arg[1].value, arg[2].value);
    return generator_outcome(vm, (Generator *)self, generator_throw(vm, (Generator *)self, ARGS(exception), true));
}

static Value generator_is_running(Vm *vm, Value self)
{
    return small_int(((Generator *)self)->state == GENERATOR_RUNNING);
}

static const Method generator_methods[] = {
    {"throw(type, value = None, traceback = None, /)", generator_method_throw,
     "Raise an exception where the generator is paused, and give what it yields next."},
    {0},
};

const Adaptation code_adaptations[] = {
    {
        "code",
        {
            .create = {"code(argcount: int, nlocals: int, stacksize: int, flags: int, codestring: bytes, "
                       "constants: tuple, names: tuple, varnames: tuple, filename: str, name: str, firstlineno: int, "
                       "lnotab: bytes, freevars: tuple = (), cellvars: tuple = (), /)",
                       code_create, "Compiled Python: bytecode with its constants, names and line table."},
            .accessors = (const Accessor[]){{"co_filename", code_filename}, {0}},
        },
        .removed = "replace __replace__ co_lines co_positions _varname_from_oparg _co_code_adaptive co_linetable "
                   "co_exceptiontable co_qualname co_posonlyargcount co_kwonlyargcount",
    },
    {
        "frame",
        {
            .slots = {.repr = plain_repr},
            .accessors = (const Accessor[]){{"f_locals", frame_get_locals}, {"f_restricted", frame_is_restricted}, {0}},
        },
        .removed = "clear f_trace_lines f_trace_opcodes",
    },
    {"generator",
     {.methods = generator_methods,
      .accessors = (const Accessor[]){{"gi_running", generator_is_running, refuse_assignment}, {0}}},
     .removed = "gi_suspended gi_yieldfrom __del__"},
    {0},
};
