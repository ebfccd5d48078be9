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


def count(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal():
        raise stop(name, "must be a whole number, such as 1.")
    return int(value)


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def private_folder(name: str, default: str) -> Path:
    folder = Path(os.environ.get(name) or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise stop(name, f"names a folder that cannot be made: {error}") from None
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        raise stop(name, f"names a folder in which this user cannot write: {folder}")
    return folder


def _parts(name: str, schemes: set[str], shape: str) -> SplitResult:
    """The value is never shown, as it can hold a password."""
    try:
        parts = urlsplit(os.environ[name])
        _ = parts.port
    except ValueError:
        raise stop(
            name, f"must look like {shape}. In a password, percent-encode symbols."
        ) from None
    if parts.scheme not in schemes:
        raise stop(name, f"must look like {shape}.")
    return parts


def address(name: str) -> SplitResult | None:
    if not os.environ.get(name):
        return None
    shape = "https://miyar.example.org, with no path"
    parts = _parts(name, {"http", "https"}, shape)
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
        raise stop(name, f"must look like {shape}.")
    return parts._replace(path="")


def broker(name: str) -> str | None:
    if os.environ.get(name):
        schemes = {"redis", "rediss", "redis+socket", "amqp", "amqps", "sqla+sqlite", "memory"}
        _parts(name, schemes, "redis://:password@host:6379/0")
    return os.environ.get(name)


def time_zone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(os.environ.get(name) or "UTC").key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        raise stop(name, "must be a time zone such as Asia/Riyadh.") from None


def postgresql(name: str) -> dict[str, Any] | None:
    if not os.environ.get(name):
        return None
    _parts(name, {"postgres", "postgresql"}, "postgresql://user:password@host/database")
    return dict(dj_database_url.config(name, conn_max_age=600, conn_health_checks=True))


def s3(prefix: str) -> dict[str, Any] | None:
    """The keys are required, so the client never goes looking for a machine's own."""
    if not (bucket := os.environ.get(f"{prefix}_BUCKET")):
        return None
    for name in (f"{prefix}_ACCESS_KEY", f"{prefix}_SECRET_KEY"):
        if not os.environ.get(name):
            raise stop(name, f"must be set when {prefix}_BUCKET is.")
    from botocore.config import Config

    endpoint = address(f"{prefix}_ENDPOINT")
    options = {
        "bucket_name": bucket,
        "endpoint_url": endpoint and endpoint.geturl(),
        "region_name": os.environ.get(f"{prefix}_REGION") or "us-east-1",
        "access_key": os.environ[f"{prefix}_ACCESS_KEY"],
        "secret_key": os.environ[f"{prefix}_SECRET_KEY"],
        "file_overwrite": False,
        # Without a limit, a whole model would be read into memory.
        "max_memory_size": 2**24,
        "client_config": Config(
            connect_timeout=5,
            retries={"mode": "standard"},
            # Many S3-compatible stores lack Amazon's newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        ),
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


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
