"""What a user gets: the wheel, its translations, and a web process that stays light."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ["annotator", "child", "crawler", "language", "training"]
CATALOGUE = "annotator/locale/ar/LC_MESSAGES/django.po"


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_the_wheel_carries_every_file_and_the_command(tmp_path):
    python("-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}", cwd=ROOT)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
        scripts = wheel.read(next(name for name in packed if name.endswith("entry_points.txt")))
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file()]
    assert {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"} <= packed
    assert b"miyar = " in scripts


@pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed.")
def test_all_of_the_interface_is_in_the_compiled_arabic_catalogue(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package)

    python("-m", "annotator.locale", cwd=tmp_path)

    gathered = polib.pofile(tmp_path / CATALOGUE)
    assert [entry.msgid for entry in gathered if not entry.translated()] == []
    compiled = polib.mofile(str((ROOT / CATALOGUE).with_suffix(".mo")))
    assert {e.msgid: e.msgstr for e in compiled} == {e.msgid: e.msgstr for e in gathered}


def test_the_web_process_loads_no_heavy_library():
    loaded = python("-c", "import sys, annotator.web.wsgi; print(*sys.modules)", cwd=ROOT).split()

    assert "annotator.web.review" in loaded
    assert not {"torch", "sklearn", "scrapy", "transformers", "matplotlib"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "value"),
    [("MIYAR_URL", "miyar.example"), ("DATABASE_URL", "mysql://x"), ("MIYAR_TIME_ZONE", "Mars")],
)
def test_a_bad_setting_stops_start_up_and_is_named(name, value):
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "annotator.settings", name: value}
    command = [sys.executable, "-m", "annotator", "serve"]

    stopped = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert stopped.returncode == 1
    assert stopped.stderr.startswith(name) and "Traceback" not in stopped.stderr
