"""Where an event may send intake: public hosts, and the hosts and folders that settings allow."""

import socket
from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from pathlib import Path
from typing import Any

from yarl import URL

from infra.settings import ENV_PREFIX
from pipeline.intake.failures import PhotoRefusedError

NAT64 = IPv6Network("64:ff9b::/96")


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in NAT64 else address.sixtofour
        if carried := carried or address.ipv4_mapped:
            return is_public(str(carried))
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def public_socket(address_info: Any) -> socket.socket:
    """Checks the very address that is about to be connected to, so no DNS answer or redirect slips past."""
    family, kind, protocol, _, (address, *_) = address_info
    try:
        allowed = is_public(address)
    except ValueError:  # a spelling such as 0x7f.1
        allowed = False
    if not allowed:
        raise PhotoRefusedError(
            f"{address} is a private address, and its host is not in {ENV_PREFIX}ALLOWED_PHOTO_HOSTS"
        )
    return socket.socket(family, kind, protocol)


def is_allowed_host(url: URL, allowed: Collection[str]) -> bool:
    """An entry is a host, for all its ports, or `host:port`."""
    names = {url.host, url.host_subcomponent, f"{url.host_subcomponent}:{url.port}"}
    return any(entry.lower() in names for entry in allowed)


def allowed_path(path: Path, folders: Iterable[Path]) -> Path:
    """Links and `..` are resolved first."""
    real = path.resolve() if path.is_absolute() else None
    if real is None:
        raise PhotoRefusedError("neither an HTTP(S) URL nor an absolute path")
    if not any(real.is_relative_to(folder) for folder in folders):
        raise PhotoRefusedError(
            f"the path is outside the allowed folders ({ENV_PREFIX}ALLOWED_PHOTO_FOLDERS)"
        )
    return real
