/* _ssl: loading OpenSSL, its errors, its constants, and the functions that need no connection. */
#include "modules/io/io.h"
#include "modules/ssl/ssl.h"
#include "object/buffer.h"
#include "object/descriptor.h"

#include <errno.h>
#include <limits.h>

struct OpenSsl openssl;

static void load_openssl(Vm *vm)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct OpenSsl table;

    shared_library_bind(vm, "_ssl", "libssl.so.3", (const char *const[]){OPENSSL_FUNCTIONS(LIBRARY_NAME) NULL}, &table);
    os_mutex_lock(&mutex);
    if (!openssl.SSL_new)
        openssl = table;
    os_mutex_unlock(&mutex);
}

static void release_owned(Vm *vm, Cleanup *cleanup)
{
    ((Owned *)cleanup)->release(((Owned *)cleanup)->pointer);
}

void *own(Vm *vm, Owned *owned, void *pointer, void (*release)(void *pointer))
{
    *owned = (Owned){.pointer = pointer, .release = release};
    cleanup_push(vm, &owned->cleanup, release_owned);
    return pointer;
}

const char *tls_path(Vm *vm, Value path, const char *parameter)
{
    if (!is_str(path) && !is_bytes(path) && !type_lookup(vm, type_of(vm, path), NAME("__fspath__")))
        raise_error(vm, EXC_TypeError, "%s should be a valid filesystem path", parameter);

    const char *text = path_bytes(vm, path_from_value(vm, path));
    io_settle_path(vm, text, path);
    return text;
}

/* ---- Errors ---- */

typedef struct TlsErrors {
    Type *by_code[SSL_ERROR_EOF + 1]; /* NULL for plain SSLError */
    Type *verification;
} TlsErrors;

VM_STATE(TlsErrors, tls_errors)

/* The name of each part of OpenSSL, and of its reasons as " number=NAME ". OpenSSL itself has only messages for them,
 * whose wording changes between releases. */
static const struct ErrorSource {
    int number;
    const char *name, *reasons;
} error_sources[] = {
#include "modules/ssl/reasons.inc"
};

/* NULL if there is no error, or its source is unknown. */
static const struct ErrorSource *source_of(unsigned long error)
{
    for (size_t i = 0; i < COUNT_OF(error_sources); i++) {
        if (error_sources[i].number == ERR_GET_LIB(error))
            return &error_sources[i];
    }
    return NULL;
}

static Value library_name(Vm *vm, unsigned long error)
{
    return optional_text(vm, source_of(error) ? source_of(error)->name : NULL);
}

static Value reason_name(Vm *vm, unsigned long error)
{
    if (!source_of(error))
        return NONE;

    const Str *key = str_format(vm, " %d=", ERR_GET_REASON(error));
    const char *reasons = source_of(error)->reasons, *entry = memmem(reasons, strlen(reasons), key->data, key->size);
    return entry ? to_value(str_from_ascii(vm, entry + key->size, strcspn(entry + key->size, " "))) : NONE;
}

static Value error_of_class(Vm *vm, Type *class, int code, const char *message, Str *detail)
{
    unsigned long error = openssl.ERR_peek_last_error();
    const char *own_message = error ? openssl.ERR_reason_error_string(error) : NULL;

    openssl.ERR_clear_error();

    Value library = library_name(vm, error), reason = reason_name(vm, error);
    Str *text = str_format(vm, "%s%U", message ? message : own_message ? own_message : "unknown error", detail);
    if (library != NONE)
        text = reason != NONE ? str_format(vm, "[%S: %S] %U", library, reason, text)
                              : str_format(vm, "[%S] %U", library, text);

    Value exception = CALL(vm, to_value(class), small_int(code), to_value(text));
    set_attr(vm, exception, NAME("reason"), reason);
    set_attr(vm, exception, NAME("library"), library);
    return exception;
}

Value tls_error(Vm *vm, int code, const char *message)
{
    Type *const *classes = tls_errors(vm)->by_code;
    bool is_special = code >= 0 && code <= SSL_ERROR_EOF && classes[code];

    return error_of_class(vm, classes[is_special ? code : SSL_ERROR_SSL], code, message, vm->roots.empty_str);
}

void raise_tls_error(Vm *vm, const char *message)
{
    raise_value(vm, error_of_class(vm, tls_errors(vm)->by_code[SSL_ERROR_SSL],
                                   ERR_GET_REASON(openssl.ERR_peek_last_error()), message, vm->roots.empty_str));
}

