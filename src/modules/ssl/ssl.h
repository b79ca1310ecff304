/* What the files of _ssl share: TLS by OpenSSL 3.
 *
 * OpenSSL never waits, and runs with the VM's lock held. So its objects need no locks of their own, a callback can run
 * Python at once, and every wait is the socket module's. A callback runs Python under protect(), since nothing may
 * unwind through OpenSSL. */
#pragma once

#include "heap/inspect.h"
#include "modules/shared_library.h"
#include "modules/system.h"
#include "object/bytes.h"
#include "object/object.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

// clang-format off
#define OPENSSL_FUNCTIONS(X) \
    X(OpenSSL_version) X(OpenSSL_version_num) X(CRYPTO_free) X(OPENSSL_sk_num) X(OPENSSL_sk_value) \
    X(ERR_peek_last_error) X(ERR_clear_error) X(ERR_reason_error_string) X(RAND_add) X(RAND_bytes) X(RAND_status) \
    X(OBJ_txt2obj) X(OBJ_nid2obj) X(OBJ_obj2nid) X(OBJ_obj2txt) X(OBJ_nid2sn) X(OBJ_nid2ln) X(OBJ_sn2nid) \
    X(ASN1_OBJECT_free) X(ASN1_STRING_to_UTF8) X(ASN1_TIME_print) X(i2a_ASN1_INTEGER) \
    X(BIO_new) X(BIO_new_file) X(BIO_new_mem_buf) X(BIO_s_mem) X(BIO_free) X(BIO_up_ref) X(BIO_read) X(BIO_write) \
    X(BIO_ctrl) X(BIO_set_flags) X(BIO_clear_flags) X(BIO_set_data) X(BIO_get_data) X(BIO_set_init) \
    X(BIO_meth_new) X(BIO_meth_free) X(BIO_meth_set_read) X(BIO_meth_set_write) X(BIO_meth_set_ctrl) \
    X(PEM_read_bio_X509) X(PEM_write_bio_X509) X(PEM_read_bio_Parameters) X(d2i_X509_bio) X(i2d_X509_bio) \
    X(EVP_PKEY_free) X(X509_free) X(X509_up_ref) X(X509_cmp) X(X509_check_ca) X(X509_subject_name_hash) \
    X(X509_get_version) X(X509_get_serialNumber) X(X509_get_subject_name) X(X509_get_issuer_name) \
    X(X509_get0_notBefore) X(X509_get0_notAfter) X(X509_get_ext_d2i) X(X509_verify_cert_error_string) \
    X(X509_NAME_entry_count) X(X509_NAME_get_entry) X(X509_NAME_print_ex) X(X509_NAME_ENTRY_set) \
    X(X509_NAME_ENTRY_get_object) X(X509_NAME_ENTRY_get_data) X(GENERAL_NAME_print) X(GENERAL_NAMES_free) \
    X(AUTHORITY_INFO_ACCESS_free) X(CRL_DIST_POINTS_free) \
    X(X509_STORE_add_cert) X(X509_STORE_get0_objects) X(X509_OBJECT_get_type) X(X509_OBJECT_get0_X509) \
    X(X509_OBJECT_get0_X509_CRL) X(i2d_X509) X(i2d_X509_CRL) \
    X(X509_get_default_cert_file_env) X(X509_get_default_cert_file) X(X509_get_default_cert_dir_env) \
    X(X509_get_default_cert_dir) X(X509_VERIFY_PARAM_get_flags) X(X509_VERIFY_PARAM_set_flags) \
    X(X509_VERIFY_PARAM_clear_flags) X(X509_VERIFY_PARAM_get_hostflags) X(X509_VERIFY_PARAM_set_hostflags) \
    X(X509_VERIFY_PARAM_set1_host) X(X509_VERIFY_PARAM_set1_ip_asc) \
    X(TLS_method) X(TLS_client_method) X(TLS_server_method) X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) \
    X(SSL_CTX_callback_ctrl) X(SSL_CTX_get_options) X(SSL_CTX_set_options) X(SSL_CTX_clear_options) \
    X(SSL_CTX_get_verify_mode) X(SSL_CTX_set_verify) X(SSL_CTX_get0_param) X(SSL_CTX_get_cert_store) \
    X(SSL_CTX_set_cipher_list) X(SSL_CTX_get_ciphers) X(SSL_CTX_set_session_id_context) \
    X(SSL_CTX_get_num_tickets) X(SSL_CTX_set_num_tickets) X(SSL_CTX_get_security_level) \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_check_private_key) \
    X(SSL_CTX_set_default_passwd_cb) X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_CTX_set0_tmp_dh_pkey) \
    X(SSL_CTX_load_verify_locations) X(SSL_CTX_set_default_verify_paths) \
    X(SSL_CTX_set_alpn_protos) X(SSL_CTX_set_alpn_select_cb) X(SSL_select_next_proto) \
    X(SSL_CTX_set_keylog_callback) X(SSL_CTX_set_psk_client_callback) X(SSL_CTX_set_psk_server_callback) \
    X(SSL_CTX_use_psk_identity_hint) X(SSL_set_msg_callback) \
    X(SSL_new) X(SSL_free) X(SSL_ctrl) X(SSL_set_bio) X(SSL_set_ex_data) X(SSL_get_ex_data) X(SSL_set_SSL_CTX) \
    X(SSL_set_connect_state) X(SSL_set_accept_state) X(SSL_is_init_finished) X(SSL_get_error) \
    X(SSL_do_handshake) X(SSL_read_ex) X(SSL_write_ex) X(SSL_pending) X(SSL_shutdown) X(SSL_get0_param) \
    X(SSL_get_shutdown) \
    X(SSL_get_verify_mode) X(SSL_set_verify) X(SSL_get_verify_result) X(SSL_set_post_handshake_auth) \
    X(SSL_verify_client_post_handshake) X(SSL_get0_peer_certificate) X(SSL_get_peer_cert_chain) \
    X(SSL_get0_verified_chain) X(SSL_get_version) X(SSL_get_servername) X(SSL_get0_alpn_selected) \
    X(SSL_get_finished) X(SSL_get_peer_finished) X(SSL_get_current_compression) X(SSL_COMP_get_name) \
    X(SSL_get_current_cipher) X(SSL_get_ciphers) X(SSL_get_client_ciphers) \
    X(SSL_CIPHER_get_name) X(SSL_CIPHER_get_version) X(SSL_CIPHER_get_bits) X(SSL_CIPHER_get_id) \
    X(SSL_CIPHER_description) X(SSL_CIPHER_is_aead) X(SSL_CIPHER_get_cipher_nid) X(SSL_CIPHER_get_digest_nid) \
    X(SSL_CIPHER_get_kx_nid) X(SSL_CIPHER_get_auth_nid) \
    X(SSL_get_session) X(SSL_set_session) X(SSL_session_reused) X(SSL_SESSION_dup) X(SSL_SESSION_free) \
    X(SSL_SESSION_get_id) X(SSL_SESSION_get_time) X(SSL_SESSION_get_timeout) X(SSL_SESSION_has_ticket) \
    X(SSL_SESSION_get_ticket_lifetime_hint)
