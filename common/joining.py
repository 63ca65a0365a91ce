"""A join code, and the newcomer's side of trading it for a login."""

import base64
import json
import re
import ssl
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPException, HTTPSConnection
from ipaddress import IPv4Address
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from common import discovery
from common.errors import TandemError
from common.pinning import FINGERPRINT_BYTES, fingerprint, trusting
from common.settings.base import Login, Port
from common.topics import CameraName

Role = Literal["camera", "worker", "listener"]

AUTHORITY_PATH, JOIN_PATH = "/authority.crt", "/api/join"
SECRET_BYTES = 16
TIMEOUT_S = 8
MAX_REPLY_BYTES = 16 * 1024

_HEAD = struct.Struct(f"!{FINGERPRINT_BYTES}s{SECRET_BYTES}sH")


@dataclass(frozen=True)
class JoinCode:
    site: bytes  # the authority's fingerprint
    secret: bytes
    port: int  # the dashboard's
    addresses: tuple[str, ...]

    def __str__(self) -> str:
        """Letters and digits alone, so that a double click selects it and no shell alters it."""
        body = _HEAD.pack(self.site, self.secret, self.port)
        body += b"".join(IPv4Address(address).packed for address in self.addresses)
        return base64.b32encode(body + _checksum(body)).decode().rstrip("=").lower()

    @classmethod
    def read(cls, text: str) -> Self:
        letters = re.sub(r"[\s\ufeff]", "", text)  # mail and terminals break long lines
        try:
            packed = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
            body, tail = packed[:-4], packed[_HEAD.size : -4]
            if packed[-4:] == _checksum(body):
                addresses = (str(IPv4Address(tail[at : at + 4])) for at in range(0, len(tail), 4))
                site, secret, port = _HEAD.unpack_from(body)
                return cls(site, secret, port, tuple(addresses))
        except (ValueError, struct.error):
            pass
        raise TandemError("this is not a whole join code; copy it again")


class JoinRequest(BaseModel):
    secret: Annotated[str, Field(max_length=2 * SECRET_BYTES)]
    role: Role


class Admission(BaseModel):
    name: CameraName
    port: Port  # the broker's
    username: str
    password: str


def join(code: JoinCode, role: Role, host: str | None = None) -> tuple[str, Login]:
    """Spend the code, and return the member's name and login. `host` overrides its addresses."""
    host, authority = _find_edge(code, host)
    request = JoinRequest(secret=code.secret.hex(), role=role).model_dump_json()
    try:
        status, reply = _ask(host, code.port, trusting(authority), JOIN_PATH, request)
        if status != 200:
            raise TandemError(f"the edge refused: {json.loads(reply)['error']}")
        admission = Admission.model_validate_json(reply)
    except (OSError, HTTPException, ValidationError, ValueError, KeyError) as error:
        cause = error if isinstance(error, OSError) else "its reply makes no sense"
        raise TandemError(f"cannot join the edge at {host}: {cause}") from None
    account = admission.model_dump(exclude={"name"})
    return admission.name, Login(host=host, authority=authority, **account)


def _find_edge(code: JoinCode, chosen: str | None) -> tuple[str, str]:
    """The first host that proves to be the code's site, and its authority. It sends no secret."""
    anyone = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anyone.check_hostname, anyone.verify_mode = False, ssl.CERT_NONE
    failures = []
    for host in [chosen] if chosen else _hosts(code):
        try:
            offered = _ask(host, code.port, anyone, AUTHORITY_PATH)[1].decode()
            # Written anew, so that nothing is trusted but the bytes that were fingerprinted.
            authority = ssl.DER_cert_to_PEM_cert(ssl.PEM_cert_to_DER_cert(offered))
            if fingerprint(authority) != code.site:
                raise ValueError
            _ask(host, code.port, trusting(authority), AUTHORITY_PATH)
            return host, authority
        except (ValueError, HTTPException):  # a failed verification is a ValueError too
            failures.append(f"{host} is not the edge that made this code")
        except OSError as error:
            failures.append(f"{host}: {error.strerror or error}")
    raise TandemError(f"cannot find the edge on port {code.port} ({'; '.join(failures)})")


def _hosts(code: JoinCode) -> Iterator[str]:
    yield from code.addresses
    if not any(map(discovery.is_loopback, code.addresses)):
        yield from (host for host in discovery.search(code.site) if host not in code.addresses)


def _ask(
    host: str, port: int, context: ssl.SSLContext, path: str, body: str | None = None
) -> tuple[int, bytes]:
    with closing(HTTPSConnection(host, port, timeout=TIMEOUT_S, context=context)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, path, body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read(MAX_REPLY_BYTES)


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)
