"""Where a request may go. A clinic's own network is allowed; a cloud's metadata service is not."""

import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, HttpUrl, StringConstraints, ValidationError

Address = IPv4Address | IPv6Address
Resolver = Callable[[str, int], list[str]]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_METADATA_NETWORKS = (ip_network("fd00:ec2::/32"), ip_network("100.100.100.200/32"))  # AWS, Alibaba
# IPv6 addresses that end in an IPv4 one: mapped, compatible, translated, and NAT64.
_EMBEDDING_IPV4 = tuple(
    map(ip_network, ("::ffff:0:0/96", "::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48"))
)


class RefusedTarget(ValueError):
    pass


def check_url(url: HttpUrl) -> HttpUrl:
    """HttpUrl has already turned octal, hexadecimal, escaped and full-width hosts into plain ones."""
    if url.username or url.password:
        raise RefusedTarget("Leave out the user name and password. The signature identifies the sender.")
    if url.port == 0:
        raise RefusedTarget("The port cannot be 0.")
    try:
        address = ip_address(host_of(url))
    except ValueError:
        return url
    _check_address(address)
    return url


def is_secure(url: str) -> bool:
    """Whether it is reached over TLS, or without leaving this machine."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)


def _check_secure(url: str) -> str:
    try:
        checked = check_url(HttpUrl(url))
    except ValidationError:
        raise RefusedTarget("Give a whole address, which begins with https://.") from None
    if not (is_secure(str(checked)) and is_secure(url)):
        raise RefusedTarget("The address must begin with https://.")
    return url


# Kept as it was spelt, since protocols compare these addresses as text.
SecureUrl = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]+$"), AfterValidator(_check_secure)
]


def checked_addresses(url: HttpUrl, resolver: Resolver) -> list[str]:
    """Connect to these and not to the name, which could resolve differently a second time."""
    addresses = resolver(host_of(url), url.port or 0)
    for address in addresses:
        _check_address(ip_address(address))
    return addresses


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def host_of(url: HttpUrl) -> str:
    return (url.host or "").strip("[]")


def _check_address(address: Address) -> None:
    for meant in (address, *_embedded_ipv4(address)):
        if meant.is_link_local or any(meant in network for network in _METADATA_NETWORKS):
            raise RefusedTarget("Link-local and cloud metadata addresses are refused.")
        if meant.is_multicast or meant.is_unspecified:
            raise RefusedTarget("This is not the address of one machine.")


def _embedded_ipv4(address: Address) -> tuple[IPv4Address, ...]:
    if isinstance(address, IPv4Address):
        return ()
    if any(address in network for network in _EMBEDDING_IPV4):
        return (IPv4Address(address.packed[-4:]),)
    return (address.sixtofour,) if address.sixtofour else address.teredo or ()
