"""On the validator alone: nothing here connects or looks up a name."""

from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import HttpUrl, ValidationError

from app.features.webhooks.schemas import NewWebhook, WebhookChange
from app.platform.outbound.targets import RefusedTarget, checked_addresses

LINK_LOCAL = [
    *(
        "169.254.169.254",
        "169.254.169.254.",
        "2852039166",
        "0xA9FEA9FE",
        "0251.0376.0251.0376",
        "169.254.43518",
    ),
    *("169.254.1.1:8080", "%31%36%39.254.0.1", "\uff11\uff16\uff19\u3002254.0.1", "169.254.\t0.1"),
    *("[fe80::1]", "[FEBF::1]", "[::ffff:169.254.169.254]", "[::ffff:a9fe:a9fe]", "[::169.254.0.1]"),
    *("[64:ff9b::a9fe:a9fe]", "[2002:a9fe:a9fe::]", "[fd00:ec2::254]", "100.100.100.200"),
    "169.254.0.1\\@ehr.example.org",
]


@pytest.mark.parametrize("host", LINK_LOCAL)
@pytest.mark.parametrize("model", [NewWebhook, WebhookChange])
def test_link_local_is_refused_in_any_spelling(model, host):
    with pytest.raises(ValidationError, match="Link-local"):
        model(url=f"http://{host}/hook")


@given(st.integers(0, 0xFFFF), st.sampled_from(["{0:d}", "{0:#x}", "0{0:o}", "{1}", "[::ffff:{1}]"]))
def test_the_whole_range_is_refused(low, spelling):
    number = 0xA9FE0000 + low
    with pytest.raises(ValidationError, match="Link-local"):
        NewWebhook(url="https://" + spelling.format(number, IPv4Address(number)))


@pytest.mark.parametrize(
    "url",
    [
        *("ftp://example.org", "file:///etc/hosts", "example.org", "http://", "http://[fe80::1%25eth0]/"),
        *("https://user:word@example.org", "http://0.0.0.0", "http://[::]", "http://224.0.0.1", "http://a:0"),
    ],
)
def test_other_unusable_addresses_are_refused(url):
    with pytest.raises(ValidationError):
        NewWebhook(url=url)


@pytest.mark.parametrize(
    "host", ["ehr.example.org", "ehr", "10.0.0.5:8443", "127.0.0.1", "[::1]", "[fd12::1]"]
)
def test_the_clinics_own_network_is_allowed(host):
    assert str(NewWebhook(url=f"http://{host}/hook?a=b").url) == f"http://{host}/hook?a=b"


@pytest.mark.parametrize(
    "answer", [["169.254.169.254"], ["192.0.2.1", "fe80::1%eth0"], ["::ffff:169.254.0.1"]]
)
def test_a_name_is_refused_if_any_of_its_addresses_is_link_local(answer):
    with pytest.raises(RefusedTarget):
        checked_addresses(HttpUrl("https://ehr.example.org"), lambda host, port: answer)


def test_the_addresses_checked_are_the_ones_given_back():
    known = {("ehr.example.org", 443): ["192.0.2.1"]}
    assert checked_addresses(HttpUrl("https://ehr.example.org"), lambda *name: known[name]) == ["192.0.2.1"]
