import json
import re

import pytest
from django.core.management import CommandError, call_command

from annotator.domain import presets
from annotator.models.studies import Study
from annotator.services.archive.studies import export_study
from tests import factories
from tests.collection.helpers import csv_of, import_rows, upload
from tests.importing.test_reviews import GIVEN, by_answer, by_review, stored


def test_the_preview_shows_the_guess_and_the_import_follows_the_leads_change(as_lead, study):
    rows = [{"Ref": "7", "المقال": "<b>ضغط الدم</b>", "Link": "a.example/1"}]
    address = f"/studies/{study.pk}/import/"

    shown = as_lead.post(f"{address}preview/", {"file": upload(rows)}).text

    assert re.findall(r'value="(\w+)" selected', shown) == ["url"]
    assert "&lt;b&gt;ضغط" in shown and not study.pages.exists()
    mapped = re.search(r'name="mapped" value="(\w+)"', shown)[1]
    chosen = {"mapped": mapped, "role-0": "id", "role-1": "text", "role-2": ""}
    as_lead.post(address, {"file": upload(rows)} | chosen)
    assert study.pages.values_list("given_id", "url", "snapshot__text").get() == (
        ("7", "", "<b>ضغط الدم</b>")
    )
    as_lead.post(address, {"file": upload([{"text": "آخر", "id": "8"}])} | chosen)
    assert study.pages.get(given_id="8").snapshot.text == "آخر"


def test_the_page_lists_every_fault(as_lead, study):
    rows = [row | {"currency": "x"} for row in by_review()]

    shown = as_lead.post(f"/studies/{study.pk}/import/", {"file": upload(rows)}).text

    assert re.findall(r"Row (\d), column “currency”", shown) == list("23456")


def test_the_command_previews_imports_and_repeats(study, lead, tmp_path, capsys):
    (path := tmp_path / "scored.csv").write_bytes(csv_of(by_review()).replace(b"reviewer", b"Who"))

    def run(*more):
        call_command("import", str(study.pk), str(path), f"--as={lead.email}", "--json", *more)
        return json.loads(capsys.readouterr().out)

    with pytest.raises(CommandError, match=r"Rows 2 and 3 .*\nRows 4 and 5"):
        run()
    assert run("--column=Who=reviewer", "--dry-run")["reviews"] == 5 and not study.pages.exists()
    assert run("--column=Who=reviewer")["round"] == 1 and stored(study) == GIVEN
    assert run("--column=Who=reviewer")["reviews"] == 0


@pytest.mark.django_db(transaction=True)
def test_the_command_takes_a_whole_studys_archive(study, lead, tmp_path):
    import_rows(study, by_review())
    (path := tmp_path / "study.miyar").write_bytes(b"".join(export_study(by=lead, study=study)))
    factories.make_user("Admin", is_admin=True)

    with pytest.raises(CommandError, match="a whole study's archive"):
        call_command("import", str(study.pk), str(path))
    call_command("import", str(path))

    assert stored(Study.objects.exclude(pk=study.pk).get()) == GIVEN


def test_the_agreement_command_reads_a_row_for_each_answer_too(tmp_path, capsys):
    printed = []
    for rows in (by_review(), by_answer()):
        (path := tmp_path / "reviews.csv").write_bytes(csv_of(rows))
        call_command("agreement", str(path), "--json")
        printed.append(json.loads(capsys.readouterr().out))

    assert printed[0] == printed[1] and printed[0]["items"]["authorship"]["pages"] == 2


def test_the_preview_warns_of_answers_to_another_rubric(as_lead, study):
    row = {"id": "1", "text": "نص"} | factories.answers(presets.built_in("health-news-10"))

    shown = as_lead.post(f"/studies/{study.pk}/import/preview/", {"file": upload([row])}).text

    assert re.search(r'warning">The answers are left out.* health-news-10', shown)
