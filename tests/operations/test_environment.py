import os

import pytest

from annotator import environment


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.address, "https://miyar.example.org:port"),
        (environment.address, "https://miyar.example.org/?secret"),
        (environment.postgresql, "postgresql://miyar:secret[@127.0.0.1/miyar"),
        (environment.postgresql, "postgresql://miyar:secret/@127.0.0.1/miyar"),
        (environment.broker, "redis://:secret/@127.0.0.1/0"),
        (environment.broker, "reds://127.0.0.1"),
        (environment.broker, "127.0.0.1:6379"),
    ],
)
def test_a_bad_address_is_named_and_not_shown(monkeypatch, read, value):
    monkeypatch.setenv("SETTING", value)

    with pytest.raises(SystemExit, match=r"^SETTING must look like") as stopped:
        read("SETTING")

    assert "secret" not in str(stopped.value)


def test_a_closing_slash_is_dropped(monkeypatch):
    monkeypatch.setenv("SETTING", "https://miyar.example.org:8443/")

    assert environment.address("SETTING").geturl() == "https://miyar.example.org:8443"


def test_another_users_home_is_named(monkeypatch, tmp_path):
    # Root, as whom the tests may run, can write anywhere.
    monkeypatch.setattr(os, "access", lambda *_: False)

    with pytest.raises(SystemExit, match="cannot write"):
        environment.private_folder("SETTING", str(tmp_path))
