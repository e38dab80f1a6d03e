import random
from ipaddress import IPv4Address, IPv6Address, ip_network

import pytest

from webcrawl.policy.addresses import AddressGuard

PUBLIC = """93.184.216.34 100.63.255.255 100.128.0.0 172.32.0.1 223.255.255.254 2606:2800:220:1::1
[2606:2800::1] ::ffff:93.184.216.34 64:ff9b::5db8:d822 2002:5db8:d822::1"""
NOT_PUBLIC = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 169.254.1.1 172.31.255.255 192.0.0.8
192.168.1.1 198.19.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 127.1 0177.0.0.1 0x7f000001
2130706433 127.0.0.1. :: ::1 [::1] fe80::1%eth0 fec0::1 fd00::1 ff0e::1 100::1 2001:db8::1
64:ff9b:1::5db8:d822 ::ffff:224.0.0.1 2606:2800::5efe:10.0.0.1"""


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_unicast_is_allowed(address):
    assert AddressGuard([]).allows(address)


@pytest.mark.parametrize(
    "address", [*NOT_PUBLIC.split(), "", "example.org", "93.184.216.34 x", "1.2.3.4.5", "é", ":"]
)
def test_everything_else_is_refused(address):
    assert not AddressGuard([]).allows(address)


def test_allow_networks_opens_just_those_ranges():
    guard = AddressGuard([ip_network("10.1.0.0/16"), ip_network("fe80::/64")])
    assert all(map(guard.allows, ["10.1.2.3", "::ffff:10.1.2.3", "fe80::1%eth0"]))
    assert not any(map(guard.allows, ["10.2.0.1", "127.0.0.1", "fe80:1::1"]))


def test_every_spelling_of_an_ipv4_address_gets_its_verdict():
    chance, guard = random.Random(1), AddressGuard([])
    verdicts = set()
    for _ in range(500):
        number = chance.choice([10, 100, 127, 172, 93, 230]) << 24 | chance.getrandbits(24)
        address = IPv4Address(number)
        teredo = IPv6Address(0x2001_0000_5DB8_D822 << 64 | number ^ 0xFFFF_FFFF)
        six_to_four = IPv6Address(0x2002 << 112 | number << 80 | 1)
        spellings = [number, hex(number), f"0{number:o}", teredo, six_to_four]
        spellings += [f"{prefix}{address}" for prefix in ("::", "::ffff:", "64:ff9b::")]
        verdict = guard.allows(str(address))
        assert {guard.allows(str(spelling)) for spelling in spellings} == {verdict}
        assert verdict == (address.is_global and not address.is_multicast)
        verdicts.add(verdict)
    assert verdicts == {True, False}
