/* _hashlib: digests, HMAC and key derivation, by OpenSSL 3. */
#include "heap/quota.h"
#include "modules/error_class.h"
#include "modules/hash/hash.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/module.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/evp.h>

// clang-format off
#define CRYPTO_FUNCTIONS(X) \
    X(EVP_MD_fetch) X(EVP_MD_free) X(EVP_MD_is_a) X(EVP_MD_get_size) X(EVP_MD_get_block_size) X(EVP_MD_get_flags) \
    X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_MD_CTX_copy_ex) \
    X(EVP_DigestInit_ex) X(EVP_DigestUpdate) X(EVP_DigestFinal_ex) X(EVP_DigestFinalXOF) \
    X(EVP_default_properties_is_fips_enabled) \
    X(ERR_peek_last_error) X(ERR_reason_error_string) X(ERR_clear_error)

/* The digests that have a function of their own: Python's name, and OpenSSL's. */
#define NAMED_DIGESTS(X) \
    X(md5, "MD5") X(sha1, "SHA1") X(sha224, "SHA224") X(sha256, "SHA256") X(sha384, "SHA384") X(sha512, "SHA512") \
    X(sha3_224, "SHA3-224") X(sha3_256, "SHA3-256") X(sha3_384, "SHA3-384") X(sha3_512, "SHA3-512") \
    X(shake_128, "SHAKE128") X(shake_256, "SHAKE256")

static const struct {
    const char *name, *openssl_name;
} digest_names[] = {
#define X(name, openssl_name) {#name, openssl_name},
    NAMED_DIGESTS(X)
#undef X
    {"sha512_224", "SHA512-224"}, {"sha512_256", "SHA512-256"}, {"blake2b", "BLAKE2b512"}, {"blake2s", "BLAKE2s256"},
    {"ripemd160", "RIPEMD160"}, {"sm3", "SM3"}, {"md5-sha1", "MD5-SHA1"}, {"md4", "MD4"}, {"whirlpool", "WHIRLPOOL"},
};
// clang-format on

enum {
#define X(name, openssl_name) DIGEST_##name,
    NAMED_DIGESTS(X)
#undef X
};

enum {
    DIGEST_COUNT = COUNT_OF(digest_names),
    MAX_BLOCK_SIZE = 168, /* SHAKE128's */
    CONTEXT_SIZE = 576,   /* what OpenSSL allocates for the largest */
    DEFAULT_SCRYPT_MEMORY = 32 << 20,
};

/* An object, so that OpenSSL gets them back when the VM is freed. */
typedef struct Digests {
    Object object;
    void (*free_method)(EVP_MD *method);

    /* NULL where this OpenSSL has none. The second half is for uses other than security, which FIPS mode allows. */
    EVP_MD *methods[2 * DIGEST_COUNT];
} Digests;

typedef struct Crypto {
    CRYPTO_FUNCTIONS(LIBRARY_POINTER)
    Digests *digests;
    Dict *constructors; /* from each digest's function to its name */
} Crypto;

VM_STATE(Crypto, crypto_of)

/* A hash; or with `outer`, an HMAC. */
typedef struct Hasher {
    Object object;
    EVP_MD_CTX *inner, *outer;
    void (*free_context)(EVP_MD_CTX *context);
    size_t digest; /* an index of Digests.methods */
} Hasher;

static const TypeSpec hash_spec, extendable_hash_spec, hmac_spec;
static const ErrorClassSpec unsupported_error = {"_hashlib.UnsupportedDigestmodError", EXC_ValueError};

static void check(Vm *vm, bool succeeded)
{
    if (LIKELY(succeeded))
        return;
    const Crypto *crypto = crypto_of(vm);
    const char *reason = crypto->ERR_reason_error_string(crypto->ERR_peek_last_error());
    crypto->ERR_clear_error();
    raise_error(vm, EXC_ValueError, "%s", reason ? reason : "no reason supplied");
}

/* ---- Choosing a digest ---- */

static NORETURN void raise_unsupported(Vm *vm, const char *name)
{
    raise_error_of(vm, error_class(vm, &unsupported_error), "unsupported hash type %s", name);
}

static const char *digest_name(size_t digest)
{
    return digest_names[digest % DIGEST_COUNT].name;
}