void raise_file_error(Vm *vm)
{
    int number = errno;

    if (!number)
        raise_tls_error(vm, NULL);
    openssl.ERR_clear_error();
    raise_os_error(vm, number, EMPTY, EMPTY);
}

Value verification_error(Vm *vm, long result, Str *explanation)
{
    Value error =
        error_of_class(vm, tls_errors(vm)->verification, SSL_ERROR_SSL, NULL, str_format(vm, ": %U", explanation));

    set_attr(vm, error, NAME("verify_code"), small_int(result));
    set_attr(vm, error, NAME("verify_message"), to_value(explanation));
    return error;
}

static Value error_text(Vm *vm, Value self, const Arg *arg)
{
    Value text = get_attr(vm, self, NAME("strerror"));

    return is_str(text) ? text : to_value(value_str(vm, get_attr(vm, self, NAME("args"))));
}

static Type *add_error(Vm *vm, Module *module, const char *name, Value bases, Dict *namespace)
{
    Type *class = type_new_class(vm, name, as_tuple(bases), namespace);

    module_add(vm, module, strchr(name, '.') + 1, to_value(class));
    return class;
}

static void add_errors(Vm *vm, Module *module)
{
    static const Method str_method = {"message()", error_text, "The message, without the error's number."};
    static const char *const names[] = {
        [SSL_ERROR_WANT_READ] = "ssl.SSLWantReadError",
        [SSL_ERROR_WANT_WRITE] = "ssl.SSLWantWriteError",
        [SSL_ERROR_SYSCALL] = "ssl.SSLSyscallError",
        [SSL_ERROR_ZERO_RETURN] = "ssl.SSLZeroReturnError",
        [SSL_ERROR_EOF] = "ssl.SSLEOFError",
    };
    TlsErrors *errors = tls_errors(vm);
    Type *os_error = exception_type(vm, EXC_OSError);
    Dict *namespace = dict_new(vm);

    dict_set_str(vm, namespace, NAME("__str__"), method_descriptor_new(vm, os_error, &str_method));

    Type *base = errors->by_code[SSL_ERROR_SSL] =
        add_error(vm, module, "ssl.SSLError", TUPLE(vm, to_value(os_error)), namespace);
    for (size_t code = 0; code < COUNT_OF(names); code++) {
        if (names[code])
            errors->by_code[code] = add_error(vm, module, names[code], TUPLE(vm, to_value(base)), NULL);
    }
    errors->verification = add_error(vm, module, "ssl.SSLCertVerificationError",
                                     TUPLE(vm, to_value(base), to_value(exception_type(vm, EXC_ValueError))), NULL);
}

/* ---- Functions ---- */

static Value describe_object(Vm *vm, int number)
{
    return TUPLE(vm, small_int(number), optional_text(vm, openssl.OBJ_nid2sn(number)),
                 optional_text(vm, openssl.OBJ_nid2ln(number)),
                 object_identifier_text(vm, openssl.OBJ_nid2obj(number), true));
}

static Value ssl_txt2obj(Vm *vm, Value module, const Arg *arg)
{
    ASN1_OBJECT *identifier = openssl.OBJ_txt2obj(arg[0].text, !arg[1].flag);
    int number = openssl.OBJ_obj2nid(identifier);

    openssl.ASN1_OBJECT_free(identifier);
    openssl.ERR_clear_error();
    if (number == NID_undef)
        raise_error(vm, EXC_ValueError, "unknown object '%s'", arg[0].text);
    return describe_object(vm, number);
}

static Value ssl_nid2obj(Vm *vm, Value module, const Arg *arg)
{
    int number = (int)arg[0].index;

    if (number < 0)
        raise_error(vm, EXC_ValueError, "NID must be positive.");
    if (number == NID_undef || !openssl.OBJ_nid2obj(number)) {
        openssl.ERR_clear_error();
        raise_error(vm, EXC_ValueError, "unknown NID %d", number);
    }
    return describe_object(vm, number);
}

static Value ssl_rand_add(Vm *vm, Value module, const Arg *arg)
{
    Value data = arg[0].value;
    Span span = is_str(data) ? (Span){(char *)as_str(data)->data, as_str(data)->size} : buffer_span(vm, data);

    openssl.RAND_add(span.data, (int)MIN(span.size, INT_MAX), arg[1].real);
    return NONE;
}

static Value ssl_rand_bytes(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "num must be positive");

    Bytes *bytes = bytes_new(vm, NULL, (size_t)arg[0].index);
    if (openssl.RAND_bytes((unsigned char *)bytes->data, (int)bytes->size) != 1)
        raise_tls_error(vm, NULL);
    return to_value(bytes);
}

