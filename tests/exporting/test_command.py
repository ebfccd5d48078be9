import io
import json
import zipfile

import pandas
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from msgspec.structs import replace

from annotator.services import rounds, rubrics
from annotator.services.archive.container import is_archive
from annotator.services.exporting import downloads
from tests.api.helpers import ROOT, program_of
from tests.factories import lead_of, make_study, start_round


@pytest.fixture
def export(study, lead, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *given: call_command("export", study.name, "--as", lead.email, *given)


def test_the_latest_dataset_is_written_here_as_csv(export, version, capsys):
    export("--json")

    assert len(pandas.read_csv(json.loads(capsys.readouterr().out)["file"])) == 12


def test_scales_that_no_round_has_used_do_not_hide_the_reviews(
    export, version, study, lead, client
):
    export("--what", "reviews", "-o", "before.csv")
    rubrics.edit(by=lead, study=study, change=lambda old: replace(old, items=old.items[:-1]))
    rubrics.save_draft(by=lead, study=study)

    export("--what", "reviews", "-o", "after.csv")

    assert len(pandas.read_csv("after.csv")) == len(pandas.read_csv("before.csv")) > 0
    client.force_login(lead)
    assert client.get(reverse("exports", args=[study.pk])).context["version"] == version
    assert version.content_hash in client.get(reverse("report", args=[study.pk])).text


def test_the_api_reaches_the_reviews_on_earlier_scales(version, study, lead, reviewers):
    rubrics.edit(by=lead, study=study, change=lambda old: replace(old, items=old.items[:-1]))
    rubrics.save_draft(by=lead, study=study)
    start_round(study, reviewers[2:], sample_size=0)
    program, address = program_of(lead), f"{ROOT}/studies/{study.pk}/download"

    def rows(**asked):
        return len(pandas.read_csv(io.BytesIO(program.get(address, asked).getvalue())))

    assert (rows(), rows(scales_of_round=version.round_id)) == (0, 24)
    elsewhere = rounds.add_round(lead_of(other := make_study()), other.current_rubric(), [])
    assert program.get(address, {"scales_of_round": elsewhere.pk}).status_code == 404


@pytest.mark.parametrize(
    ("given", "member"),
    [
        (["-o", "data.XLSX"], "xl/workbook.xml"),
        (["-o", "data.zip"], "README.md"),
        (["-o", "data.zip", "--what", "reviews"], "codebook.csv"),
        (["-o", "paper.docx", "--language", "ar"], "word/document.xml"),
    ],
)
def test_the_files_ending_chooses_the_format(export, version, given, member):
    export(*given)

    assert any(name.endswith(member) for name in zipfile.ZipFile(given[1]).namelist())


def test_the_whole_study_is_written_as_an_archive(export, tmp_path):
    export("-o", "all.miyar")

    with (tmp_path / "all.miyar").open("rb") as file:
        assert is_archive(file)


def test_a_file_is_replaced_only_when_asked_and_only_whole(export, version, tmp_path, monkeypatch):
    (kept := tmp_path / "data.csv").write_text("mine")
    with pytest.raises(CommandError, match="--force"):
        export("-o", "data.csv")

    def full_disk(sheet):
        yield b"id"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(downloads.lines, "as_csv", full_disk)
    with pytest.raises(CommandError, match="No space"):
        export("-o", "data.csv", "--force")

    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "mine")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "Close a round"),
        (["--dataset", "4"], "no dataset version 4"),
        (["--rubric", "other"], "quality-15"),
        (["-o", "data.sav"], "csv, xlsx, jsonl, parquet"),
        (["--what", "pages", "-o", "absent/pages.csv"], "no folder absent"),
        (["--what", "archive", "--no-text"], "whole study"),
    ],
)
def test_a_refusal_names_its_cause(export, given, cause):
    with pytest.raises(CommandError, match=cause):
        export(*given)


@pytest.mark.parametrize("output", ["mine.miyar", "missing/all.miyar", "missing/"])
def test_a_refused_path_does_not_count_as_seeing_answers(export, version, lead, tmp_path, output):
    (tmp_path / "mine.miyar").touch()
    lead.sightings.all().delete()

    with pytest.raises(CommandError, match=r"--force|no folder missing"):
        export("--what", "archive", "-o", output)

    assert not lead.sightings.exists()