static size_t digest_by_name(Vm *vm, const char *name, bool is_for_security)
{
    const Crypto *crypto = crypto_of(vm);
    size_t first = is_for_security ? 0 : DIGEST_COUNT;

    for (size_t i = first; i < first + DIGEST_COUNT; i++) {
        if (crypto->digests->methods[i] && strcmp(digest_name(i), name) == 0)
            return i;
    }
    for (size_t i = first; i < first + DIGEST_COUNT; i++) {
        if (crypto->digests->methods[i] && crypto->EVP_MD_is_a(crypto->digests->methods[i], name))
            return i;
    }
    raise_unsupported(vm, name);
}

/* By its name or its function. */
static size_t digest_by_value(Vm *vm, Value digest)
{
    Value name = is_str(digest) ? digest : dict_get(vm, crypto_of(vm)->constructors, digest);

    if (!name)
        raise_error_of(vm, error_class(vm, &unsupported_error), "Unsupported digestmod %R", digest);
    return digest_by_name(vm, str_text(vm, as_str(name)), true);
}

static const EVP_MD *digest_of(Vm *vm, Value self)
{
    return crypto_of(vm)->digests->methods[((Hasher *)self)->digest];
}

/* ---- Hash and HMAC objects ---- */

static EVP_MD_CTX *context_new(Vm *vm)
{
    heap_charge(vm, CONTEXT_SIZE);

    EVP_MD_CTX *context = crypto_of(vm)->EVP_MD_CTX_new();
    if (context)
        return context;
    heap_refund(vm, CONTEXT_SIZE);
    raise_no_memory(vm);
}

/* With contexts that are yet to be started. */
static Hasher *hasher_allocate(Vm *vm, const TypeSpec *spec, size_t digest)
{
    Hasher *hasher = NEW(vm, *spec);

    hasher->digest = digest;
    hasher->free_context = crypto_of(vm)->EVP_MD_CTX_free;
    hasher->inner = context_new(vm);
    if (spec == &hmac_spec)
        hasher->outer = context_new(vm);
    return hasher;
}

static void hasher_release(Vm *vm, Object *object)
{
    Hasher *hasher = (Hasher *)object;

    if (hasher->inner) {
        hasher->free_context(hasher->inner);
        hasher->free_context(hasher->outer);
        heap_refund(vm, hasher->outer ? 2 * (size_t)CONTEXT_SIZE : CONTEXT_SIZE);
    }
}

static void update_piece(Vm *vm, Value self, Span piece)
{
    check(vm, crypto_of(vm)->EVP_DigestUpdate(((Hasher *)self)->inner, piece.data, piece.size));
}

static Value hasher_update(Vm *vm, Value self, const Arg *arg)
{
    hash_feed(vm, self, arg[0].value, update_piece);
    return NONE;
}

static Value hash_new(Vm *vm, size_t digest, Value data)
{
    const Crypto *crypto = crypto_of(vm);
    const EVP_MD *method = crypto->digests->methods[digest];

    if (!method)
        raise_unsupported(vm, digest_name(digest));
    bool is_extendable = crypto->EVP_MD_get_flags(method) & EVP_MD_FLAG_XOF;
    Hasher *hasher = hasher_allocate(vm, is_extendable ? &extendable_hash_spec : &hash_spec, digest);
    check(vm, crypto->EVP_DigestInit_ex(hasher->inner, method, NULL));
    hash_feed(vm, to_value(hasher), data, update_piece);
    return to_value(hasher);
}

static Value hasher_copy(Vm *vm, Value self, const Arg *arg)
{
    const Crypto *crypto = crypto_of(vm);
    const Hasher *hasher = (Hasher *)self;
    Hasher *copy = hasher_allocate(vm, type_of(vm, self)->spec, hasher->digest);

    check(vm, crypto->EVP_MD_CTX_copy_ex(copy->inner, hasher->inner) &&
                  (!hasher->outer || crypto->EVP_MD_CTX_copy_ex(copy->outer, hasher->outer)));
    return to_value(copy);
}

/* Adds `data` to a copy of `context`, and writes the digest of that. */
static bool digest_of_copy(const Crypto *crypto, EVP_MD_CTX *copy, const EVP_MD_CTX *context, Span data, char *digest)
{
    return crypto->EVP_MD_CTX_copy_ex(copy, context) && crypto->EVP_DigestUpdate(copy, data.data, data.size) &&
           crypto->EVP_DigestFinal_ex(copy, (uint8_t *)digest, NULL);
}

