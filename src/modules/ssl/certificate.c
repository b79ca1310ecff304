/* X.509 certificates, as getpeercert() describes them. Every string keeps its whole length: a NUL hides nothing. */
#include "modules/ssl/ssl.h"
#include "object/codec.h"

#include <arpa/inet.h>

static Value printed_text(Vm *vm, MemoryBio *bio)
{
    const Bytes *text = memory_bio_take(vm, bio, SIZE_MAX);

    return to_value(str_decode_utf8(vm, text->data, text->size, "strict", NULL));
}

static Value raw_text(Vm *vm, const ASN1_STRING *text)
{
    return to_value(str_decode_utf8(vm, (const char *)text->data, (size_t)text->length, "strict", NULL));
}

static Value finished(Vm *vm, const List *items)
{
    return to_value(tuple_from_array(vm, items->items, items->len));
}

Value object_identifier_text(Vm *vm, const ASN1_OBJECT *identifier, bool as_numbers)
{
    int size = openssl.OBJ_obj2txt(NULL, 0, identifier, as_numbers);

    if (size <= 0)
        return NONE;

    char *text = heap_payload(vm, (size_t)size + 1);
    openssl.OBJ_obj2txt(text, size + 1, identifier, as_numbers);
    return os_text(vm, text);
}

/* ---- Distinguished names ---- */

static void free_memory(void *memory)
{
    openssl.CRYPTO_free(memory, "", 0);
}

static Value describe_attribute(Vm *vm, const X509_NAME_ENTRY *entry)
{
    Owned owned;
    unsigned char *utf8;
    int size = openssl.ASN1_STRING_to_UTF8(&utf8, openssl.X509_NAME_ENTRY_get_data(entry));

    if (size < 0)
        raise_tls_error(vm, NULL);

    Str *value = str_decode_utf8(vm, own(vm, &owned, utf8, free_memory), (size_t)size, "strict", NULL);
    cleanup_run(vm, &owned.cleanup);
    return TUPLE(vm, object_identifier_text(vm, openssl.X509_NAME_ENTRY_get_object(entry), false), to_value(value));
}

/* A tuple of groups, each a tuple of (attribute, value). */
static Value describe_name(Vm *vm, const X509_NAME *name)
{
    List *groups = list_new(vm, 0);
    int count = openssl.X509_NAME_entry_count(name);

    for (int i = 0; i < count;) {
        List *group = list_new(vm, 1);
        int set = openssl.X509_NAME_ENTRY_set(openssl.X509_NAME_get_entry(name, i));

        for (; i < count && openssl.X509_NAME_ENTRY_set(openssl.X509_NAME_get_entry(name, i)) == set; i++)
            list_append(vm, group, describe_attribute(vm, openssl.X509_NAME_get_entry(name, i)));
        list_append(vm, groups, finished(vm, group));
    }
    return finished(vm, groups);
}

/* ---- Extensions ---- */

static Value address_text(Vm *vm, const ASN1_OCTET_STRING *address)
{
    const unsigned char *byte = address->data;
    char text[INET6_ADDRSTRLEN], *end = text;

    if (address->length == 4)
        return to_value(str_format(vm, "%d.%d.%d.%d", byte[0], byte[1], byte[2], byte[3]));
    if (address->length != 16)
        return to_value(NAME("<invalid>"));
    for (int i = 0; i < 16; i += 2)
        end += sprintf(end, i ? ":%X" : "%X", byte[i] << 8 | byte[i + 1]);
    return os_text(vm, text);
}

