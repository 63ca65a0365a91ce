"""Finding a site's edge by mDNS. Anyone can answer, so only TLS shows who was found."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ipaddress import ip_address

import ifaddr

log = logging.getLogger(__name__)

SERVICE = "_tandem._tcp.local."
EVERYWHERE = ("0.0.0.0", "::")
SEARCH_MS = 1500
MOST_ADDRESSES = 4
CONTAINER_BRIDGES = ("docker", "br-", "virbr", "podman", "lxc")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def own_addresses() -> list[str]:
    """The IPv4 addresses at which other machines may reach this one, the likeliest first."""
    adapters = sorted(ifaddr.get_adapters(), key=lambda it: it.name.startswith(CONTAINER_BRIDGES))
    addresses = [each.ip for adapter in adapters for each in adapter.ips]
    return [each for each in addresses if isinstance(each, str) and not is_loopback(each)]


def addresses_of(listening_on: str) -> list[str]:
    """Where to reach a server of this machine."""
    if listening_on in EVERYWHERE:
        return own_addresses()[:MOST_ADDRESSES] or ["127.0.0.1"]
    return [listening_on]


@contextmanager
def announcing(site: bytes, addresses: Sequence[str], port: int) -> Iterator[None]:
    """Answer searches for the site with this fingerprint."""
    from zeroconf import ServiceInfo, Zeroconf

    service = ServiceInfo(
        SERVICE,
        _name(site),
        port=port,
        parsed_addresses=list(addresses),
        server=f"tandem-{site.hex()}.local.",
    )
    with Zeroconf(interfaces=addresses) as responder:
        responder.register_service(service, cooperating_responders=True)
        yield


def search(site: bytes) -> list[str]:
    """The addresses that claim to be the site with this fingerprint."""
    from zeroconf import Zeroconf  # a camera whose edge stays put never loads it

    if not (interfaces := own_addresses()):
        return []
    try:
        # Asking from a port of its own keeps the answer from going to Avahi instead.
        with Zeroconf(interfaces=interfaces, unicast=True) as asker:
            service = asker.get_service_info(SERVICE, _name(site), SEARCH_MS)
    except OSError as error:
        log.warning("cannot search for the edge by mDNS: %s", error)
        return []
    return service.parsed_addresses()[:MOST_ADDRESSES] if service else []


def _name(site: bytes) -> str:
    return f"{site.hex()}.{SERVICE}"