/* What the digest would be if `data` followed. The hasher is left as it was. */
static bool hasher_peek(const Crypto *crypto, const Hasher *hasher, EVP_MD_CTX *scratch, Span data, Span digest)
{
    return digest_of_copy(crypto, scratch, hasher->inner, data, digest.data) &&
           (!hasher->outer || digest_of_copy(crypto, scratch, hasher->outer, digest, digest.data));
}

static Value hasher_finish(Vm *vm, const Hasher *hasher, size_t size, bool is_extendable)
{
    const Crypto *crypto = crypto_of(vm);
    Bytes *digest = bytes_new(vm, NULL, size);

    if (!size)
        return to_value(digest);
    EVP_MD_CTX *scratch = context_new(vm);
    bool done = is_extendable ? crypto->EVP_MD_CTX_copy_ex(scratch, hasher->inner) &&
                                    crypto->EVP_DigestFinalXOF(scratch, (uint8_t *)digest->data, size)
                              : hasher_peek(crypto, hasher, scratch, (Span){0}, (Span){digest->data, size});
    crypto->EVP_MD_CTX_free(scratch);
    heap_refund(vm, CONTEXT_SIZE);
    check(vm, done);
    return to_value(digest);
}

static size_t digest_size(Vm *vm, const EVP_MD *method)
{
    const Crypto *crypto = crypto_of(vm);
    return crypto->EVP_MD_get_flags(method) & EVP_MD_FLAG_XOF ? 0 : (size_t)crypto->EVP_MD_get_size(method);
}

static Value hasher_digest(Vm *vm, Value self, const Arg *arg)
{
    return hasher_finish(vm, (Hasher *)self, digest_size(vm, digest_of(vm, self)), false);
}

static Value hasher_hex_digest(Vm *vm, Value self, const Arg *arg)
{
    return hash_to_hex(vm, hasher_digest(vm, self, arg));
}

static Value extendable_digest(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "negative digest length");
    return hasher_finish(vm, (Hasher *)self, (size_t)arg[0].index, true);
}

static Value extendable_hex_digest(Vm *vm, Value self, const Arg *arg)
{
    return hash_to_hex(vm, extendable_digest(vm, self, arg));
}

static Value hasher_name(Vm *vm, Value self)
{
    const Hasher *hasher = (Hasher *)self;
    return to_value(str_format(vm, "%s%s", hasher->outer ? "hmac-" : "", digest_name(hasher->digest)));
}

static Value hasher_digest_size(Vm *vm, Value self)
{
    return small_int((int64_t)digest_size(vm, digest_of(vm, self)));
}

static Value hasher_block_size(Vm *vm, Value self)
{
    return small_int(crypto_of(vm)->EVP_MD_get_block_size(digest_of(vm, self)));
}

static Value hasher_repr(Vm *vm, Value self)
{
    const Hasher *hasher = (Hasher *)self;
    return to_value(str_format(vm, "<%s %s object @ 0x%lx>", digest_name(hasher->digest),
                               hasher->outer ? "HMAC" : type_of(vm, self)->spec->name, value_identity(vm, self)));
}

// clang-format off
#define RESULT_METHODS \
    {"digest()", hasher_digest, "The digest of the bytes so far."}, \
    {"hexdigest()", hasher_hex_digest, "The digest of the bytes so far, in hexadecimal."}, \
    {"copy()", hasher_copy, "An object that carries on from the same point."}
// clang-format on

static const Method hasher_methods[] = {{"update(obj, /)", hasher_update, "Take in more bytes."}, RESULT_METHODS, {0}};
static const Method hmac_methods[] = {{"update(msg)", hasher_update, "Take in more bytes."}, RESULT_METHODS, {0}};

static const Method extendable_methods[] = {
    {"digest(length: index)", extendable_digest, "A digest of this length, of the bytes so far."},
    {"hexdigest(length: index)", extendable_hex_digest, "A digest of this length, in hexadecimal."},
    {0},
};

static const Accessor hasher_accessors[] = {
    {"name", hasher_name, NULL, "The name of the algorithm."},
    {"digest_size", hasher_digest_size, NULL, "The size of a digest in bytes; 0 if it may have any."},
    {"block_size", hasher_block_size, NULL, "The size of the algorithm's blocks, in bytes."},
    {0},
};

