"""Which IP addresses may be contacted: public unicast ones, and the networks the user opened."""

import socket
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address

# Listed here because `ipaddress.is_global` differs between Python's patch releases.
_NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # reaches this machine
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent: private in all but its number
        "169.254.0.0/16",  # link-local, where clouds keep instance metadata
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments
        "2001:db8::/32",  # documentation
        "3fff::/20",  # documentation
    )
)
_GLOBAL_IPV6 = IPv6Network("2000::/3")
_ENDS_IN_IPV4 = tuple(
    IPv6Network(network)
    for network in ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96")
)
_ISATAP_MARKS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


class AddressGuard:
    """Allows public addresses, and those in the networks that the user has opened."""

    def __init__(self, allow_networks: Sequence[IPv4Network | IPv6Network] = ()) -> None:
        self._opened = tuple(allow_networks)
        self._verdict = lru_cache(maxsize=4096)(self._judge)

    def allows(self, address: str) -> bool:
        """False also for text that is no address."""
        return self._verdict(address)

    def _judge(self, text: str) -> bool:
        address = parse_address(text)
        return address is not None and self._allows(address)

    def _allows(self, address: Address) -> bool:
        if any(address in network for network in self._opened):
            return True
        if isinstance(address, IPv6Address):
            if carried := _carried_ipv4(address):
                return all(map(self._allows, carried))
            if address not in _GLOBAL_IPV6:
                return False
            packed = address.packed
            if packed[8:12] in _ISATAP_MARKS and not self._allows(IPv4Address(packed[12:])):
                return False
        return not any(address in network for network in _NOT_PUBLIC)


def parse_address(text: str) -> Address | None:
    """The address that `text` spells, in any of the ways that the socket layer accepts."""
    try:
        if ":" in text:
            return IPv6Address(text.removeprefix("[").removesuffix("]").partition("%")[0])
        # inet_aton reads decimal, octal, hexadecimal and short forms, but ignores a tail.
        if text.replace(".", "").isalnum():
            return IPv4Address(socket.inet_aton(text.removesuffix(".")))
    except (OSError, ValueError):
        pass
    return None


def _carried_ipv4(address: IPv6Address) -> tuple[IPv4Address, ...]:
    """The IPv4 addresses that packets for this address would really go to."""
    if int(address) > 1 and any(address in network for network in _ENDS_IN_IPV4):
        return (IPv4Address(address.packed[12:]),)
    if address.sixtofour is not None:
        return (address.sixtofour,)
    return address.teredo or ()
