"""Trusting one site's authority, and nobody else."""

import ssl
from hashlib import sha256

FINGERPRINT_BYTES = 16
NO_CHECK_TIME = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, which Python does not name


def trusting(authority: str) -> ssl.SSLContext:
    """Accepts whom the PEM certificate `authority` has signed for, at any address and date.

    A site's authority signs for its edge alone, so a name would prove nothing more. Dates are
    ignored because a Pi has no clock battery, and a site may have no time server.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= NO_CHECK_TIME
    context.load_verify_locations(cadata=authority)
    return context


def fingerprint(authority: str) -> bytes:
    """Names a site in join codes and in mDNS."""
    return sha256(ssl.PEM_cert_to_DER_cert(authority)).digest()[:FINGERPRINT_BYTES]
