/* The modules that read and write data: _struct, array, binascii, zlib, _hashlib, _csv, marshal and unicodedata. */
#include "bytecode/marshal.h"
#include "modules/array/array.h"
#include "py2/file.h"
#include "py2/modules/adapter.h"
#include "py2/numbers/numbers.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"

static const CallConversion takes_bytes = {.argument = text_to_bytes};

/* ---- _struct ---- */

static Value truncate_with_warning(Vm *vm, Value self)
{
    warn(vm, EXC_DeprecationWarning, 1, "integer argument expected, got float");
    return int_from_double(vm, as_float(self));
}

/* A float that an integer's format code takes too. */
static const TypeSpec packable_float_spec = {
    .name = "packable_float", .base = &float_spec, .slots.to_index = truncate_with_warning};

static Value as_packable(Vm *vm, Value value)
{
    if (is_exact_float(value))
        return method_call(vm, &float_spec.create, NULL, to_value(type_from_spec(vm, &packable_float_spec)),
                           ARGS(value));
    return text_to_bytes(vm, value);
}

static Value fit_integers(Vm *vm, Value result)
{
    for (size_t i = 0; is_tuple(result) && i < as_tuple(result)->len; i++) {
        Value item = as_tuple(result)->items[i];
        if (is_int(item) && !is_bool(item))
            tuple_set(vm, as_tuple(result), i, integer_fit(vm, item));
    }
    return result;
}

static void struct_type_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {as_packable, fit_integers};

    convert_methods(vm, dict, "pack pack_into unpack unpack_from", &conversion);
}

/* ---- array ---- */

static const ItemType byte_characters = {"c", 1, MACHINE_UNSIGNED, true};

static Value array_from_string(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value == self)
        raise_error(vm, EXC_ValueError, "array.fromstring(x): x cannot be self");

    Span span = string_argument(vm, arg[0].value);
    return array_from_bytes(vm, self, &(Arg){.bytes = bytes_new(vm, span.data, span.size)});
}

static Value array_read(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    size_t wanted = heap_array_size(vm, (size_t)MAX(arg[1].index, 0), array->type->size);
    Span span = string_argument(vm, call_method(vm, arg[0].value, NAME("read"), ARGS(int_from_uint64(vm, wanted))));

    array_splice(vm, array, SIZE_MAX, 0, span.data, span.size / array->type->size);
    if (span.size < wanted)
        raise_error(vm, EXC_EOFError, "not enough items in file");
    return NONE;
}

static Value array_create(Vm *vm, Value class, const Arg *arg)
{
    Span code = is_basestring(arg[0].value) ? string_argument(vm, arg[0].value) : (Span){0};
    Value initializer = arg[1].value;

    if (code.size != 1)
        raise_error(vm, EXC_TypeError,
                    "array() argument 1 or typecode must be char (string or ascii-unicode with length 1), not %T",
                    arg[0].value);
    if (!*code.data || !strchr("cbBuhHiIlLfd", *code.data))
        raise_error(vm, EXC_ValueError, "bad typecode (must be c, b, B, u, h, H, i, I, l, L, f or d)");

    Array *array = array_new(vm, as_type(class), *code.data == 'c' ? &byte_characters : array_item_type(*code.data), 0);
    if (initializer && is_string(initializer))
        array_from_string(vm, to_value(array), &arg[1]);
    else if (initializer && is_unicode(initializer) && *code.data == 'u')
        array_from_unicode(vm, to_value(array), &arg[1]);
    else if (initializer)
        array_append_all(vm, array, has_spec(vm, initializer, &array_spec) ? get_iter(vm, initializer) : initializer);
    return to_value(array);
}

static Value array_show(Vm *vm, Value self)
{
    const Array *array = (Array *)self;
    char code = array->type->code[0];

    if (!array->len)
        return to_value(str_format(vm, "array('%c')", code));

    Value items = code == 'c'   ? array_to_bytes(vm, self, NULL)
                  : code == 'u' ? text_to_unicode(vm, array_to_unicode(vm, self, NULL))
                                : array_to_list(vm, self, NULL);
    return to_value(str_format(vm, "array('%c', %R)", code, items));
}

static Value array_reduce_to_list(Vm *vm, Value self, const Arg *arg)
{
    Value attributes = get_attr_optional(vm, self, NAME("__dict__"));

    return TUPLE(vm, to_value(type_of(vm, self)),
                 TUPLE(vm, get_attr(vm, self, NAME("typecode")), array_to_list(vm, self, NULL)),
                 attributes ? attributes : NONE);
}

static const Method array_methods[] = {
    {"fromstring(string, /)", array_from_string, "Append the items that are in these bytes."},
    {"fromfile(f, n: index, /)", array_read, "Append n items from a file."},
    {"__reduce__()", array_reduce_to_list, "How to pickle the array."},
    GET_SLICE_METHOD,
    {"__setslice__(i: bound, j: bound, value, /)", native_set_slice, "Set self[i:j]."},
    {"__delslice__(i: bound, j: bound, /)", native_delete_slice, "Delete self[i:j]."},
    {0},
};

static void array_type_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {.result = text_to_unicode};

    convert_methods(vm, dict, "tobytes tounicode", &conversion);
}

static void array_populate(Vm *vm, Module *module)
{
    dict_add_aliases(vm, module->dict, module->dict, "ArrayType=array");
}

/* ---- binascii and zlib ---- */

static Value as_signed_checksum(Vm *vm, Value checksum)
{
    return small_int((int32_t)as_small_int(checksum));
}

static const CallConversion checksum_conversion = {text_to_bytes, as_signed_checksum};

