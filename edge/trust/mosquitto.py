"""The files that Mosquitto reads: its configuration, the passwords and the access rules."""

import base64
import getpass
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from common.messages.summaries import Group
from common.settings.broker import SiteBrokerSettings
from common.topics import KIB, ROOT, Topic
from edge.store.members import Member

# For each role, how the patterns of the topics that it may write, and read, begin. A member gets
# those under its own name; the edge, the dashboard and listeners get them for every name.
RIGHTS = {
    "camera": (["camera/"], ["inbox/", "edge/status"]),
    "worker": (["worker/"], ["job/"]),
    "listener": ([], ["edge/status", "edge/event/", "edge/counts/"]),
    "dashboard": (
        ["operator/", "inbox/{camera}/watch", "inbox/{camera}/source"],
        ["camera/", "edge/"],
    ),
    "edge": ([""], [""]),
}
MAX_PACKET_BYTES = max(topic.max_bytes for topic in Topic) + 4 * KIB  # with room for the topic
HASH_ROUNDS = 101  # Mosquitto's own. These passwords have 256 random bits, and need no more.


def configuration(settings: SiteBrokerSettings) -> str:
    """Files are named from the broker's folder of keys, in which Mosquitto runs."""
    return f"""\
# Written by `tandem broker` at each start.
user {getpass.getuser()}
listener {settings.port} {settings.host}
certfile server.pem
keyfile server.pem
max_connections 1000
allow_anonymous false
password_file passwords
acl_file rules
set_tcp_nodelay true
max_packet_size {MAX_PACKET_BYTES}
max_queued_messages 1000
max_queued_bytes {16 * KIB * KIB}
persistence false
persistent_client_expiration 1h
sys_interval 0
connection_messages false
log_dest stderr
log_type error
log_type warning
log_timestamp false
"""


def username(role: str, name: str) -> str:
    """Percent-encoded, so that no name can break a line of the files."""
    return f"{role}-{quote(name, safe='')}"


def password_hash(password: str) -> str:
    """As `mosquitto_passwd` writes it: PBKDF2 with SHA-512."""
    # The same each time, so that a restart has no file to rewrite on a full disk.
    salt = hashlib.sha256(password.encode()).digest()[:12]
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
    return f"$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def passwords(services: Mapping[str, str], members: Iterable[Member]) -> str:
    """`services` holds the hash of each service's password."""
    hashes = {**services, **{username(it.role, it.name): it.password_hash for it in members}}
    return "".join(f"{user}:{digest}\n" for user, digest in hashes.items())


def rules(services: Iterable[str], members: Iterable[Member], groups: Iterable[Group]) -> str:
    companions = defaultdict[str, set[str]](set)
    for group in groups:
        for camera in group.cameras:
            companions[camera].update(group.cameras)
    lines = [line for service in services for line in _grant(service, service, None)]
    for member in members:
        own = None if member.role == "listener" else member.name
        lines += _grant(username(member.role, member.name), member.role, own)
        if member.role == "camera":
            others = sorted(companions[member.name] - {member.name})
            lines += [f"topic read {Topic.CONSENSUS.path(other)}" for other in others]
    return "".join(f"{line}\n" for line in lines)


def _grant(user: str, role: str, name: str | None) -> Iterator[str]:
    """Topic by topic, since under a wildcard a member could retain messages without end."""
    yield f"user {user}"
    for access, starts in zip(("write", "read"), RIGHTS[role], strict=True):
        patterns = tuple(f"{ROOT}/{start}" for start in starts)
        yield from (
            f"topic {access} {t.path(name)}" for t in Topic if t.pattern.startswith(patterns)
        )
