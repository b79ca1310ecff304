/* _blake2: BLAKE2b and BLAKE2s with all their parameters, by libb2. */
#include "modules/hash/hash.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/module.h"

#include <blake2.h>

#define BLAKE2_FUNCTIONS(X) \
    X(blake2b_init_param) X(blake2b_update) X(blake2b_final) X(blake2s_init_param) X(blake2s_update) X(blake2s_final)

typedef struct Blake2Library {
    BLAKE2_FUNCTIONS(LIBRARY_POINTER)
} Blake2Library;

VM_STATE(Blake2Library, blake2_library)

/* The sizes in which the two differ. Keys may be as long as digests, and personalisations as long as salts. */
typedef struct Variant {
    const char *name;
    int block_size, max_digest_size, salt_size, offset_size;
} Variant;

static const Variant wide = {"blake2b", BLAKE2B_BLOCKBYTES, BLAKE2B_OUTBYTES, BLAKE2B_SALTBYTES, 8};
static const Variant narrow = {"blake2s", BLAKE2S_BLOCKBYTES, BLAKE2S_OUTBYTES, BLAKE2S_SALTBYTES, 6};

typedef union State {
    blake2b_state wide;
    blake2s_state narrow;
} __attribute__((aligned(16))) State;

/* Both have the same fields up to the node offset, and end with the salt and the personalisation. */
typedef union Parameters {
    blake2b_param wide;
    blake2s_param narrow;
    uint8_t bytes[sizeof(blake2b_param)];
} Parameters;

typedef struct Blake2 {
    Object object;
    const Variant *variant;
    State state;
    size_t digest_size;
} Blake2;

/* The constructors' arguments. */
enum {
    DATA,
    DIGEST_SIZE,
    KEY,
    SALT,
    PERSON,
    FANOUT,
    DEPTH,
    LEAF_SIZE,
    NODE_OFFSET,
    NODE_DEPTH,
    INNER_SIZE,
    LAST_NODE,
    IS_FOR_SECURITY,
    STRING
};

static void update_piece(Vm *vm, Value self, Span piece)
{
    Blake2 *hasher = (Blake2 *)self;

    if (hasher->variant == &wide)
        blake2_library(vm)->blake2b_update(&hasher->state.wide, (const uint8_t *)piece.data, piece.size);
    else
        blake2_library(vm)->blake2s_update(&hasher->state.narrow, (const uint8_t *)piece.data, piece.size);
}

static uint8_t byte_parameter(Vm *vm, ptrdiff_t number, const char *name, int lowest, int highest, const char *unit)
{
    if (number < lowest || number > highest)
        raise_error(vm, EXC_ValueError, "%s must be between %d and %d%s", name, lowest, highest, unit);
    return (uint8_t)number;
}

static void write_int_parameter(Vm *vm, uint8_t *at, Value value, const char *name, int size)
{
    Value number = to_index(vm, value);

    if (int_sign(number) < 0)
        raise_error(vm, EXC_ValueError, "value must be positive");
    if (!int_to_bytes(number, at, (size_t)size, true, false))
        raise_error(vm, EXC_OverflowError, "%s is too large", name);
}

static void write_bytes_parameter(Vm *vm, uint8_t *at, const Span *bytes, const char *name, int limit)
{
    if (bytes->size > (size_t)limit)
        raise_error(vm, EXC_ValueError, "maximum %s length is %d bytes", name, limit);
    memcpy(at, bytes->data, bytes->size);
}