// clang-format on

/* Filled once for the process, and then constant: OpenSSL gives some callbacks nothing that leads to a VM. */
extern struct OpenSsl {
    OPENSSL_FUNCTIONS(LIBRARY_POINTER)
} openssl;

#define STACK_COUNT(stack) openssl.OPENSSL_sk_num((const OPENSSL_STACK *)(stack))
#define STACK_ITEM(stack, index) openssl.OPENSSL_sk_value((const OPENSSL_STACK *)(stack), index)

#define DEFAULT_CIPHERS "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"

/* The numbers are the ssl module's. */
enum {
    PROTOCOL_TLS = 2,
    PROTOCOL_TLSv1,
    PROTOCOL_TLSv1_1,
    PROTOCOL_TLSv1_2,
    PROTOCOL_TLS_CLIENT = 16,
    PROTOCOL_TLS_SERVER
};
enum { PROTO_MINIMUM_SUPPORTED = -2, PROTO_MAXIMUM_SUPPORTED };
enum { CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED };
enum { ENCODING_PEM = 1, ENCODING_DER };
enum { SSL_ERROR_EOF = 8, SSL_ERROR_INVALID_ERROR_CODE = 10 };

/* About how many bytes OpenSSL 3.0 holds for each, by malloc's own count. It has no way to ask. */
enum { CONTEXT_WEIGHT = 16 << 10, CONNECTION_WEIGHT = 32 << 10, SESSION_WEIGHT = 1 << 10 };

