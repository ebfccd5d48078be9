"""Typed readers for environment variables. A bad value stops start-up and names the variable."""

import os
import secrets
import tempfile
import zoneinfo
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url


def stop(name: str, problem: str) -> SystemExit:
    return SystemExit(f"{name} {problem}")


def flag(name: str) -> bool:
    value = os.environ.get(name, "").lower()
    if value not in {"", "0", "1", "false", "true"}:
        raise stop(name, "must be true or false.")
    return value in {"1", "true"}


def seconds(name: str, default: float) -> float:
    value = os.environ.get(name) or str(default)
    if not value.replace(".", "", 1).isdecimal():
        raise stop(name, "must be a number of seconds, such as 0.5.")
    return float(value)


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def private_folder(name: str, default: str) -> Path:
    folder = Path(os.environ.get(name) or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise stop(name, f"names a folder that cannot be made: {error}") from None
    return folder


def address(name: str) -> SplitResult | None:
    if not os.environ.get(name):
        return None
    parts = urlsplit(os.environ[name].rstrip("/"))
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.path:
        raise stop(name, "must look like https://miyar.example.org, with no path.")
    return parts


def time_zone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(os.environ.get(name) or "UTC").key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        raise stop(name, "must be a time zone such as Asia/Riyadh.") from None


def postgresql(name: str) -> dict[str, Any] | None:
    if not os.environ.get(name):
        return None
    if urlsplit(os.environ[name]).scheme not in {"postgres", "postgresql"}:
        raise stop(name, "must look like postgresql://user:password@host/database.")
    try:
        return dict(dj_database_url.config(name, conn_max_age=600, conn_health_checks=True))
    except ValueError:
        raise stop(name, "cannot be read. Percent-encode any symbols in the password.") from None


def secret(name: str, kept_in: Path) -> str:
    if value := os.environ.get(name):
        return value
    if not kept_in.exists():
        # Linked into place whole, so that processes which start together all read one key.
        with tempfile.NamedTemporaryFile("w", dir=kept_in.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            try:
                os.link(draft.name, kept_in)
            except FileExistsError:
                return kept_in.read_text()
    return kept_in.read_text()
