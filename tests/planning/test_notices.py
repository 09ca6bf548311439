import pytest

from tests.stack.tokens import TokenEndpoint


@pytest.mark.parametrize(
    ("variable", "value"),
    [("LAKEWIRE_ICEBERG__PROPERTIES", '{"token": "%s"}'), ("LAKEWIRE_HEADERS", '{"Authorization": "Bearer %s"}')],
)
def test_token_from_any_setting_is_warned_of(variable, value, lake, cli, monkeypatch):
    with TokenEndpoint() as tokens:
        monkeypatch.setenv(variable, value % tokens.mint("ann", 100))

    assert "the token of sales is fixed and expires at" in cli("conf", "--no-lance", "--reveal-secrets").err


@pytest.mark.parametrize(("bundle", "is_private"), [("/corp/ca.pem", True), ("/etc/ssl/ca-certificates.crt", False)])
def test_private_ca_from_a_variable_is_one_that_the_jvm_lacks(bundle, is_private, lake, cli, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bundle)

    done = cli("conf", "--iceberg-uri", "https://lake/iceberg")

    assert (done.code, f"-file {bundle}" in done.err) == (0, is_private)
