/* _SSLContext: the settings that connections share. */
#include "modules/ssl/ssl.h"
#include "object/descriptor.h"

static const uint64_t version_options =
    SSL_OP_NO_SSLv3 | SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3;

static TlsContext *as_context(Value self)
{
    return (TlsContext *)self;
}

static SSL_CTX *native_of(Value self)
{
    return as_context(self)->native;
}

static long control(Value self, int command, long number)
{
    return openssl.SSL_CTX_ctrl(native_of(self), command, number, NULL);
}

static X509_VERIFY_PARAM *verification_of(Value self)
{
    return openssl.SSL_CTX_get0_param(native_of(self));
}

/* For a setter: none of these attributes can be deleted. */
static Value given(Vm *vm, Value value)
{
    if (!value)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");
    return value;
}

/* ---- Verification ---- */

static Value get_verify_mode(Vm *vm, Value self)
{
    int mode = openssl.SSL_CTX_get_verify_mode(native_of(self));

    return small_int(mode & SSL_VERIFY_FAIL_IF_NO_PEER_CERT ? CERT_REQUIRED
                     : mode & SSL_VERIFY_PEER               ? CERT_OPTIONAL
                                                            : CERT_NONE);
}

static void set_verify_mode(Vm *vm, Value self, Value value)
{
    static const int modes[] = {SSL_VERIFY_NONE, SSL_VERIFY_PEER, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT};
    int mode = to_c_int(vm, given(vm, value));

    if (mode < CERT_NONE || mode > CERT_REQUIRED)
        raise_error(vm, EXC_ValueError, "invalid value for verify_mode");
    if (mode == CERT_NONE && as_context(self)->checks_hostname)
        raise_error(vm, EXC_ValueError, "Cannot set verify_mode to CERT_NONE when check_hostname is enabled.");
    openssl.SSL_CTX_set_verify(native_of(self), modes[mode], NULL);
}

static Value get_check_hostname(Vm *vm, Value self)
{
    return bool_value(as_context(self)->checks_hostname);
}

static void set_check_hostname(Vm *vm, Value self, Value value)
{
    bool checks = value_truth(vm, given(vm, value));

    if (checks && get_verify_mode(vm, self) == small_int(CERT_NONE))
        set_verify_mode(vm, self, small_int(CERT_REQUIRED));
    as_context(self)->checks_hostname = checks;
}

static Value get_verify_flags(Vm *vm, Value self)
{
    return int_from_uint64(vm, openssl.X509_VERIFY_PARAM_get_flags(verification_of(self)));
}

static void set_verify_flags(Vm *vm, Value self, Value value)
{
    unsigned long flags = (unsigned long)to_int64(vm, given(vm, value));

    openssl.X509_VERIFY_PARAM_clear_flags(verification_of(self), ~flags);
    openssl.X509_VERIFY_PARAM_set_flags(verification_of(self), flags);
}

static Value get_host_flags(Vm *vm, Value self)
{
    return small_int(openssl.X509_VERIFY_PARAM_get_hostflags(verification_of(self)));
}

static void set_host_flags(Vm *vm, Value self, Value value)
{
    openssl.X509_VERIFY_PARAM_set_hostflags(verification_of(self), (unsigned)to_c_int(vm, given(vm, value)));
}

static Value get_post_handshake_auth(Vm *vm, Value self)
{
    return bool_value(as_context(self)->post_handshake_auth);
}

static void set_post_handshake_auth(Vm *vm, Value self, Value value)
{
    as_context(self)->post_handshake_auth = value_truth(vm, given(vm, value));
}

/* ---- Versions and options ---- */

static bool has_fixed_version(int protocol)
{
    return protocol >= PROTOCOL_TLSv1 && protocol <= PROTOCOL_TLSv1_2;
}

static Value get_minimum_version(Vm *vm, Value self)
{
    long version = has_fixed_version(as_context(self)->protocol) ? 0 : control(self, SSL_CTRL_GET_MIN_PROTO_VERSION, 0);

    return small_int(version ? version : PROTO_MINIMUM_SUPPORTED);
}

static Value get_maximum_version(Vm *vm, Value self)
{
    long version = has_fixed_version(as_context(self)->protocol) ? 0 : control(self, SSL_CTRL_GET_MAX_PROTO_VERSION, 0);

    return small_int(version ? version : PROTO_MAXIMUM_SUPPORTED);
}

