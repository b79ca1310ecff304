/* What a context shows its peers, and what it trusts. */
#include "modules/ssl/ssl.h"
#include "object/buffer.h"
#include "object/codec.h"
#include "object/gate.h"

#include <errno.h>
#include <limits.h>

static SSL_CTX *native_of(Value self)
{
    return ((TlsContext *)self)->native;
}

static STACK_OF(X509_OBJECT) * stored_objects(Value self)
{
    return openssl.X509_STORE_get0_objects(openssl.SSL_CTX_get_cert_store(native_of(self)));
}

/* ---- Its size ---- */

static size_t stored_object_weight(const X509_OBJECT *object)
{
    enum { BYTES_PER_ENCODED_BYTE = 8 }; /* each short entry of a revocation list becomes several allocations */
    const X509_CRL *revocations = openssl.X509_OBJECT_get0_X509_CRL(object);

    if (revocations)
        return BYTES_PER_ENCODED_BYTE * (size_t)MAX(openssl.i2d_X509_CRL(revocations, NULL), 0);
    return certificate_weight(openssl.X509_OBJECT_get0_X509(object));
}

void context_note_size(Vm *vm, TlsContext *context)
{
    const STACK_OF(X509_OBJECT) *objects = stored_objects(to_value(context));
    size_t sessions = (size_t)openssl.SSL_CTX_ctrl(context->native, SSL_CTRL_SESS_NUMBER, 0, NULL);

    if (context->store_count != STACK_COUNT(objects)) {
        context->store_count = STACK_COUNT(objects);
        context->store_size = 0;
        for (int i = 0; i < context->store_count; i++)
            context->store_size += stored_object_weight(STACK_ITEM(objects, i));
    }
    heap_note_outside_memory(vm, &context->noted_size,
                             CONTEXT_WEIGHT + context->store_size + sessions * SESSION_WEIGHT);
}

/* ---- Its own certificate and key ---- */

typedef struct Password {
    Vm *vm;
    Value source; /* the password, or a function that gives it */
    Span room;
    Value error;
} Password;

static bool is_password(Value value)
{
    return is_str(value) || is_bytes(value) || is_bytearray(value);
}

static void fetch_password(Vm *vm, void *data)
{
    Password *password = data;
    Value value = is_password(password->source) ? password->source : call(vm, password->source, NO_ARGS);

    if (!is_password(value))
        raise_error(vm, EXC_TypeError, "password callback must return a string");

    Span text = buffer_span(vm, is_str(value) ? to_value(str_encode(vm, as_str(value), NULL, NULL)) : value);
    if (text.size > password->room.size)
        raise_error(vm, EXC_ValueError, "password cannot be longer than %zu bytes", password->room.size);
    memcpy(password->room.data, text.data, text.size);
    password->room.size = text.size;
}

static int supply_password(char *buffer, int size, int is_writing, void *data)
{
    Password *password = data;

    password->room = (Span){buffer, (size_t)size};
    if (!password->error)
        password->error = protect(password->vm, fetch_password, password);
    errno = 0;
    return password->error ? -1 : (int)password->room.size;
}

Value context_load_cert_chain(Vm *vm, Value self, const Arg *arg)
{
    SSL_CTX *native = native_of(self);
    const char *chain = tls_path(vm, arg[0].value, "certfile");
    const char *key = arg[1].value == NONE ? chain : tls_path(vm, arg[1].value, "keyfile");
    Password password = {vm, arg[2].value};

    if (password.source != NONE && !is_password(password.source) && !is_callable(vm, password.source))
        raise_error(vm, EXC_TypeError, "password should be a string or callable");
    openssl.SSL_CTX_set_default_passwd_cb(native, password.source == NONE ? NULL : supply_password);
    openssl.SSL_CTX_set_default_passwd_cb_userdata(native, password.source == NONE ? NULL : &password);
    errno = 0;

    bool loaded = openssl.SSL_CTX_use_certificate_chain_file(native, chain) == 1 &&
                  openssl.SSL_CTX_use_PrivateKey_file(native, key, SSL_FILETYPE_PEM) == 1;
    openssl.SSL_CTX_set_default_passwd_cb(native, NULL);
    openssl.SSL_CTX_set_default_passwd_cb_userdata(native, NULL);
    if (password.error) {
        openssl.ERR_clear_error();
        rethrow(vm, password.error);
    }
    if (!loaded)
        raise_file_error(vm);
    if (openssl.SSL_CTX_check_private_key(native) != 1)
        raise_tls_error(vm, NULL);
    return NONE;
}

Value context_load_dh_params(Vm *vm, Value self, const Arg *arg)
{
    BIO *file = openssl.BIO_new_file(tls_path(vm, arg[0].value, "path"), "rb");

    if (!file)
        raise_file_error(vm);

    EVP_PKEY *parameters = openssl.PEM_read_bio_Parameters(file, NULL);
    openssl.BIO_free(file);
    if (!parameters || !openssl.SSL_CTX_set0_tmp_dh_pkey(native_of(self), parameters)) {
        openssl.EVP_PKEY_free(parameters);
        raise_tls_error(vm, NULL);
    }
    return NONE;
}