static void raise_bad_hex(Vm *vm, Value exception)
{
    if (to_value(type_of(vm, exception)) == core_attribute(vm, "binascii", "Error"))
        raise_error(vm, EXC_TypeError, "%S", exception);
}

static void binascii_populate(Vm *vm, Module *module)
{
    static const CallConversion from_hex = {text_to_bytes, .raise = raise_bad_hex};

    convert_functions(vm, module, "a2b_hex unhexlify", &from_hex);
    convert_functions(vm, module, "crc32", &checksum_conversion);
}

static void zlib_populate(Vm *vm, Module *module)
{
    convert_functions(vm, module, "adler32 crc32", &checksum_conversion);
}

/* For the types that compress, decompress or hash. */
static void consumer_populate(Vm *vm, Type *type, Dict *dict)
{
    convert_methods(vm, dict, "compress decompress digest flush update", &takes_bytes);
}

/* ---- _hashlib ---- */

static Value hashlib_new(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, core_attribute(vm, "_hashlib", "new"), to_value(arg[0].str), text_to_bytes(vm, arg[1].value));
}

static const Method hashlib_functions[] = {
    {"new(name: str, string = '')", hashlib_new, "A hash object for the algorithm with this name."},
    {0},
};

/* ---- _csv ---- */

static void csv_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "__version__", to_value(NAME("1.0")));
    dict_remove_names(vm, module->dict, "QUOTE_NOTNULL QUOTE_STRINGS");
}

/* ---- marshal ---- */

static Value marshal_dumps(Vm *vm, Value self, const Arg *arg)
{
    return to_value(marshal_dump_as(vm, version_numbered(207), arg[0].value, (int)MIN(arg[1].index, 2)));
}

static Value marshal_write(Vm *vm, Value self, const Arg *arg)
{
    call_method(vm, arg[1].value, NAME("write"), ARGS(marshal_dumps(vm, self, (Arg[]){arg[0], arg[2]})));
    return NONE;
}

static Value marshal_loads(Vm *vm, Value self, const Arg *arg)
{
    Span data = string_argument(vm, arg[0].value);

    return marshal_load_as(vm, version_numbered(207), data.data, data.size, NULL);
}

static Value marshal_read(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &file_spec))
        raise_error(vm, EXC_TypeError, "marshal.load() arg must be file");
    return marshal_load_file(vm, version_numbered(207), arg[0].value, true);
}

static const Method marshal_functions[] = {
    {"dump(value, file, version: int = 2, /)", marshal_write, "Write a value to a file."},
    {"dumps(value, version: int = 2, /)", marshal_dumps, "The string that stands for a value."},
    {"load(file, /)", marshal_read, "Read one value from a file."},
    {"loads(string, /)", marshal_loads, "The value that the string starts with."},
    {0},
};

static void marshal_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "version", 2);
}

/* ---- The tables ---- */

static void database_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {.result = text_to_unicode};

    convert_methods(vm, dict, "lookup normalize", &conversion);
}

const Adaptation data_adaptations[] = {
    {"_struct.Struct", {.populate = struct_type_populate}, .removed = "iter_unpack"},
    {"array.array",
     {.create = {"array(typecode, initializer = ?, /)", array_create, "A sequence of machine numbers or characters."},
      .slots.repr = array_show,
      .methods = array_methods,
      .populate = array_type_populate},
     "tostring=tobytes read=fromfile write=tofile",
     "__reduce_ex__ clear frombytes tobytes"},
    {"zlib.Compress", {.populate = consumer_populate}},
    {"zlib.Decompress", {.populate = consumer_populate}},
    {"_hashlib.HASH", {.populate = consumer_populate}},
    {"unicodedata.UCD", {.populate = database_populate}},
    {0},
};

const ModuleAdapter data_adapters[] = {
    {
        {"_struct"},
        .kept = "Struct _clearcache calcsize error",
        .converted = "pack pack_into unpack unpack_from",
        .conversion = {as_packable, fit_integers},
    },
    {{"array", .types = (const TypeSpec *const[]){&array_spec, NULL}, .populate = array_populate}, NO_CORE_MODULE},
    {
        {"binascii", .populate = binascii_populate},
        .kept = "Error Incomplete a2b_hex crc32 unhexlify",
        .converted = "a2b_base64 a2b_qp a2b_uu b2a_base64 b2a_hex b2a_qp b2a_uu crc_hqx hexlify",
        .conversion = {text_to_bytes},
    },
    {
        {"zlib", .populate = zlib_populate},
        .kept = "adler32 compressobj crc32 decompressobj error",
        .converted = "compress decompress",
        .conversion = {text_to_bytes},
    },
    {
        {"_hashlib", .functions = hashlib_functions},
        .kept = "openssl_md_meth_names",
        .converted = "openssl_md5 openssl_sha1 openssl_sha224 openssl_sha256 openssl_sha384 openssl_sha512 pbkdf2_hmac",
        .conversion = {text_to_bytes},
    },
    {
        {"_csv", .populate = csv_populate},
        .kept = "Dialect Error _dialects field_size_limit get_dialect list_dialects reader register_dialect "
                "unregister_dialect writer",
    },
    {{"marshal", .functions = marshal_functions, .populate = marshal_populate}},
    {
        {"unicodedata"},
        .kept = "UCD bidirectional category combining decimal decomposition digit east_asian_width mirrored name "
                "numeric ucd_3_2_0 unidata_version",
        .converted = "lookup normalize",
        .conversion = {.result = text_to_unicode},
    },
    {{0}},
};
