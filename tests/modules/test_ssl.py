"""TLS between two objects in memory."""

import ssl

from certificate import self_signed
from support import raises, temporary_directory


def contexts():
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with temporary_directory() as folder:
        path = self_signed(folder)
        server.load_cert_chain(path)
        client.load_verify_locations(path)
    return server, client


def connect(server_context, client_context, hostname="localhost"):
    upward, downward = ssl.MemoryBIO(), ssl.MemoryBIO()
    server = server_context.wrap_bio(upward, downward, server_side=True)
    client = client_context.wrap_bio(downward, upward, server_hostname=hostname)
    for side in (client, server) * 3:
        try:
            side.do_handshake()
        except ssl.SSLWantReadError:
            pass
    return server, client


def test_both_sides_agree_and_exchange_data():
    server_context, client_context = contexts()
    server_context.set_alpn_protocols(["h2", "http/1.1"])
    client_context.set_alpn_protocols(["http/1.1"])
    server, client = connect(server_context, client_context)
    client.write(b"ping")
    assert server.read() == b"ping"
    assert (client.version(), client.selected_alpn_protocol()) == ("TLSv1.3", "http/1.1")
    assert client.getpeercert()["subjectAltName"] == (("DNS", "localhost"),)
    with raises(ssl.SSLWantReadError):
        server.read()


def test_a_write_takes_more_than_one_record():
    server, client = connect(*contexts())
    assert client.write(bytes(100_000)) == 100_000


def test_the_end_is_an_error_only_for_the_side_that_closed_first():
    server, client = connect(*contexts())
    with raises(ssl.SSLWantReadError):
        server.unwrap()
    assert client.read() == b""
    client.unwrap()
    with raises(ssl.SSLZeroReturnError):
        server.read()


def test_a_certificate_for_another_host_is_refused():
    with raises(ssl.SSLCertVerificationError, "Hostname mismatch, certificate is not valid for 'other.test'"):
        connect(*contexts(), "other.test")


def test_a_certificate_that_nobody_vouches_for_is_refused():
    with raises(ssl.SSLCertVerificationError, "self-signed certificate"):
        connect(contexts()[0], ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def test_the_server_is_told_the_name_that_was_asked_for():
    server_context, client_context = contexts()
    names = []
    server_context.sni_callback = lambda connection, name, context: names.append(name)
    connect(server_context, client_context)
    assert names == ["localhost"]


def test_a_file_that_holds_no_certificate_is_refused():
    with raises(ssl.SSLError, "PEM lib"):
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(__file__)
    with raises(FileNotFoundError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations("/no/such/file")


def test_an_error_gives_the_name_of_its_reason_and_not_its_message():
    server_context, client_context = contexts()
    client_context.maximum_version = ssl.TLSVersion.TLSv1_2
    client_context.set_ciphers("ECDHE-RSA-AES128-GCM-SHA256")
    upward, downward = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(downward, upward, server_hostname="localhost")
    server = server_context.wrap_bio(upward, downward, server_side=True)
    reasons = []
    for side in client, server, client:
        with raises(ssl.SSLError) as caught:
            side.do_handshake()
        reasons.append((caught.value.library, caught.value.reason))
    assert reasons == [(None, None), ("SSL", "NO_SHARED_CIPHER"), ("SSL", "SSLV3_ALERT_HANDSHAKE_FAILURE")]