static const TypeSpec hash_spec = {
    .name = "_hashlib.HASH",
    .doc = "A digest in progress.",
    .size = sizeof(Hasher),
    .release = hasher_release,
    .slots = {.repr = hasher_repr},
    .methods = hasher_methods,
    .accessors = hasher_accessors,
};

static const TypeSpec extendable_hash_spec = {
    .name = "_hashlib.HASHXOF",
    .doc = "A digest in progress, whose output may have any length.",
    .base = &hash_spec,
    .release = hasher_release,
    .methods = extendable_methods,
};

static const TypeSpec hmac_spec = {
    .name = "_hashlib.HMAC",
    .doc = "A keyed digest in progress.",
    .size = sizeof(Hasher),
    .release = hasher_release,
    .slots = {.repr = hasher_repr},
    .methods = hmac_methods,
    .accessors = hasher_accessors,
};

/* ---- Constructors ---- */

static Value hashlib_new(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "name must be a string");
    return hash_new(vm, digest_by_name(vm, str_text(vm, arg[0].str), arg[2].flag),
                    hash_first_data(vm, arg[1].value, arg[3].value));
}

#define X(name, openssl_name)                                                 \
    static Value hashlib_##name(Vm *vm, Value self, const Arg *arg)           \
    {                                                                         \
        return hash_new(vm, DIGEST_##name + (arg[1].flag ? 0 : DIGEST_COUNT), \
                        hash_first_data(vm, arg[0].value, arg[2].value));     \
    }
NAMED_DIGESTS(X)
#undef X

/* Starts one of an HMAC's two digests with a block of the masked key (RFC 2104). */
static void start_keyed(Vm *vm, EVP_MD_CTX *context, const EVP_MD *method, Span key, uint8_t mask)
{
    const Crypto *crypto = crypto_of(vm);
    uint8_t block[MAX_BLOCK_SIZE];

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (uint8_t)(i < key.size ? key.data[i] : 0) ^ mask;
    check(vm, crypto->EVP_DigestInit_ex(context, method, NULL) &&
                  crypto->EVP_DigestUpdate(context, block, (size_t)crypto->EVP_MD_get_block_size(method)));
}

static Hasher *hmac_start(Vm *vm, size_t digest, Value key_object)
{
    const EVP_MD *method = crypto_of(vm)->digests->methods[digest];
    Span key = buffer_span(vm, key_object);

    if (!digest_size(vm, method))
        raise_error(vm, EXC_ValueError, "HMAC needs a digest of fixed size, not %s", digest_name(digest));
    if (key.size > (size_t)crypto_of(vm)->EVP_MD_get_block_size(method))
        key = buffer_span(vm, hasher_digest(vm, hash_new(vm, digest, key_object), NULL));
    Hasher *hasher = hasher_allocate(vm, &hmac_spec, digest);
    start_keyed(vm, hasher->inner, method, key, 0x36);
    start_keyed(vm, hasher->outer, method, key, 0x5c);
    return hasher;
}

static Value hashlib_hmac_new(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[2].value)
        raise_error(vm, EXC_TypeError, "Missing required parameter 'digestmod'.");
    Value hasher = to_value(hmac_start(vm, digest_by_value(vm, arg[2].value), arg[0].value));
    if (arg[1].value != NONE)
        hasher_update(vm, hasher, arg + 1);
    return hasher;
}

static Value hashlib_hmac_digest(Vm *vm, Value self, const Arg *arg)
{
    return hasher_digest(vm, hashlib_hmac_new(vm, self, arg), NULL);
}

/* ---- Key derivation, which is slow by design and so lets other threads run ---- */

/* One block of a PBKDF2 key: the exclusive or of a chain of HMACs. OpenSSL's own loop could not be interrupted. */
typedef struct Chain {
    const Crypto *crypto;
    const Hasher *hmac;
    const Hasher *scratch; /* owns a spare context */
    Span link, block;      /* the last HMAC, and the result so far */
    size_t rounds_left;
    bool succeeded;
} Chain;

static void extend_chain(void *data)
{
    enum { ROUNDS_PER_POLL = 20000 };
    Chain *chain = data;

    for (size_t round = 0; round < ROUNDS_PER_POLL && chain->rounds_left; round++, chain->rounds_left--) {
        chain->succeeded &= hasher_peek(chain->crypto, chain->hmac, chain->scratch->inner, chain->link, chain->link);
        for (size_t i = 0; i < chain->block.size; i++)
            chain->block.data[i] = (char)(chain->block.data[i] ^ chain->link.data[i]);
    }
}