typedef struct TlsContext {
    Object object;
    REF(Bytes) alpn_protocols; /* in the wire format, or NULL */
    Field sni_callback, message_callback, psk_client_callback, psk_server_callback;
    Field keylog_name, keylog_file;
    SSL_CTX *native;
    size_t noted_size, store_size;
    int store_count; /* how many certificates and revocation lists store_size was worked out for */
    int protocol;
    bool checks_hostname, post_handshake_auth;
} TlsContext;

typedef struct Connection {
    Object object;
    REF(TlsContext) context;
    Field socket;                   /* EMPTY for one over memory */
    REF(struct MemoryBio) incoming; /* NULL for one over a socket, as is the next */
    REF(struct MemoryBio) outgoing;
    Field owner, server_hostname;
    Field pending_error; /* from a callback, to be raised once OpenSSL returns */
    Vm *vm;
    SSL *native; /* its application data is this struct */
    BIO_METHOD *transport;
    size_t noted_size;
    int socket_error;
    bool is_server, reached_end, is_busy;
} Connection;

typedef struct MemoryBio {
    Object object;
    BIO *native;
    size_t noted_size;
    bool has_ended;
} MemoryBio;

extern const TypeSpec tls_context_spec, connection_spec, memory_bio_spec, session_spec, certificate_spec;

/* ---- module.c ---- */

/* The subclass of SSLError for an SSL_ERROR_ code, with what is on OpenSSL's error queue, which it clears. The message
 * may be NULL for OpenSSL's own. */
Value tls_error(Vm *vm, int code, const char *message);
NORETURN void raise_tls_error(Vm *vm, const char *message);

/* After a failure to load a file: OSError if the system refused it, else SSLError. */
NORETURN void raise_file_error(Vm *vm);

/* The error for a certificate that was refused, with `explanation` as its verify_message. */
Value verification_error(Vm *vm, long result, Str *explanation);

/* Frees an object of OpenSSL's at cleanup_run, or on the way out of a raise. */
typedef struct Owned {
    Cleanup cleanup;
    void *pointer;
    void (*release)(void *pointer);
} Owned;

void *own(Vm *vm, Owned *owned, void *pointer, void (*release)(void *pointer));
#define OWN(vm, owned, pointer, release) own(vm, owned, pointer, (void (*)(void *))(void (*)(void))(release))

/* A path for OpenSSL to open. TypeError, naming the parameter, for anything else. */
const char *tls_path(Vm *vm, Value path, const char *parameter);

/* ---- memory_bio.c ---- */

MemoryBio *memory_bio_new(Vm *vm);
Bytes *memory_bio_take(Vm *vm, MemoryBio *bio, size_t limit);

/* Tells the collector how large the queue has grown. Called after each write. */
void memory_bio_note_size(Vm *vm, MemoryBio *bio);

/* ---- certificate.c ---- */

Value certificate_new(Vm *vm, X509 *certificate);
size_t certificate_weight(const X509 *certificate); /* about how many bytes OpenSSL holds for it; 0 for NULL */
Value certificate_describe(Vm *vm, X509 *certificate);
Value certificate_encode(Vm *vm, X509 *certificate, int encoding);
Value object_identifier_text(Vm *vm, const ASN1_OBJECT *identifier, bool as_numbers);

/* ---- credentials.c: methods of a context ---- */

/* Tells the collector how much the context holds now. A handshake may add certificates and sessions too. */
void context_note_size(Vm *vm, TlsContext *context);

NativeFunction context_load_cert_chain, context_load_verify_locations, context_load_dh_params;
NativeFunction context_set_default_verify_paths, context_cert_store_stats, context_get_ca_certs;

/* ---- callbacks.c: methods and setters of a context ---- */

NativeFunction context_set_alpn_protocols, context_set_psk_client_callback, context_set_psk_server_callback;
void context_set_sni_callback(Vm *vm, Value self, Value callback);
void context_set_message_callback(Vm *vm, Value self, Value callback);
void context_set_keylog_name(Vm *vm, Value self, Value name);
void connection_watch_messages(Connection *connection);

/* ---- connection.c, transport.c and session.c ---- */

NativeFunction context_wrap_socket, context_wrap_bio;
NativeFunction connection_do_handshake, connection_read, connection_write, connection_shutdown;
void connection_attach_socket(Vm *vm, Connection *connection, Value socket);
Value connection_get_session(Vm *vm, Value self);
void connection_set_session(Vm *vm, Value self, Value session);
