"""What the spelling of an address tells about where it is."""

import ipaddress
from urllib.parse import urlsplit

_PRIVATE_NAMES = ("localhost", "local", "localdomain", "internal", "lan", "home", "arpa", "test")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_public(url: str) -> bool:
    """Whether people elsewhere could reach it, as far as its spelling tells."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        # A bare number is another way to write an IP address.
        named = "." in host or not host[:1].isalpha()
        return named and host.rpartition(".")[2] not in _PRIVATE_NAMES
