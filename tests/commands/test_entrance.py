import os
import subprocess
import sys
from pathlib import Path

import pytest

from annotator.management import entrance

MANAGE = Path(__file__).parents[2] / "manage.py"


def run(home, *arguments, flags=()):
    environment = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    return subprocess.run(
        [sys.executable, *flags, MANAGE, *arguments],
        env={**environment, "MIYAR_HOME": str(home)},
        capture_output=True,
        text=True,
    )


def test_help_gives_each_of_miyars_commands_a_line(miyar):
    lines = miyar.text("--help").splitlines()

    listed = {line.split()[0]: line for line in lines if line.startswith("  ")}
    assert sorted(listed) == entrance.own_commands()
    assert all(len(line.split()) > 2 for line in listed.values())
    assert "makemigrations" not in listed


def test_a_command_on_files_loads_no_settings_and_leaves_nothing_behind(miyar, tmp_path):
    table = miyar.table(["page", "rater", "x"], [1, "a", 1], [1, "b", 2], [2, "a", 2], [2, "b", 2])

    done = run(tmp_path / "home", "agreement", table, "--scale", "1,2", flags=["-X", "importtime"])

    assert done.returncode == 0
    assert not (tmp_path / "home").exists()
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "annotator.domain.agreement" in loaded
    assert not loaded & {
        "annotator.settings",
        "annotator.models",
        "celery",
        "scipy.stats",
        "openpyxl",
    }


def test_arabic_is_printed_in_an_ascii_locale(miyar, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    assert "نعم" in run(tmp_path, "rubrics", "quality-15", "--json").stdout


def test_djangos_commands_still_work(tmp_path):
    assert "no issues" in run(tmp_path, "check").stdout


def test_a_mistyped_command_gets_a_suggestion(miyar):
    with pytest.raises(SystemExit, match="Did you mean “agreement”"):
        miyar.text("agrement")


def test_a_file_that_cannot_be_opened_gives_one_line(miyar, tmp_path):
    assert "gone.csv: No such file" in miyar.refusal("score", tmp_path / "gone.csv")
    assert "Is a directory" in miyar.refusal("score", tmp_path)


def test_rubrics_lists_names_and_descriptions(miyar):
    rubrics = miyar.json("rubrics")

    assert rubrics[0]["name"] == "quality-15"
    assert "health-news-10" in [rubric["name"] for rubric in rubrics]
    assert all(rubric["description"] for rubric in rubrics)


def test_a_built_in_rubric_can_be_saved_and_used_as_a_file(miyar, tmp_path):
    path = tmp_path / "ours.json"
    path.write_text(miyar.text("rubrics", "health-news-10", "--json"), encoding="utf-8")
    keys = [line.split()[0] for line in miyar.text("rubrics", path).splitlines()[2:]]

    scored = miyar.json("score", miyar.table(["id", *keys], ["a", *[1] * 10]), "--rubric", path)

    assert scored["pages"][0]["label"] == "high"