/* ---- Trusted certificates ---- */

static void trust_all_in(Vm *vm, X509_STORE *store, Span data, bool is_pem)
{
    if (!data.size || data.size > INT_MAX)
        raise_error(vm, data.size ? EXC_OverflowError : EXC_ValueError,
                    data.size ? "Certificate data is too long." : "Empty certificate data");

    BIO *source = openssl.BIO_new_mem_buf(data.data, (int)data.size);
    size_t count = 0;
    bool succeeded = source;
    while (succeeded && (is_pem || !openssl.BIO_ctrl(source, BIO_CTRL_EOF, 0, NULL))) {
        X509 *certificate =
            is_pem ? openssl.PEM_read_bio_X509(source, NULL, NULL, NULL) : openssl.d2i_X509_bio(source, NULL);

        succeeded = certificate && openssl.X509_STORE_add_cert(store, certificate);
        count += succeeded;
        openssl.X509_free(certificate);
    }
    openssl.BIO_free(source);
    if (!count)
        raise_tls_error(vm, is_pem ? "no start line: cadata does not contain a certificate"
                                   : "not enough data: cadata does not contain a certificate");

    /* Text may follow the last certificate. */
    unsigned long error = openssl.ERR_peek_last_error();
    if (!succeeded && !(ERR_GET_LIB(error) == ERR_LIB_PEM && ERR_GET_REASON(error) == PEM_R_NO_START_LINE))
        raise_tls_error(vm, NULL);
    openssl.ERR_clear_error();
}

Value context_load_verify_locations(Vm *vm, Value self, const Arg *arg)
{
    const char *file = arg[0].value == NONE ? NULL : tls_path(vm, arg[0].value, "cafile");
    const char *folder = arg[1].value == NONE ? NULL : tls_path(vm, arg[1].value, "capath");
    X509_STORE *store = openssl.SSL_CTX_get_cert_store(native_of(self));
    Value data = arg[2].value;

    if (file || folder)
        require_grant(vm, GRANT_ALL, "letting OpenSSL read cafile or capath");
    if (is_str(data) && str_is_ascii(as_str(data)))
        trust_all_in(vm, store, (Span){(char *)as_str(data)->data, as_str(data)->size}, true);
    else if (has_buffer(vm, data))
        trust_all_in(vm, store, buffer_span(vm, data), false);
    else if (data != NONE)
        raise_error(vm, EXC_TypeError, "cadata should be an ASCII string or a bytes-like object");
    else if (!file && !folder)
        raise_error(vm, EXC_TypeError, "cafile, capath and cadata cannot be all omitted");
    errno = 0;
    if ((file || folder) && openssl.SSL_CTX_load_verify_locations(native_of(self), file, folder) != 1)
        raise_file_error(vm);
    context_note_size(vm, (TlsContext *)self);
    return NONE;
}

Value context_set_default_verify_paths(Vm *vm, Value self, const Arg *arg)
{
    if (!openssl.SSL_CTX_set_default_verify_paths(native_of(self)))
        raise_tls_error(vm, NULL);
    context_note_size(vm, (TlsContext *)self);
    return NONE;
}

Value context_cert_store_stats(Vm *vm, Value self, const Arg *arg)
{
    int certificates = 0, authorities = 0, revocation_lists = 0;
    Dict *counts = dict_new(vm);

    for (int i = 0; i < STACK_COUNT(stored_objects(self)); i++) {
        const X509_OBJECT *object = STACK_ITEM(stored_objects(self), i);
        X509 *certificate = openssl.X509_OBJECT_get0_X509(object);

        certificates += certificate != NULL;
        authorities += certificate && openssl.X509_check_ca(certificate);
        revocation_lists += openssl.X509_OBJECT_get_type(object) == X509_LU_CRL;
    }
    dict_set_str(vm, counts, NAME("x509"), small_int(certificates));
    dict_set_str(vm, counts, NAME("crl"), small_int(revocation_lists));
    dict_set_str(vm, counts, NAME("x509_ca"), small_int(authorities));
    return to_value(counts);
}

Value context_get_ca_certs(Vm *vm, Value self, const Arg *arg)
{
    List *found = list_new(vm, 0);

    for (int i = 0; i < STACK_COUNT(stored_objects(self)); i++) {
        X509 *certificate = openssl.X509_OBJECT_get0_X509(STACK_ITEM(stored_objects(self), i));

        if (certificate && openssl.X509_check_ca(certificate))
            list_append(vm, found,
                        arg[0].flag ? certificate_encode(vm, certificate, ENCODING_DER)
                                    : certificate_describe(vm, certificate));
    }
    return to_value(found);
}
