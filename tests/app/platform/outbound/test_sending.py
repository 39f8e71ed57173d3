import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.platform.outbound import sending
from app.platform.outbox.retrying import attempt


def post(url):
    return attempt(lambda: sending.send("POST", url, {}, b"{}").status)


def test_an_answer_is_read_only_up_to_the_limit(receiver):
    (target := receiver(200)).body = b'{"a": 1}'
    assert sending.send("GET", target.url, {}).body == b""
    assert sending.send("GET", target.url, {}, limit=8).json() == {"a": 1}
    with pytest.raises(sending.SendingFailed, match="longer than 7 bytes"):
        sending.send("GET", target.url, {}, limit=7)


def test_a_redirect_is_a_failure_and_is_not_followed(receiver):
    elsewhere = receiver()
    made = post(receiver(307, Location=elsewhere.url).url)
    assert (made.status_code, made.error) == (307, "Answered 307. Redirects are not followed.")
    assert elsewhere.requests == []


def test_a_proxy_in_the_environment_is_ignored(receiver, monkeypatch):
    proxy, target = receiver(), receiver()
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url.removesuffix("/hook"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert post(target.url).error is None
    assert (len(target.requests), proxy.requests) == (1, [])


def test_a_silent_target_times_out(receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    (silent := receiver()).answering.clear()
    assert post(silent.url).error == "No answer within 0.2 seconds."


def test_a_name_that_has_come_to_mean_link_local_is_not_contacted(monkeypatch):
    monkeypatch.setattr(sending, "resolve", lambda host, port: ["169.254.0.1"])
    monkeypatch.setattr(sending, "_exchange", lambda *_: pytest.fail("It would have connected."))
    assert "Link-local" in post("http://ehr.test/").error


def test_an_unknown_name_is_reported():
    assert post("http://ehr.test/").error == "The host name was not found."


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=ehr.test")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("ehr.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "ehr.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


def test_tls_is_verified_against_the_name_although_the_address_is_pinned(receiver, certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    target = receiver(tls=context)

    def error_for(host):
        return post(f"https://{host}:{target.server_port}/").error

    assert "not trusted" in error_for("ehr.test")
    monkeypatch.setattr(sending, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    assert "not trusted" in error_for("other.test")
    assert error_for("ehr.test") is None
    assert [headers["Host"] for headers, _ in target.requests] == [f"ehr.test:{target.server_port}"]