static Value ssl_rand_status(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(openssl.RAND_status());
}

static Value ssl_default_verify_paths(Vm *vm, Value module, const Arg *arg)
{
    return TUPLE(
        vm, os_text(vm, openssl.X509_get_default_cert_file_env()), os_text(vm, openssl.X509_get_default_cert_file()),
        os_text(vm, openssl.X509_get_default_cert_dir_env()), os_text(vm, openssl.X509_get_default_cert_dir()));
}

static Value ssl_decode_certificate_file(Vm *vm, Value module, const Arg *arg)
{
    Owned owned;
    BIO *file = openssl.BIO_new_file(tls_path(vm, arg[0].value, "path"), "rb");
    X509 *certificate = file ? openssl.PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;

    openssl.BIO_free(file);
    if (!certificate)
        raise_tls_error(vm, file ? "Error decoding PEM-encoded file" : "Can't open file");

    Value description = certificate_describe(vm, OWN(vm, &owned, certificate, openssl.X509_free));
    cleanup_run(vm, &owned.cleanup);
    return description;
}

static const Method functions[] = {
    {"txt2obj(txt: text, name: bool = False)", ssl_txt2obj,
     "Return (NID, short name, long name, OID) for an OID or a name."},
    {"nid2obj(nid: int, /)", ssl_nid2obj, "Return (NID, short name, long name, OID) for a NID."},
    {"RAND_add(string, entropy: float, /)", ssl_rand_add, "Mix data into OpenSSL's random generator."},
    {"RAND_bytes(n: int, /)", ssl_rand_bytes, "Return random bytes that are fit for cryptography."},
    {"RAND_status()", ssl_rand_status, "Whether OpenSSL's random generator is seeded."},
    {"get_default_verify_paths()", ssl_default_verify_paths,
     "Return the variable and the default for the file of trusted certificates, and for their folder."},
    {"_test_decode_cert(path, /)", ssl_decode_certificate_file, "Describe the first certificate in a PEM file."},
    {0},
};

/* ---- Constants ---- */