static void limit_version(Vm *vm, Value self, Value value, bool is_minimum)
{
    static const char *const old_names[] = {"SSLv3", "TLSv1", "TLSv1_1"};
    int version = to_c_int(vm, given(vm, value));

    if (has_fixed_version(as_context(self)->protocol))
        raise_error(vm, EXC_ValueError,
                    "The context's protocol doesn't support modification of highest and lowest version.");
    if (version == PROTO_MINIMUM_SUPPORTED)
        version = is_minimum ? 0 : TLS1_VERSION;
    else if (version == PROTO_MAXIMUM_SUPPORTED)
        version = is_minimum ? TLS1_3_VERSION : 0;
    else if (version < SSL3_VERSION || version > TLS1_3_VERSION)
        raise_error(vm, EXC_ValueError, "Unsupported TLS/SSL version 0x%x", version);
    else if (version < TLS1_2_VERSION)
        warn(vm, EXC_DeprecationWarning, 2, "ssl.TLSVersion.%s is deprecated", old_names[version - SSL3_VERSION]);
    if (!control(self, is_minimum ? SSL_CTRL_SET_MIN_PROTO_VERSION : SSL_CTRL_SET_MAX_PROTO_VERSION, version))
        raise_error(vm, EXC_ValueError, "Unsupported protocol version 0x%x", version);
}

static void set_minimum_version(Vm *vm, Value self, Value value)
{
    limit_version(vm, self, value, true);
}

static void set_maximum_version(Vm *vm, Value self, Value value)
{
    limit_version(vm, self, value, false);
}

static Value get_options(Vm *vm, Value self)
{
    return int_from_uint64(vm, openssl.SSL_CTX_get_options(native_of(self)));
}

static void set_options(Vm *vm, Value self, Value value)
{
    uint64_t options;

    if (!int_to_uint64(to_index(vm, given(vm, value)), &options))
        raise_error(vm, EXC_OverflowError, "options must fit 64 unsigned bits");
    if (options & ~openssl.SSL_CTX_get_options(native_of(self)) & version_options)
        warn(vm, EXC_DeprecationWarning, 2, "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated");
    openssl.SSL_CTX_clear_options(native_of(self), ~options);
    openssl.SSL_CTX_set_options(native_of(self), options);
}

static Value get_ticket_count(Vm *vm, Value self)
{
    return int_from_uint64(vm, openssl.SSL_CTX_get_num_tickets(native_of(self)));
}

static void set_ticket_count(Vm *vm, Value self, Value value)
{
    ptrdiff_t count = to_ptrdiff(vm, given(vm, value));

    if (count < 0)
        raise_error(vm, EXC_ValueError, "value must be non-negative");
    if (as_context(self)->protocol != PROTOCOL_TLS_SERVER)
        raise_error(vm, EXC_ValueError, "SSLContext is not a server context.");
    openssl.SSL_CTX_set_num_tickets(native_of(self), (size_t)count);
}

static Value get_security_level(Vm *vm, Value self)
{
    return small_int(openssl.SSL_CTX_get_security_level(native_of(self)));
}

/* ---- Ciphers and sessions ---- */

static Value context_set_ciphers(Vm *vm, Value self, const Arg *arg)
{
    if (!openssl.SSL_CTX_set_cipher_list(native_of(self), arg[0].text)) {
        openssl.ERR_clear_error();
        raise_tls_error(vm, "No cipher can be selected.");
    }
    return NONE;
}

static Value algorithm_name(Vm *vm, int number)
{
    return optional_text(vm, number == NID_undef ? NULL : openssl.OBJ_nid2ln(number));
}

static Value describe_cipher(Vm *vm, const SSL_CIPHER *cipher)
{
    Dict *facts = dict_new(vm);
    char line[256] = "";
    int algorithm_bits, strength = openssl.SSL_CIPHER_get_bits(cipher, &algorithm_bits);

    openssl.SSL_CIPHER_description(cipher, line, sizeof line);
    line[strcspn(line, "\n")] = '\0';
    dict_set_str(vm, facts, NAME("id"), small_int(openssl.SSL_CIPHER_get_id(cipher)));
    dict_set_str(vm, facts, NAME("name"), os_text(vm, openssl.SSL_CIPHER_get_name(cipher)));
    dict_set_str(vm, facts, NAME("protocol"), os_text(vm, openssl.SSL_CIPHER_get_version(cipher)));
    dict_set_str(vm, facts, NAME("description"), os_text(vm, line));
    dict_set_str(vm, facts, NAME("strength_bits"), small_int(strength));
    dict_set_str(vm, facts, NAME("alg_bits"), small_int(algorithm_bits));
    dict_set_str(vm, facts, NAME("aead"), bool_value(openssl.SSL_CIPHER_is_aead(cipher)));
    dict_set_str(vm, facts, NAME("symmetric"), algorithm_name(vm, openssl.SSL_CIPHER_get_cipher_nid(cipher)));
    dict_set_str(vm, facts, NAME("digest"), algorithm_name(vm, openssl.SSL_CIPHER_get_digest_nid(cipher)));
    dict_set_str(vm, facts, NAME("kea"), algorithm_name(vm, openssl.SSL_CIPHER_get_kx_nid(cipher)));
    dict_set_str(vm, facts, NAME("auth"), algorithm_name(vm, openssl.SSL_CIPHER_get_auth_nid(cipher)));
    return to_value(facts);
}