static size_t positive_c_int(Vm *vm, ptrdiff_t number, const char *subject)
{
    if (number < 1)
        raise_error(vm, EXC_ValueError, "%s must be greater than 0.", subject);
    if (number > INT_MAX)
        raise_error(vm, EXC_OverflowError, "%s is too great.", subject);
    return (size_t)number;
}

static Bytes *pbkdf2(Vm *vm, const Hasher *hmac, Span salt, size_t rounds, size_t size)
{
    char link[EVP_MAX_MD_SIZE];
    Chain chain = {crypto_of(vm),
                   hmac,
                   hasher_allocate(vm, &hash_spec, hmac->digest),
                   {link, digest_size(vm, digest_of(vm, to_value(hmac)))}};
    Bytes *key = bytes_new(vm, NULL, size);
    Hasher *salted = (Hasher *)hasher_copy(vm, to_value(hmac), NULL);

    update_piece(vm, to_value(salted), salt);
    for (size_t done = 0; done < key->size; done += chain.link.size) {
        uint32_t number = __builtin_bswap32((uint32_t)(done / chain.link.size + 1));
        chain.succeeded =
            hasher_peek(chain.crypto, salted, chain.scratch->inner, (Span){(char *)&number, sizeof number}, chain.link);
        chain.block = (Span){key->data + done, MIN(chain.link.size, key->size - done)};
        memcpy(chain.block.data, link, chain.block.size);
        chain.rounds_left = rounds - 1;
        do {
            vm_blocking(vm, extend_chain, &chain);
            check(vm, chain.succeeded);
            vm_poll(vm);
        } while (chain.rounds_left);
    }
    return key;
}

static Value hashlib_pbkdf2(Vm *vm, Value self, const Arg *arg)
{
    const Hasher *hmac = hmac_start(vm, digest_by_name(vm, arg[0].text, true), arg[1].value);
    size_t rounds = positive_c_int(vm, arg[3].index, "iteration value");
    ptrdiff_t size =
        arg[4].value == NONE ? (ptrdiff_t)digest_size(vm, digest_of(vm, to_value(hmac))) : to_ptrdiff(vm, arg[4].value);

    return to_value(pbkdf2(vm, hmac, *arg[2].span, rounds, positive_c_int(vm, size, "key length")));
}

static uint64_t scrypt_parameter(Vm *vm, Value value, const char *name)
{
    uint64_t number;

    if (!is_int(value) || !int_to_uint64(value, &number))
        raise_error(vm, EXC_TypeError, "%s is required and must be an unsigned int", name);
    return number;
}

static Value hashlib_scrypt(Vm *vm, Value self, const Arg *arg)
{
    if (arg[1].value == NONE)
        raise_error(vm, EXC_TypeError, "salt is required");

    Span salt = buffer_span(vm, arg[1].value);
    uint64_t cost = scrypt_parameter(vm, arg[2].value, "n");
    if (cost < 2 || cost & (cost - 1))
        raise_error(vm, EXC_ValueError, "n must be a power of 2.");

    uint64_t factor = scrypt_parameter(vm, arg[3].value, "r"), count = scrypt_parameter(vm, arg[4].value, "p");
    if (arg[5].index < 0 || arg[5].index > INT_MAX)
        raise_error(vm, EXC_ValueError, "maxmem must be positive and smaller than %d", INT_MAX);
    if (arg[6].index <= 0 || arg[6].index > INT_MAX)
        raise_error(vm, EXC_ValueError, "dklen must be greater than 0 and smaller than %d", INT_MAX);

    double memory = 128 * (double)factor * ((double)cost + 2 + (double)count);
    if (!factor || !count || (factor == 1 && cost >> 16) || memory > (double)(arg[5].index ?: DEFAULT_SCRYPT_MEMORY))
        raise_error(vm, EXC_ValueError, "Invalid parameter combination for n, r, p, maxmem.");

    const Hasher *hmac = hmac_start(vm, DIGEST_sha256, to_value(bytes_new(vm, arg[0].span->data, arg[0].span->size)));
    Bytes *blocks = pbkdf2(vm, hmac, salt, 1, 128 * factor * count);
    scrypt_mix(vm, (Span){blocks->data, blocks->size}, 128 * factor, cost);
    return to_value(pbkdf2(vm, hmac, (Span){blocks->data, blocks->size}, 1, (size_t)arg[6].index));
}