static Parameters read_parameters(Vm *vm, const Variant *variant, const Arg *arg)
{
    Parameters block = {.bytes = {0}};
    uint8_t *offset = block.bytes + offsetof(blake2b_param, node_offset), *after_offset = offset + variant->offset_size;
    uint8_t *salt = variant == &wide ? block.wide.salt : block.narrow.salt;

    block.wide.digest_length =
        byte_parameter(vm, arg[DIGEST_SIZE].index, "digest_size", 1, variant->max_digest_size, " bytes");
    block.wide.key_length = (uint8_t)arg[KEY].span->size;
    write_bytes_parameter(vm, salt, arg[SALT].span, "salt", variant->salt_size);
    write_bytes_parameter(vm, salt + variant->salt_size, arg[PERSON].span, "person", variant->salt_size);
    block.wide.fanout = byte_parameter(vm, arg[FANOUT].index, "fanout", 0, UINT8_MAX, "");
    block.wide.depth = byte_parameter(vm, arg[DEPTH].index, "depth", 1, UINT8_MAX, "");
    write_int_parameter(vm, block.bytes + offsetof(blake2b_param, leaf_length), arg[LEAF_SIZE].value, "leaf_size", 4);
    write_int_parameter(vm, offset, arg[NODE_OFFSET].value, "node_offset", variant->offset_size);
    after_offset[0] = byte_parameter(vm, arg[NODE_DEPTH].index, "node_depth", 0, UINT8_MAX, "");
    after_offset[1] = byte_parameter(vm, arg[INNER_SIZE].index, "inner_size", 0, variant->max_digest_size, "");
    return block;
}

static Value blake2_new(Vm *vm, Type *type, const Variant *variant, const Arg *arg)
{
    Parameters parameters = read_parameters(vm, variant, arg);
    uint8_t key_block[BLAKE2B_BLOCKBYTES] = {0};
    Blake2 *hasher = object_new(vm, type);

    write_bytes_parameter(vm, key_block, arg[KEY].span, "key", variant->max_digest_size);
    hasher->variant = variant;
    hasher->digest_size = parameters.wide.digest_length;
    if (variant == &wide) {
        blake2_library(vm)->blake2b_init_param(&hasher->state.wide, &parameters.wide);
        hasher->state.wide.last_node = arg[LAST_NODE].flag;
    } else {
        blake2_library(vm)->blake2s_init_param(&hasher->state.narrow, &parameters.narrow);
        hasher->state.narrow.last_node = arg[LAST_NODE].flag;
    }
    if (arg[KEY].span->size)
        update_piece(vm, to_value(hasher), (Span){(char *)key_block, (size_t)variant->block_size});
    hash_feed(vm, to_value(hasher), hash_first_data(vm, arg[DATA].value, arg[STRING].value), update_piece);
    return to_value(hasher);
}

static Value blake2b_create(Vm *vm, Value self, const Arg *arg)
{
    return blake2_new(vm, as_type(self), &wide, arg);
}

static Value blake2s_create(Vm *vm, Value self, const Arg *arg)
{
    return blake2_new(vm, as_type(self), &narrow, arg);
}

static Value blake2_update(Vm *vm, Value self, const Arg *arg)
{
    hash_feed(vm, self, arg[0].value, update_piece);
    return NONE;
}

static Value blake2_copy(Vm *vm, Value self, const Arg *arg)
{
    const Blake2 *hasher = (Blake2 *)self;
    Blake2 *copy = object_new(vm, type_of(vm, self));

    copy->variant = hasher->variant;
    copy->state = hasher->state;
    copy->digest_size = hasher->digest_size;
    return to_value(copy);
}

static Value blake2_digest(Vm *vm, Value self, const Arg *arg)
{
    const Blake2 *hasher = (Blake2 *)self;
    State state = hasher->state;
    uint8_t digest[BLAKE2B_OUTBYTES];

    if (hasher->variant == &wide)
        blake2_library(vm)->blake2b_final(&state.wide, digest, hasher->digest_size);
    else
        blake2_library(vm)->blake2s_final(&state.narrow, digest, hasher->digest_size);
    return to_value(bytes_new(vm, digest, hasher->digest_size));
}

static Value blake2_hex_digest(Vm *vm, Value self, const Arg *arg)
{
    return hash_to_hex(vm, blake2_digest(vm, self, arg));
}

