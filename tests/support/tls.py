"""TLS servers with faults that browsers forgive."""

import ctypes
import ctypes.util
import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests.support.web import new_host

PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER


def certificate_of(authority):
    return x509.load_pem_x509_certificate(authority.cert_pem.bytes())


def naming_its_issuer(certificate, issuer, url):
    """The certificate again, saying at which URL its issuer's own can be fetched."""
    builder = x509.CertificateBuilder(
        certificate.issuer,
        certificate.subject,
        certificate.public_key(),
        certificate.serial_number,
        datetime.now(UTC) - timedelta(days=1),
        datetime.now(UTC) + timedelta(days=1),
        list(certificate.extensions),
    )
    where = x509.AccessDescription(
        x509.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(url)
    )
    key = serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None)
    builder = builder.add_extension(x509.AuthorityInformationAccess([where]), critical=False)
    return builder.sign(key, hashes.SHA256())


def lone_certificate(issuer, name, url):
    """For `web.site(tls=...)`: a server's certificate, with no intermediate beside it."""
    whole = issuer.issue_cert(name)
    leaf = x509.load_pem_x509_certificate(whole.cert_chain_pems[0].bytes())
    alone = naming_its_issuer(leaf, issuer, url).public_bytes(PEM)
    return trustme.LeafCert(whole.private_key_pem.bytes(), alone, [])


@contextmanager
def run_legacy_server(folder, ca, body):
    """GnuTLS, speaking TLS 1.2 without the extension of RFC 5746. Gives its origin."""
    gnutls, host = ctypes.CDLL(ctypes.util.find_library("gnutls")), new_host()
    ca.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(file := folder / "legacy.pem")
    credentials = ctypes.c_void_p()
    gnutls.gnutls_certificate_allocate_credentials(ctypes.byref(credentials))
    assert not gnutls.gnutls_certificate_set_x509_key_file(credentials, bytes(file), bytes(file), 1)

    def answer(connection):
        session, request = ctypes.c_void_p(), ctypes.create_string_buffer(8192)
        gnutls.gnutls_init(ctypes.byref(session), 1)
        priority = b"NORMAL:-VERS-ALL:+VERS-TLS1.2:%DISABLE_SAFE_RENEGOTIATION"
        gnutls.gnutls_priority_set_direct(session, priority, None)
        gnutls.gnutls_credentials_set(session, 1, credentials)
        gnutls.gnutls_transport_set_int2(session, connection.fileno(), connection.fileno())
        if not gnutls.gnutls_handshake(session):
            gnutls.gnutls_record_recv(session, request, ctypes.c_size_t(len(request)))
            status, text = (200, body) if request.value.startswith(b"GET / ") else (404, "")
            head = f"HTTP/1.0 {status} -\r\nContent-Length: {len(text)}\r\n\r\n"
            reply = (head + text).encode()
            gnutls.gnutls_record_send(session, reply, ctypes.c_size_t(len(reply)))
        gnutls.gnutls_deinit(session)

    def serve():
        with suppress(OSError):  # the listener is shut
            while True:
                with listener.accept()[0] as connection:
                    answer(connection)

    with socket.create_server((host, 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield f"https://{host}:{listener.getsockname()[1]}"
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