/* ---- The module ---- */

static Value hashlib_fips_mode(Vm *vm, Value self, const Arg *arg)
{
    return small_int(crypto_of(vm)->EVP_default_properties_is_fips_enabled(NULL));
}

static const Method hashlib_functions[] = {
    {"new(name, data = ?, *, usedforsecurity: bool = True, string = ?)", hashlib_new,
     "Start the digest that has this name."},
    {"hmac_new(key, msg = b'', digestmod = ?)", hashlib_hmac_new, "Start an HMAC."},
    {"hmac_digest(key, msg, digest)", hashlib_hmac_digest, "The HMAC of a whole message."},
    {"pbkdf2_hmac(hash_name: text, password, salt: buffer, iterations: index, dklen = None)", hashlib_pbkdf2,
     "A key derived from a password by PBKDF2 (RFC 8018)."},
    {"scrypt(password: buffer, *, salt = None, n = None, r = None, p = None, maxmem: index = 0, dklen: index = 64)",
     hashlib_scrypt, "A key derived from a password by scrypt (RFC 7914)."},
    {"compare_digest(a, b, /)", operator_compare_digest,
     "Whether two secrets are equal, in a time that does not tell where they differ."},
    {"get_fips_mode()", hashlib_fips_mode, "1 if OpenSSL offers only what FIPS 140 approves, else 0."},
    {0},
};

static const Method digest_functions[] = {
#define X(name, openssl_name)                                                                    \
    {"openssl_" #name "(data = ?, *, usedforsecurity: bool = True, string = ?)", hashlib_##name, \
     "Start a " openssl_name " digest."},
    NAMED_DIGESTS(X)
#undef X
        {0},
};

static void digests_release(Vm *vm, Object *object)
{
    const Digests *digests = (Digests *)object;

    for (size_t i = 0; i < COUNT_OF(digests->methods); i++)
        digests->free_method(digests->methods[i]);
}

static const TypeSpec digests_spec = {
    .name = "digests",
    .size = sizeof(Digests),
    .flags = TYPE_INTERNAL,
    .release = digests_release,
};

static Value fetch_digests(Vm *vm, Crypto *crypto)
{
    if (!crypto->digests) {
        crypto->digests = NEW(vm, digests_spec);
        crypto->digests->free_method = crypto->EVP_MD_free;
    }

    List *available = list_new(vm, DIGEST_COUNT);
    EVP_MD **methods = crypto->digests->methods;

    for (size_t i = 0; i < COUNT_OF(crypto->digests->methods); i++) {
        if (!methods[i])
            methods[i] = crypto->EVP_MD_fetch(NULL, digest_names[i % DIGEST_COUNT].openssl_name,
                                              i < DIGEST_COUNT ? NULL : "-fips");
        if (methods[i])
            list_append(vm, available, to_value(static_name(vm, digest_name(i))));
    }
    crypto->ERR_clear_error();
    return CALL(vm, to_value(CORE_TYPE(vm, FROZENSET)), to_value(available));
}

static void hashlib_populate(Vm *vm, Module *module)
{
    static const char *const names[] = {CRYPTO_FUNCTIONS(LIBRARY_NAME) NULL};
    Crypto *crypto = crypto_of(vm);

    shared_library_bind(vm, "_hashlib", "libcrypto.so.3", names, crypto);
    module_add(vm, module, "openssl_md_meth_names", fetch_digests(vm, crypto));
    module_add_functions(vm, module, digest_functions);
    if (!crypto->constructors)
        crypto->constructors = dict_new(vm);
    for (size_t i = 0; digest_functions[i].function; i++) {
        Value function = dict_get_str(vm, module->dict, str_format(vm, "openssl_%s", digest_names[i].name));
        dict_set(vm, crypto->constructors, function, to_value(static_name(vm, digest_names[i].name)));
    }
    module_add(vm, module, "_constructors", mapping_proxy_new(vm, to_value(crypto->constructors)));
    module_add(vm, module, "UnsupportedDigestmodError", to_value(error_class(vm, &unsupported_error)));
}

const ModuleSpec hashlib_module = {
    .name = "_hashlib",
    .doc = "OpenSSL's digests, for hashlib and hmac.",
    .functions = hashlib_functions,
    .types = (const TypeSpec *const[]){&hash_spec, &extendable_hash_spec, &hmac_spec, NULL},
    .populate = hashlib_populate,
};
