"""Addresses and credentials, from arguments and from the environment."""

import ksdmon
import pytest


@pytest.mark.parametrize("address", ["localhost", "http://localhost:50051", "localhost:99999"])
def test_an_address_is_host_and_port(address):
    with pytest.raises(ValueError, match="not HOST:PORT"):
        ksdmon.Client(address)


def test_an_argument_comes_before_the_environment(start_server, tmp_path, monkeypatch):
    secret = "0123456789abcdef0123456789abcdef"
    tokens = tmp_path / "tokens"
    tokens.write_text(f"# For the team.\r\n{secret}\r\n")
    monkeypatch.setenv("KSDMON_SERVER", start_server("--token-file", tokens).address)
    monkeypatch.setenv("KSDMON_TOKEN_FILE", str(tokens))
    assert ksdmon.Client().runs() == []

    monkeypatch.setenv("KSDMON_TOKEN", "a-stale-token")
    with pytest.raises(ksdmon.MonitorError) as refusal:
        ksdmon.Run(dimension=1)
    assert refusal.value.code == "UNAUTHENTICATED"
    for client in (ksdmon.Client(token=secret), ksdmon.Client(token_file=tokens)):
        with ksdmon.Run(dimension=1, server=client) as run:
            run.push(1, -1)
        assert run.report().draws == 1
        assert secret not in repr(vars(client)) + repr(vars(run))


def test_unusable_credentials_are_named(tmp_path):
    (empty := tmp_path / "empty").touch()
    (pem := tmp_path / "pem").write_text("-----BEGIN CERTIFICATE-----\n")
    for options, message in (
        ({"token": "two words"}, "one word"),
        ({"token_file": empty}, "empty holds no token"),
        ({"tls_ca": empty}, "empty is not a PEM file"),
        ({"tls_cert": pem}, "both tls_cert and tls_key"),
    ):
        with pytest.raises(ValueError, match=message):
            ksdmon.Client(**options)
