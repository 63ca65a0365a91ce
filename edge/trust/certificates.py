"""The site's authority, and the certificates that it signs for the edge's two servers."""

import re
import secrets
import socket
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from common.errors import TandemError

LIFE = timedelta(days=395)
BACKDATING = timedelta(days=2)  # for a browser whose clock is behind
RENEWAL = timedelta(days=30)
# Every member pins the authority, so it must outlast them, whatever the clock said at its birth.
ALWAYS = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
# No website has a name under these, so a browser that trusts the authority risks none.
LOCAL_DOMAINS = ("localhost", "local", "lan", "internal", "home.arpa")


class Authority:
    def __init__(self, key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> None:
        self._key, self._certificate = key, certificate
        self.public_pem = certificate.public_bytes(serialization.Encoding.PEM).decode()

    @classmethod
    def create(cls) -> Self:
        key, name = _new_key(), _name(f"Tandem site {secrets.token_hex(4)}")
        domains = [x509.DNSName(domain) for domain in LOCAL_DOMAINS]
        certificate = (
            _draft(name, name, key, *ALWAYS, is_authority=True)
            .add_extension(x509.NameConstraints(domains, None), critical=True)
            .sign(key, hashes.SHA256())
        )
        return cls(key, certificate)

    @classmethod
    def read(cls, file: Path) -> Self:
        pem = file.read_bytes()
        try:
            key = serialization.load_pem_private_key(pem, password=None)
            if isinstance(key, ec.EllipticCurvePrivateKey):
                return cls(key, x509.load_pem_x509_certificate(pem))
        except ValueError:
            pass
        raise TandemError(f"{file} is damaged; restore it from a backup")

    def private_pem(self) -> str:
        return _bundle(self._key, self._certificate)

    def issue(self, server: str, names: Iterable[x509.GeneralName], now: datetime) -> str:
        """A new key and its certificate, in one PEM text so that they are replaced as one."""
        key, issuer = _new_key(), self._certificate.subject
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        certificate = (
            _draft(_name(f"Tandem {server}"), issuer, key, now - BACKDATING, now + LIFE)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(signer, critical=False)
            .sign(self._key, hashes.SHA256())
        )
        return _bundle(key, certificate)

    def needs_renewal(self, file: Path, names: Collection[x509.GeneralName], now: datetime) -> bool:
        """Whether it is missing, damaged, another authority's, out of date or short of a name."""
        try:
            certificate = _read(file)
        except (FileNotFoundError, ValueError):
            return True
        named = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return not (
            certificate.issuer == self._certificate.subject
            and certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - RENEWAL
            and set(names) <= set(named)
        )


def own_names(addresses: Iterable[str]) -> list[x509.GeneralName]:
    """What a browser on the local network may call this machine."""
    names: list[x509.GeneralName] = [x509.DNSName("localhost")]
    if re.fullmatch(r"[a-z0-9-]+", host := socket.gethostname().partition(".")[0].lower()):
        names += [x509.DNSName(f"{host}.{domain}") for domain in LOCAL_DOMAINS[1:]]
    return names + [x509.IPAddress(ip_address(each)) for each in ("127.0.0.1", "::1", *addresses)]


def days_left(file: Path) -> float:
    return (_read(file).not_valid_after_utc - datetime.now(UTC)) / timedelta(days=1)


def shown_fingerprint(file: Path) -> str:
    """The SHA-256 that a browser shows for the certificate."""
    return _read(file).fingerprint(hashes.SHA256()).hex(":").upper()


def _draft(
    subject: x509.Name,
    issuer: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    start: datetime,
    end: datetime,
    is_authority: bool = False,
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _read(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(file.read_bytes())


def _bundle(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> str:
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return (certificate.public_bytes(pem) + secret).decode()
