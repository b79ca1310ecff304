/* The marshal module. */
#include "bytecode/marshal.h"

#include "object/audit.h"
#include "object/buffer.h"
#include "object/module.h"
#include "object/object.h"

static Value marshal_dumps(Vm *vm, Value self, const Arg *arg)
{
    audit(vm, "marshal.dumps", ARGS(arg[0].value, small_int(arg[1].index)));
    return to_value(marshal_dump_checked(vm, native_version, arg[0].value, (int)arg[1].index, arg[2].flag));
}

static Value marshal_dump_to_file(Vm *vm, Value self, const Arg *arg)
{
    audit(vm, "marshal.dumps", ARGS(arg[0].value, small_int(arg[2].index)));

    Bytes *data = marshal_dump_checked(vm, native_version, arg[0].value, (int)arg[2].index, arg[3].flag);
    return call_method(vm, arg[1].value, NAME("write"), ARGS(to_value(data)));
}

static Value marshal_loads(Vm *vm, Value self, const Arg *arg)
{
    Span data = buffer_steady_span(vm, arg[0].value);

    audit(vm, "marshal.loads", ARGS(arg[0].value));
    return marshal_load_checked(vm, native_version, data.data, data.size, arg[1].flag);
}

static Value marshal_load_from_file(Vm *vm, Value self, const Arg *arg)
{
    Value nothing = call_method(vm, arg[0].value, NAME("read"), ARGS(small_int(0)));

    if (!has_kind(nothing, KIND_BYTES))
        raise_error(vm, EXC_TypeError, "file.read() returned not bytes but %T", nothing);
    audit(vm, "marshal.load", NO_ARGS);
    return marshal_load_file(vm, native_version, arg[0].value, arg[1].flag);
}

static void marshal_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "version", MARSHAL_VERSION);
}

static const Method marshal_functions[] = {
    {"dump(value, file, version: int = 4, /, *, allow_code: bool = True)", marshal_dump_to_file,
     "Write a value to a binary file."},
    {"dumps(value, version: int = 4, /, *, allow_code: bool = True)", marshal_dumps,
     "The bytes that stand for a value."},
    {"load(file, /, *, allow_code: bool = True)", marshal_load_from_file, "Read one value from a binary file."},
    {"loads(bytes, /, *, allow_code: bool = True)", marshal_loads, "The value that the bytes start with."},
    {0},
};

const ModuleSpec marshal_module = {
    .name = "marshal",
    .doc = "The format in which .pyc files keep code objects and simple values.",
    .functions = marshal_functions,
    .populate = marshal_populate,
};
