/* What _hashlib and _blake2 share. */
#pragma once

#include "object/buffer.h"
#include "object/bytes.h"
#include "object/object.h"

/* In operator/module.c, as hmac uses it without OpenSSL too. */
NativeFunction operator_compare_digest;

/* What a constructor was given as `data`, or under its older name `string`. Each is EMPTY if it was left out. */
static inline Value hash_first_data(Vm *vm, Value data, Value string)
{
    if (data && string)
        raise_error(vm, EXC_TypeError,
                    "'data' and 'string' are mutually exclusive and support for 'string' keyword parameter is slated "
                    "for removal in a future version.");
    return data ?: string ?: to_value(bytes_new(vm, NULL, 0));
}

/* Feeds a bytes-like object to `update`, in pieces with a poll between. */
static inline void hash_feed(Vm *vm, Value self, Value data, void (*update)(Vm *vm, Value self, Span piece))
{
    const size_t piece_limit = 4 << 20;

    if (is_str(data))
        raise_error(vm, EXC_TypeError, "Strings must be encoded before hashing");
    if (!has_buffer(vm, data))
        raise_error(vm, EXC_TypeError, "object supporting the buffer API required");

    Loans loans = {0};
    Span rest = loans_take(vm, &loans, data);
    for (; rest.size > piece_limit; rest = (Span){rest.data + piece_limit, rest.size - piece_limit}) {
        update(vm, self, (Span){rest.data, piece_limit});
        vm_poll(vm);
    }
    update(vm, self, rest);
    loans_end(vm, &loans);
}

/* Replaces each of the blocks with its ROMix. `cost` is a power of two, and a block is a multiple of 128 bytes. */
void scrypt_mix(Vm *vm, Span blocks, size_t block_size, size_t cost);

static inline Value hash_to_hex(Vm *vm, Value digest)
{
    return to_value(bytes_to_hex(vm, as_bytes(digest)->data, as_bytes(digest)->size, EMPTY, 1));
}
