"""The address rule as a pure function. Nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from webmcp_crawl.network.addresses import AddressRule, scope

SCOPES = {
    "public": "93.184.216.34 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822",
    "loopback": "127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 ::127.0.0.1 "
    "64:ff9b::7f00:1 2002:7f00:1::",
    "link-local": "169.254.169.254 fe80::1 ::ffff:169.254.169.254",
    "private": "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 0.1.2.3 "
    "192.0.0.192 168.63.129.16 fc00::1 fd00:ec2::254 fec0::1 ff02::1 2002:a00:1:: 64:ff9b:1::1",
}


@pytest.mark.parametrize(
    ("address", "expected"), [(a, s) for s, addresses in SCOPES.items() for a in addresses.split()]
)
def test_scope(address, expected):
    assert scope(ip_address(address)) == expected


@pytest.mark.parametrize(
    ("host", "addresses", "private"),
    [
        ("wiki.corp.example", "10.0.0.5", True),
        ("localhost", "127.0.0.1 ::1", True),
        ("169.254.1.1", "169.254.1.1", True),
        ("stranger.example", "169.254.169.254", False),
        ("stranger.example", "10.0.0.5 93.184.216.34", False),
        ("marked.example", "10.0.0.5", False),
        ("in-marked-range.example", "10.9.0.5", False),
        ("gone.example", "", False),
    ],
)
def test_which_listed_sites_are_the_users_own(host, addresses, private):
    rule = AddressRule(["marked.example", "10.9.0.0/16"])
    assert rule.is_private_site(host, map(ip_address, addresses.split())) == private