static Value context_get_ciphers(Vm *vm, Value self, const Arg *arg)
{
    const void *ciphers = openssl.SSL_CTX_get_ciphers(native_of(self));
    List *list = list_new(vm, 0);

    for (int i = 0; i < STACK_COUNT(ciphers); i++)
        list_append(vm, list, describe_cipher(vm, STACK_ITEM(ciphers, i)));
    return to_value(list);
}

static Value context_set_ecdh_curve(Vm *vm, Value self, const Arg *arg)
{
    int curve = openssl.OBJ_sn2nid(path_bytes(vm, path_from_value(vm, arg[0].value)));

    if (curve == NID_undef)
        raise_error(vm, EXC_ValueError, "unknown elliptic curve name %R", arg[0].value);
    if (!openssl.SSL_CTX_ctrl(native_of(self), SSL_CTRL_SET_GROUPS, 1, &curve))
        raise_tls_error(vm, NULL);
    return NONE;
}

static Value context_session_stats(Vm *vm, Value self, const Arg *arg)
{
    static const IntConstant counters[] = {
        {"number", SSL_CTRL_SESS_NUMBER},
        {"connect", SSL_CTRL_SESS_CONNECT},
        {"connect_good", SSL_CTRL_SESS_CONNECT_GOOD},
        {"connect_renegotiate", SSL_CTRL_SESS_CONNECT_RENEGOTIATE},
        {"accept", SSL_CTRL_SESS_ACCEPT},
        {"accept_good", SSL_CTRL_SESS_ACCEPT_GOOD},
        {"accept_renegotiate", SSL_CTRL_SESS_ACCEPT_RENEGOTIATE},
        {"hits", SSL_CTRL_SESS_HIT},
        {"misses", SSL_CTRL_SESS_MISSES},
        {"timeouts", SSL_CTRL_SESS_TIMEOUTS},
        {"cache_full", SSL_CTRL_SESS_CACHE_FULL},
    };
    Dict *counts = dict_new(vm);

    for (size_t i = 0; i < COUNT_OF(counters); i++)
        dict_set_str(vm, counts, static_name(vm, counters[i].name),
                     small_int(control(self, (int)counters[i].value, 0)));
    return to_value(counts);
}

/* ---- The type ---- */

static const SSL_METHOD *method_for(Vm *vm, int protocol)
{
    static const char *const old_names[] = {"TLS", "TLSv1", "TLSv1_1", "TLSv1_2"};

    if (protocol == PROTOCOL_TLS_CLIENT || protocol == PROTOCOL_TLS_SERVER)
        return protocol == PROTOCOL_TLS_CLIENT ? openssl.TLS_client_method() : openssl.TLS_server_method();
    if (protocol != PROTOCOL_TLS && !has_fixed_version(protocol))
        raise_error(vm, EXC_ValueError, "invalid or unsupported protocol version %d", protocol);
    warn(vm, EXC_DeprecationWarning, 2, "ssl.PROTOCOL_%s is deprecated", old_names[protocol - PROTOCOL_TLS]);
    return openssl.TLS_method();
}