static Value blake2_name(Vm *vm, Value self)
{
    return to_value(static_name(vm, ((Blake2 *)self)->variant->name));
}

static Value blake2_block_size(Vm *vm, Value self)
{
    return small_int(((Blake2 *)self)->variant->block_size);
}

static void add_limits(Vm *vm, Dict *dict, const char *prefix, const Variant *variant)
{
    dict_set_str(vm, dict, str_intern(vm, str_format(vm, "%sSALT_SIZE", prefix)), small_int(variant->salt_size));
    dict_set_str(vm, dict, str_intern(vm, str_format(vm, "%sPERSON_SIZE", prefix)), small_int(variant->salt_size));
    dict_set_str(vm, dict, str_intern(vm, str_format(vm, "%sMAX_KEY_SIZE", prefix)),
                 small_int(variant->max_digest_size));
    dict_set_str(vm, dict, str_intern(vm, str_format(vm, "%sMAX_DIGEST_SIZE", prefix)),
                 small_int(variant->max_digest_size));
}

static void blake2b_populate(Vm *vm, Type *type, Dict *dict)
{
    add_limits(vm, dict, "", &wide);
}

static void blake2s_populate(Vm *vm, Type *type, Dict *dict)
{
    add_limits(vm, dict, "", &narrow);
}

static const Method blake2_methods[] = {
    {"update(data, /)", blake2_update, "Take in more bytes."},
    {"digest()", blake2_digest, "The digest of the bytes so far."},
    {"hexdigest()", blake2_hex_digest, "The digest of the bytes so far, in hexadecimal."},
    {"copy()", blake2_copy, "An object that carries on from the same point."},
    {0},
};

static const Accessor blake2_accessors[] = {
    {"name", blake2_name, NULL, "The name of the algorithm."},
    {"block_size", blake2_block_size, NULL, "The size of the algorithm's blocks, in bytes."},
    {0},
};

static const Member blake2_members[] = {
    {"digest_size", offsetof(Blake2, digest_size), MEMBER_INDEX, "The size of a digest, in bytes."},
    {0},
};

#define SIGNATURE(name, digest_size)                                                                         \
    name "(data = ?, *, digest_size: int = " digest_size ", key: buffer = b'', salt: buffer = b'', "         \
         "person: buffer = b'', fanout: int = 1, depth: int = 1, leaf_size = 0, node_offset = 0, "           \
         "node_depth: int = 0, inner_size: int = 0, last_node: bool = False, usedforsecurity: bool = True, " \
         "string = ?)"

static const TypeSpec blake2b_spec = {
    .name = "_blake2.blake2b",
    .size = sizeof(Blake2),
    .create = {SIGNATURE("blake2b", "64"), blake2b_create, "A BLAKE2b digest in progress."},
    .methods = blake2_methods,
    .accessors = blake2_accessors,
    .members = blake2_members,
    .populate = blake2b_populate,
};

static const TypeSpec blake2s_spec = {
    .name = "_blake2.blake2s",
    .size = sizeof(Blake2),
    .create = {SIGNATURE("blake2s", "32"), blake2s_create, "A BLAKE2s digest in progress."},
    .methods = blake2_methods,
    .accessors = blake2_accessors,
    .members = blake2_members,
    .populate = blake2s_populate,
};

static void blake2_populate(Vm *vm, Module *module)
{
    static const char *const names[] = {BLAKE2_FUNCTIONS(LIBRARY_NAME) NULL};

    shared_library_bind(vm, "_blake2", "libb2.so.1", names, blake2_library(vm));
    add_limits(vm, module->dict, "BLAKE2B_", &wide);
    add_limits(vm, module->dict, "BLAKE2S_", &narrow);
}

const ModuleSpec blake2_module = {
    .name = "_blake2",
    .doc = "The BLAKE2 digests, for hashlib.",
    .types = (const TypeSpec *const[]){&blake2b_spec, &blake2s_spec, NULL},
    .populate = blake2_populate,
};