// clang-format off
#define C(name) {#name, name}
#define OPTION(name) {"OP_" #name, SSL_OP_##name}
#define ALERT(name) {"ALERT_DESCRIPTION_" #name, SSL_AD_##name}
#define HOST(name) {"HOSTFLAG_" #name, X509_CHECK_FLAG_##name}
static const IntConstant constants[] = {
    C(PROTOCOL_TLS), C(PROTOCOL_TLS_CLIENT), C(PROTOCOL_TLS_SERVER), C(PROTOCOL_TLSv1), C(PROTOCOL_TLSv1_1),
    C(PROTOCOL_TLSv1_2), {"PROTOCOL_SSLv23", PROTOCOL_TLS}, C(PROTO_MINIMUM_SUPPORTED), C(PROTO_MAXIMUM_SUPPORTED),
    {"PROTO_SSLv3", SSL3_VERSION}, {"PROTO_TLSv1", TLS1_VERSION}, {"PROTO_TLSv1_1", TLS1_1_VERSION},
    {"PROTO_TLSv1_2", TLS1_2_VERSION}, {"PROTO_TLSv1_3", TLS1_3_VERSION},
    C(CERT_NONE), C(CERT_OPTIONAL), C(CERT_REQUIRED), C(ENCODING_PEM), C(ENCODING_DER),
    C(SSL_ERROR_SSL), C(SSL_ERROR_WANT_READ), C(SSL_ERROR_WANT_WRITE), C(SSL_ERROR_WANT_X509_LOOKUP), C(SSL_ERROR_SYSCALL),
    C(SSL_ERROR_ZERO_RETURN), C(SSL_ERROR_WANT_CONNECT), C(SSL_ERROR_EOF), C(SSL_ERROR_INVALID_ERROR_CODE),
    {"VERIFY_DEFAULT", 0}, {"VERIFY_CRL_CHECK_LEAF", X509_V_FLAG_CRL_CHECK},
    {"VERIFY_CRL_CHECK_CHAIN", X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL},
    {"VERIFY_X509_STRICT", X509_V_FLAG_X509_STRICT}, {"VERIFY_ALLOW_PROXY_CERTS", X509_V_FLAG_ALLOW_PROXY_CERTS},
    {"VERIFY_X509_TRUSTED_FIRST", X509_V_FLAG_TRUSTED_FIRST}, {"VERIFY_X509_PARTIAL_CHAIN", X509_V_FLAG_PARTIAL_CHAIN},
    {"OP_ALL", SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS}, OPTION(NO_SSLv2), OPTION(NO_SSLv3), OPTION(NO_TLSv1),
    OPTION(NO_TLSv1_1), OPTION(NO_TLSv1_2), OPTION(NO_TLSv1_3), OPTION(CIPHER_SERVER_PREFERENCE), OPTION(SINGLE_DH_USE),
    OPTION(SINGLE_ECDH_USE), OPTION(NO_TICKET), OPTION(LEGACY_SERVER_CONNECT), OPTION(NO_COMPRESSION),
    OPTION(ENABLE_MIDDLEBOX_COMPAT), OPTION(NO_RENEGOTIATION), OPTION(IGNORE_UNEXPECTED_EOF), OPTION(ENABLE_KTLS),
    HOST(ALWAYS_CHECK_SUBJECT), HOST(NEVER_CHECK_SUBJECT), HOST(NO_WILDCARDS), HOST(NO_PARTIAL_WILDCARDS),
    HOST(MULTI_LABEL_WILDCARDS), HOST(SINGLE_LABEL_SUBDOMAINS),
    ALERT(CLOSE_NOTIFY), ALERT(UNEXPECTED_MESSAGE), ALERT(BAD_RECORD_MAC), ALERT(RECORD_OVERFLOW),
    ALERT(DECOMPRESSION_FAILURE), ALERT(HANDSHAKE_FAILURE), ALERT(BAD_CERTIFICATE), ALERT(UNSUPPORTED_CERTIFICATE),
    ALERT(CERTIFICATE_REVOKED), ALERT(CERTIFICATE_EXPIRED), ALERT(CERTIFICATE_UNKNOWN), ALERT(ILLEGAL_PARAMETER),
    ALERT(UNKNOWN_CA), ALERT(ACCESS_DENIED), ALERT(DECODE_ERROR), ALERT(DECRYPT_ERROR), ALERT(PROTOCOL_VERSION),
    ALERT(INSUFFICIENT_SECURITY), ALERT(INTERNAL_ERROR), ALERT(USER_CANCELLED), ALERT(NO_RENEGOTIATION),
    ALERT(UNSUPPORTED_EXTENSION), ALERT(CERTIFICATE_UNOBTAINABLE), ALERT(UNRECOGNIZED_NAME),
    ALERT(BAD_CERTIFICATE_STATUS_RESPONSE), ALERT(BAD_CERTIFICATE_HASH_VALUE), ALERT(UNKNOWN_PSK_IDENTITY),
    {0},
};

static const struct {
    const char *name;
    bool is_present;
} features[] = {
    {"HAS_SNI", true}, {"HAS_ECDH", true}, {"HAS_ALPN", true}, {"HAS_PSK", true}, {"HAS_TLS_UNIQUE", true},
    {"HAS_TLSv1", true}, {"HAS_TLSv1_1", true}, {"HAS_TLSv1_2", true}, {"HAS_TLSv1_3", true},
    {"HAS_NPN", false}, {"HAS_SSLv2", false}, {"HAS_SSLv3", false},
};
// clang-format on

static Value version_parts(Vm *vm, int64_t number)
{
    return TUPLE(vm, small_int(number >> 28), small_int(number >> 20 & 0xff), small_int(number >> 12 & 0xff),
                 small_int(number >> 4 & 0xff), small_int(number & 0xf));
}

static void ssl_populate(Vm *vm, Module *module)
{
    load_openssl(vm);
    add_errors(vm, module);
    module_add_constants(vm, module, constants);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        module_add(vm, module, features[i].name, bool_value(features[i].is_present));
    module_add_int(vm, module, "OPENSSL_VERSION_NUMBER", (int64_t)openssl.OpenSSL_version_num());
    module_add(vm, module, "OPENSSL_VERSION_INFO", version_parts(vm, (int64_t)openssl.OpenSSL_version_num()));
    module_add(vm, module, "OPENSSL_VERSION", os_text(vm, openssl.OpenSSL_version(OPENSSL_VERSION)));
    module_add(vm, module, "_OPENSSL_API_VERSION", version_parts(vm, OPENSSL_VERSION_NUMBER));
    module_add(vm, module, "_DEFAULT_CIPHERS", to_value(NAME(DEFAULT_CIPHERS)));
}

const ModuleSpec ssl_module = {
    .name = "_ssl",
    .doc = "TLS, by OpenSSL. Import ssl instead.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&tls_context_spec, &connection_spec, &memory_bio_spec, &session_spec,
                                       &certificate_spec, NULL},
    .populate = ssl_populate,
};
