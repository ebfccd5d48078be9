"""The settings behind an HTTPS proxy, and `miyar doctor`."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from annotator.management import checkup
from benchmarks.servers import on_postgresql
from tests import factories
from tests.crawler.helpers import Site
from tests.learning.helpers import choose
from tests.operations.programs import PostgreSQL, free_ports

BEHIND_A_PROXY = """
from django.core.management import call_command
from django.test import Client
call_command("check", "--deploy", "--fail-level=DEBUG")
call_command("migrate", verbosity=0)
client = Client(headers={"Host": "miyar.example.org"})
print(client.get("/sign-in/").url, client.get("/health/").status_code)
page = client.get("/sign-in/", headers={"X-Forwarded-Proto": "https"})
print(page.cookies["csrftoken"]["secure"], page["Strict-Transport-Security"])
"""


def miyar(home, *arguments, **variables):
    own = {"DJANGO_SETTINGS_MODULE": "annotator.settings", "MIYAR_HOME": str(home)}
    environment = os.environ | own | {"DATABASE_URL": "", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    environment |= variables
    command = [sys.executable, "-m", "annotator", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_an_https_address_makes_the_deployment_check_clean(tmp_path):
    done = miyar(
        tmp_path, "shell", "-v0", "-c", BEHIND_A_PROXY, MIYAR_URL="https://miyar.example.org"
    )

    assert done.returncode == 0, done.stderr
    checked, plain, secure = done.stdout.splitlines()
    assert checked == "System check identified no issues (0 silenced)."
    assert plain == "https://miyar.example.org/sign-in/ 200"
    assert secure.startswith("True max-age=15552000")


def test_a_database_that_cannot_hold_arabic_is_refused(tmp_path):
    with PostgreSQL() as server:
        on_postgresql(server.url, "CREATE DATABASE plain ENCODING SQL_ASCII TEMPLATE template0")
        url = server.url.removesuffix("postgres") + "plain"

        done = miyar(tmp_path, "demo", DATABASE_URL=url)

    assert done.stderr.startswith("Error: The database's encoding, SQL_ASCII, cannot hold Arabic.")


def test_pages_may_load_only_miyars_own_files(client, db):
    policy = client.get("/sign-in/")["Content-Security-Policy"]

    allowed = {name: set(sources) for name, *sources in map(str.split, policy.split(";"))}
    assert allowed.pop("img-src") == {"'self'", "data:"}
    assert allowed["default-src"] == allowed["frame-ancestors"] == allowed["base-uri"] == {"'none'"}
    assert set().union(*allowed.values()) == {"'self'", "'none'"}


def test_an_oversized_upload_is_refused_before_it_is_read(admin):
    client = Client(enforce_csrf_checks=True)

    def announce(name, size):
        return client.post(reverse(name), CONTENT_LENGTH=str(size))

    assert announce("sign-in", 10**7).url == "/sign-in/?next=/"
    client.force_login(admin)
    for name, most in [("study-new", 2), ("study-import", 20)]:
        refused = announce(name, (most + 1) * 10**9)
        assert refused.status_code == 413 and f"{most} GB at most" in refused.text
    client.force_login(factories.make_user("Reviewer"))
    assert announce("study-import", 3 * 10**9).status_code == 413


def test_the_doctor_names_each_broken_part_and_its_remedy(tmp_path):
    (closed,) = free_ports(1)
    with Site({}) as neither_hub_nor_store:
        done = miyar(
            tmp_path,
            "doctor",
            "--json",
            PATH=str(tmp_path),
            DATABASE_URL=f"postgresql://miyar:secret@127.0.0.1:{closed}/miyar",
            CELERY_BROKER_URL=f"redis://:secret@127.0.0.1:{closed}/0",
            HF_HOME=str(tmp_path),
            HF_HUB_CACHE=str(tmp_path),
            HF_ENDPOINT=neither_hub_nor_store.url,
            MIYAR_S3_ENDPOINT=neither_hub_nor_store.url,
            MIYAR_S3_BUCKET="miyar",
            MIYAR_S3_ACCESS_KEY="key",
            MIYAR_S3_SECRET_KEY="secret",
        )

    found = {one["check"]: one for one in json.loads(done.stdout)}
    for check, status, remedy in [
        ("database", "failed", "DATABASE_URL"),
        ("broker", "failed", "CELERY_BROKER_URL"),
        ("files", "failed", "MIYAR_S3_"),
        ("training", "ok", ""),
        ("models", "warning", "hf download"),
        ("chromium", "warning", "apt-get install chromium"),
    ]:
        assert found[check]["status"] == status and remedy in found[check]["fix"]
    assert done.returncode == 1
    assert done.stderr == "Error: These need mending: database, broker, files.\n"
    assert "secret" not in done.stdout


def test_the_doctor_is_content_until_a_studys_model_goes_missing(
    study, tmp_path, capsys, monkeypatch
):
    # Loading torch takes seconds, and is tried above.
    monkeypatch.setattr(checkup, "CHECKS", [c for c in checkup.CHECKS if c.name != "training"])
    (tmp_path / "config.json").write_text("{}")
    choose(study, "pca", by=factories.make_user("Admin", is_admin=True), encoder=str(tmp_path))
    call_command("doctor")
    statuses = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert all(["ok", check] in statuses for check in ("database", "broker", "files", "models"))

    (tmp_path / "config.json").unlink()

    with pytest.raises(CommandError, match="models"):
        call_command("doctor")
    assert "Fix: Copy it to this path" in capsys.readouterr().out


def test_the_doctor_looks_for_the_translation_models_that_a_study_would_use(study):
    choose(study, "tfidf-svm+back-translation")

    pair = ["Helsinki-NLP/opus-mt-ar-en", "Helsinki-NLP/opus-mt-en-ar"]
    assert list(checkup._chosen_models(study)) == pair


def test_a_backup_into_a_missing_folder_is_refused(study, tmp_path):
    with pytest.raises(CommandError, match="no folder"):
        call_command("backup", f"{tmp_path}/safe/")
