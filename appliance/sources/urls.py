"""Stream addresses as people type them, passwords and all."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote_to_bytes

from common.errors import TandemError

SCHEMES = ("rtsp", "rtsps", "http", "https")

_HOST = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?")
# Many cameras take a password or token in the path or query, so only short plain words are shown.
_PLAIN_PATH = re.compile(r"(/(?!\w*(pass|pwd|token))[\w.-]{0,15}(?=[/?#]|$))*", re.IGNORECASE)


@dataclass(frozen=True)
class StreamUrl:
    name: str  # safe to show
    readings: tuple[str, ...] = field(repr=False)  # URLs for FFmpeg, the likelier first


def parse_url(address: str) -> StreamUrl:
    """A password may be typed as it is or percent-encoded; `%41` is tried both ways."""
    scheme, _, rest = address.partition("://")
    scheme = scheme.lower()
    if scheme not in SCHEMES:
        shown = f"{scheme}://" if scheme.isalnum() else "it"
        raise TandemError(f"cannot read a source: {shown} is not one of {', '.join(SCHEMES)}")
    login, _, place = rest.rpartition("@")
    authority = re.split(r"[/?#]", rest)[0]
    if len(login) > len(authority) and _HOST.fullmatch(authority.rpartition("@")[2]):
        if ":" in authority:
            raise TandemError(
                f"cannot tell where the password ends in the {scheme}:// address: "
                "write / as %2F, ? as %3F and # as %23 in a password, and @ as %40 in a path"
            )
        login, _, host = authority.rpartition("@")
        place = host + rest.removeprefix(authority)
    host = re.split(r"[/?#]", place)[0]
    if not _HOST.fullmatch(host):
        raise TandemError(f"the {scheme}:// address needs a host, as in {scheme}://HOST:PORT/PATH")

    path = place.removeprefix(host)
    plain = _PLAIN_PATH.match(path)
    shown = plain[0] if plain else ""
    logins = dict.fromkeys([quote(unquote_to_bytes(login), safe=":"), quote(login, safe=":")])
    return StreamUrl(
        name=f"{scheme}://{host}{shown}{'' if shown == path else '...'}",
        readings=tuple(f"{scheme}://{login}{'@' if login else ''}{place}" for login in logins),
    )