static Value describe_general_name(Vm *vm, GENERAL_NAME *name)
{
    switch (name->type) {
    case GEN_DNS:
        return TUPLE(vm, to_value(NAME("DNS")), raw_text(vm, name->d.dNSName));
    case GEN_EMAIL:
        return TUPLE(vm, to_value(NAME("email")), raw_text(vm, name->d.rfc822Name));
    case GEN_URI:
        return TUPLE(vm, to_value(NAME("URI")), raw_text(vm, name->d.uniformResourceIdentifier));
    case GEN_IPADD:
        return TUPLE(vm, to_value(NAME("IP Address")), address_text(vm, name->d.iPAddress));
    case GEN_DIRNAME:
        return TUPLE(vm, to_value(NAME("DirName")), describe_name(vm, name->d.directoryName));
    case GEN_RID:
        return TUPLE(vm, to_value(NAME("Registered ID")), object_identifier_text(vm, name->d.registeredID, false));
    default: {
        MemoryBio *bio = memory_bio_new(vm);

        openssl.GENERAL_NAME_print(bio->native, name);
        return finished(vm, as_list(call_method(vm, printed_text(vm, bio), NAME("split"),
                                                ARGS(to_value(NAME(":")), small_int(1)))));
    }
    }
}

static void add_unless_empty(Vm *vm, Dict *description, Str *key, const List *items)
{
    if (items->len)
        dict_set_str(vm, description, key, finished(vm, items));
}

static void add_alternative_names(Vm *vm, Dict *description, const X509 *certificate)
{
    Owned owned;
    List *found = list_new(vm, 0);
    void *names = OWN(vm, &owned, openssl.X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL),
                      openssl.GENERAL_NAMES_free);

    for (int i = 0; i < STACK_COUNT(names); i++)
        list_append(vm, found, describe_general_name(vm, STACK_ITEM(names, i)));
    cleanup_run(vm, &owned.cleanup);
    add_unless_empty(vm, description, NAME("subjectAltName"), found);
}

static void add_if_uri(Vm *vm, List *found, const GENERAL_NAME *name)
{
    if (name->type == GEN_URI)
        list_append(vm, found, raw_text(vm, name->d.uniformResourceIdentifier));
}

static void add_authority_access(Vm *vm, Dict *description, const X509 *certificate, Str *key, int method)
{
    Owned owned;
    List *found = list_new(vm, 0);
    void *entries = OWN(vm, &owned, openssl.X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL),
                        openssl.AUTHORITY_INFO_ACCESS_free);

    for (int i = 0; i < STACK_COUNT(entries); i++) {
        const ACCESS_DESCRIPTION *entry = STACK_ITEM(entries, i);
        if (openssl.OBJ_obj2nid(entry->method) == method)
            add_if_uri(vm, found, entry->location);
    }
    cleanup_run(vm, &owned.cleanup);
    add_unless_empty(vm, description, key, found);
}

static void add_revocation_lists(Vm *vm, Dict *description, const X509 *certificate)
{
    Owned owned;
    List *found = list_new(vm, 0);
    void *points = OWN(vm, &owned, openssl.X509_get_ext_d2i(certificate, NID_crl_distribution_points, NULL, NULL),
                       openssl.CRL_DIST_POINTS_free);

    for (int i = 0; i < STACK_COUNT(points); i++) {
        const DIST_POINT_NAME *point = ((DIST_POINT *)STACK_ITEM(points, i))->distpoint;
        bool has_full_name = point && point->type == 0;

        for (int j = 0; has_full_name && j < STACK_COUNT(point->name.fullname); j++)
            add_if_uri(vm, found, STACK_ITEM(point->name.fullname, j));
    }
    cleanup_run(vm, &owned.cleanup);
    add_unless_empty(vm, description, NAME("crlDistributionPoints"), found);
}

/* ---- Whole certificates ---- */