static Value context_create(Vm *vm, Value class, const Arg *arg)
{
    static const unsigned char session_label[] = "Python";
    TlsContext *context = object_new(vm, as_type(class));
    Value self = to_value(context);
    int protocol = context->protocol = (int)arg[0].index;
    long fixed_version = has_fixed_version(protocol) ? TLS1_VERSION + protocol - PROTOCOL_TLSv1 : 0;

    if (!(context->native = openssl.SSL_CTX_new(method_for(vm, protocol))))
        raise_tls_error(vm, NULL);
    openssl.SSL_CTX_set_options(context->native, (SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS) | SSL_OP_NO_SSLv3 |
                                                     SSL_OP_NO_COMPRESSION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    context_set_ciphers(vm, self, &(Arg){.text = DEFAULT_CIPHERS});
    control(self, SSL_CTRL_SET_MIN_PROTO_VERSION, fixed_version ? fixed_version : TLS1_2_VERSION);
    if (fixed_version)
        control(self, SSL_CTRL_SET_MAX_PROTO_VERSION, fixed_version);
    control(self, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (protocol != PROTOCOL_TLS_CLIENT) /* A client with one can't use a pre-shared key in TLS 1.3. */
        openssl.SSL_CTX_set_session_id_context(context->native, session_label, sizeof session_label);
    openssl.X509_VERIFY_PARAM_set_flags(verification_of(self), X509_V_FLAG_TRUSTED_FIRST);
    openssl.X509_VERIFY_PARAM_set_hostflags(verification_of(self), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    context_note_size(vm, context);
    set_check_hostname(vm, self, bool_value(protocol == PROTOCOL_TLS_CLIENT));
    return self;
}

static void context_release(Vm *vm, Object *object)
{
    openssl.SSL_CTX_free(((TlsContext *)object)->native);
    heap_note_outside_memory(vm, &((TlsContext *)object)->noted_size, 0);
}

static Value get_sni_callback(Vm *vm, Value self)
{
    return to_value_or_none(as_context(self)->sni_callback);
}

static Value get_message_callback(Vm *vm, Value self)
{
    return to_value_or_none(as_context(self)->message_callback);
}

static Value get_keylog_name(Vm *vm, Value self)
{
    return to_value_or_none(as_context(self)->keylog_name);
}

static const Method context_methods[] = {
    {"_wrap_socket(sock, server_side: bool, server_hostname = None, *, owner = None, session = None)",
     context_wrap_socket, "Make a connection over a socket."},
    {"_wrap_bio(incoming, outgoing, server_side: bool, server_hostname = None, *, owner = None, session = None)",
     context_wrap_bio, "Make a connection over two MemoryBIOs."},
    {"load_cert_chain(certfile, keyfile = None, password = None)", context_load_cert_chain,
     "Load the certificate and the private key to show to peers."},
    {"load_verify_locations(cafile = None, capath = None, cadata = None)", context_load_verify_locations,
     "Trust the certificates in a file, a folder, PEM text or DER bytes."},
    {"set_default_verify_paths()", context_set_default_verify_paths, "Trust the system's certificates."},
    {"cert_store_stats()", context_cert_store_stats, "Count the certificates and revocation lists that are loaded."},
    {"get_ca_certs(binary_form: bool = False)", context_get_ca_certs,
     "Return the authorities' certificates that are loaded."},
    {"load_dh_params(path, /)", context_load_dh_params, "Load Diffie-Hellman parameters from a PEM file."},
    {"set_ecdh_curve(name, /)", context_set_ecdh_curve, "Choose the curve for key exchange."},
    {"set_ciphers(cipherlist: text, /)", context_set_ciphers, "Choose the ciphers, in OpenSSL's notation."},
    {"get_ciphers()", context_get_ciphers, "Describe the ciphers that are enabled, best first."},
    {"session_stats()", context_session_stats, "Count the sessions made and resumed."},
    {"_set_alpn_protocols(protos: buffer, /)", context_set_alpn_protocols,
     "Offer these protocols, in the wire format."},
    {"set_psk_client_callback(callback)", context_set_psk_client_callback, "Have callback(hint) give (identity, key)."},
    {"set_psk_server_callback(callback, identity_hint: text | None = None)", context_set_psk_server_callback,
     "Have callback(identity) give the key."},
    {0},
};

static const Accessor context_accessors[] = {
    {"check_hostname", get_check_hostname, set_check_hostname},
    {"verify_mode", get_verify_mode, set_verify_mode},
    {"verify_flags", get_verify_flags, set_verify_flags},
    {"_host_flags", get_host_flags, set_host_flags},
    {"post_handshake_auth", get_post_handshake_auth, set_post_handshake_auth},
    {"minimum_version", get_minimum_version, set_minimum_version},
    {"maximum_version", get_maximum_version, set_maximum_version},
    {"options", get_options, set_options},
    {"num_tickets", get_ticket_count, set_ticket_count},
    {"security_level", get_security_level},
    {"sni_callback", get_sni_callback, context_set_sni_callback},
    {"_msg_callback", get_message_callback, context_set_message_callback},
    {"keylog_filename", get_keylog_name, context_set_keylog_name},
    {0},
};

const TypeSpec tls_context_spec = {
    .name = "_ssl._SSLContext",
    .size = sizeof(TlsContext),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(TlsContext, alpn_protocols, keylog_file),
    .release = context_release,
    .create = {"_SSLContext(protocol: int, /)", context_create, "Settings for TLS connections."},
    .methods = context_methods,
    .accessors = context_accessors,
    .members = (const Member[]){{"protocol", offsetof(TlsContext, protocol), MEMBER_INT}, {0}},
};