Value certificate_describe(Vm *vm, X509 *certificate)
{
    Dict *description = dict_new(vm);
    MemoryBio *bio = memory_bio_new(vm);

    dict_set_str(vm, description, NAME("subject"), describe_name(vm, openssl.X509_get_subject_name(certificate)));
    dict_set_str(vm, description, NAME("issuer"), describe_name(vm, openssl.X509_get_issuer_name(certificate)));
    dict_set_str(vm, description, NAME("version"), small_int(openssl.X509_get_version(certificate) + 1));
    openssl.i2a_ASN1_INTEGER(bio->native, openssl.X509_get_serialNumber(certificate));
    dict_set_str(vm, description, NAME("serialNumber"), printed_text(vm, bio));
    openssl.ASN1_TIME_print(bio->native, openssl.X509_get0_notBefore(certificate));
    dict_set_str(vm, description, NAME("notBefore"), printed_text(vm, bio));
    openssl.ASN1_TIME_print(bio->native, openssl.X509_get0_notAfter(certificate));
    dict_set_str(vm, description, NAME("notAfter"), printed_text(vm, bio));
    add_alternative_names(vm, description, certificate);
    add_authority_access(vm, description, certificate, NAME("OCSP"), NID_ad_OCSP);
    add_authority_access(vm, description, certificate, NAME("caIssuers"), NID_ad_ca_issuers);
    add_revocation_lists(vm, description, certificate);
    return to_value(description);
}

Value certificate_encode(Vm *vm, X509 *certificate, int encoding)
{
    MemoryBio *bio = memory_bio_new(vm);

    if (encoding != ENCODING_PEM && encoding != ENCODING_DER)
        raise_error(vm, EXC_ValueError, "Unsupported format");
    if (!(encoding == ENCODING_PEM ? openssl.PEM_write_bio_X509 : openssl.i2d_X509_bio)(bio->native, certificate))
        raise_tls_error(vm, NULL);
    return encoding == ENCODING_PEM ? printed_text(vm, bio) : to_value(memory_bio_take(vm, bio, SIZE_MAX));
}

typedef struct Certificate {
    Object object;
    X509 *native;
    size_t noted_size;
} Certificate;

static X509 *native_of(Value self)
{
    return ((Certificate *)self)->native;
}

size_t certificate_weight(const X509 *certificate)
{
    enum { PARSED_PARTS = 3500 };

    return certificate ? PARSED_PARTS + 2 * (size_t)MAX(openssl.i2d_X509(certificate, NULL), 0) : 0;
}

Value certificate_new(Vm *vm, X509 *native)
{
    Certificate *certificate = NEW(vm, certificate_spec);

    openssl.X509_up_ref(certificate->native = native);
    heap_note_outside_memory(vm, &certificate->noted_size, certificate_weight(native));
    return to_value(certificate);
}

static void certificate_release(Vm *vm, Object *object)
{
    openssl.X509_free(native_of(to_value(object)));
    heap_note_outside_memory(vm, &((Certificate *)object)->noted_size, 0);
}

static Value certificate_public_bytes(Vm *vm, Value self, const Arg *arg)
{
    return certificate_encode(vm, native_of(self), (int)arg[0].index);
}

static Value certificate_get_info(Vm *vm, Value self, const Arg *arg)
{
    return certificate_describe(vm, native_of(self));
}

static Value certificate_repr(Vm *vm, Value self)
{
    MemoryBio *bio = memory_bio_new(vm);

    openssl.X509_NAME_print_ex(bio->native, openssl.X509_get_subject_name(native_of(self)), 0, XN_FLAG_RFC2253);
    return to_value(str_format(vm, "<%T %R>", self, printed_text(vm, bio)));
}

static Hash certificate_hash(Vm *vm, Value self)
{
    return (uint32_t)openssl.X509_subject_name_hash(native_of(self));
}

static Value certificate_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &certificate_spec))
        return NOT_IMPLEMENTED;
    return bool_value(order_satisfies(openssl.X509_cmp(native_of(self), native_of(other)), op));
}

static const Method certificate_methods[] = {
    {"public_bytes(format: int = 1)", certificate_public_bytes, "Return the certificate as PEM text or DER bytes."},
    {"get_info()", certificate_get_info, "Describe the certificate as getpeercert does."},
    {0},
};

const TypeSpec certificate_spec = {
    .name = "_ssl.Certificate",
    .doc = "An X.509 certificate.",
    .size = sizeof(Certificate),
    .release = certificate_release,
    .slots = {.repr = certificate_repr, .hash = certificate_hash, .compare = certificate_compare},
    .methods = certificate_methods,
};
