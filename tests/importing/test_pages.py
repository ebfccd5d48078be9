import os
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.domain import presets
from annotator.models.pages import Page, Snapshot
from annotator.services import flushing, rounds
from annotator.services.collection import texts
from annotator.services.importing import files
from annotator.services.importing.files import import_file
from annotator.tables.cells import CUT
from annotator.tables.faults import MOST_FAULTS, Faults
from language.messages import Refused
from tests import factories
from tests.collection.helpers import import_rows, upload


def rows_for(study, count=3):
    rubric = study.current_rubric().rubric
    return [
        {"id": f"p{n}", "url": f"https://a.example/{n}", "text": f"نص {n}\r\nعن الضغط 🫀"}
        | factories.answers(rubric, n % 2)
        for n in range(count)
    ]


def test_texts_are_included_unchanged_and_their_answers_wait_in_a_round(as_lead, study):
    rows = rows_for(study)
    rows[0]["remark"] = "x"

    reply = as_lead.post(f"/studies/{study.pk}/import/", {"file": upload(rows)}, follow=True)

    assert "These columns were not used: remark." in reply.text
    stored = study.pages.order_by("pk").values_list("decision", "snapshot__text")
    assert list(stored) == [("included", row["text"]) for row in rows]
    assert study.rounds.get().pages.filter(state="settled").count() == 3


@pytest.mark.parametrize("text, warns", [("ضغط الدم و Aspirin المرتفع", False), ("Blood", True)])
def test_the_preview_warns_of_texts_in_another_language(as_lead, study, text, warns):
    file = upload([{"id": "a", "text": text}])

    reply = as_lead.post(reverse("import-preview", args=[study.pk]), {"file": file})

    assert "Ready to import" in reply.text
    assert ("language is Arabic" in reply.text) == warns


def test_a_repeated_import_adds_nothing(study):
    import_rows(study, rows_for(study))
    again = import_rows(study, rows_for(study))

    assert (again.added, again.known, again.round) == (0, 3, None)
    assert (Snapshot.objects.count(), study.rounds.count()) == (3, 1)


def test_a_bad_address_is_named_by_row_and_column(study):
    rows = rows_for(study)
    rows[2]["url"] = "javascript:alert(1)"
    with pytest.raises(Refused, match="Row 4, column “url”"):
        import_rows(study, rows)
    assert not Page.with_staged.exists()


@pytest.mark.parametrize("is_late", [False, True])
def test_answers_that_clash_leave_no_page_behind_however_late_that_shows(
    study, monkeypatch, is_late
):
    import_rows(study, rows_for(study, 1))
    if is_late:
        monkeypatch.setattr(files, "additions", lambda *_: ["no clash yet"])
    rows = rows_for(study)
    rows[0] |= factories.answers(study.current_rubric().rubric, 1)

    with pytest.raises(Refused, match="already in a round"):
        import_rows(study, rows)

    assert (Page.with_staged.count(), Snapshot.objects.count()) == (1, 1)


def test_staged_pages_are_unseen_until_all_are_published(study, lead, monkeypatch):
    seen, stage = [], texts._stage

    def watched(*batch):
        stage(*batch)
        seen.append((Page.with_staged.count(), study.pages.count()))

    monkeypatch.setattr(texts, "_stage", watched)
    texts.add_texts(by=lead, study=study, texts=[texts.Text(f"نص {n}") for n in range(600)])

    assert seen == [(500, 0), (600, 0)]
    assert study.pages.filter(snapshot__isnull=False).count() == 600


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_an_import_is_flushed_to_the_disk_and_leaves_later_commits_safe(study, lead, monkeypatch):
    flushed = []
    monkeypatch.setattr(flushing, "FLUSH_EVERY_SECONDS", 60)
    monkeypatch.setattr(os, "fsync", lambda _: flushed.append(study.pages.count()))

    texts.add_texts(by=lead, study=study, texts=[texts.Text(f"نص {n}") for n in range(600)])

    names = ("synchronous", "wal_autocheckpoint")
    asked = [connection.cursor().execute(f"PRAGMA {name}") for name in names]
    assert (flushed, [answer.fetchone() for answer in asked]) == ([600], [(2,), (1000,)])


def test_an_import_makes_no_query_for_each_row(study):
    with CaptureQueriesContext(connection) as queries:
        import_rows(study, rows_for(study, 400))
    assert len(queries) < 100


def test_two_tables_may_use_the_same_ids_for_different_texts(study):
    import_rows(study, [{"id": 1, "text": "الأول"}])
    assert import_rows(study, [{"id": 1, "text": "الثاني"}]).added == 1
    with pytest.raises(Refused, match=r"Row 2 .* does not name exactly one page"):
        import_rows(study, [{"id": 1}])


def test_answers_may_follow_their_texts_in_a_table_of_their_own(study):
    rows = rows_for(study)
    import_rows(
        study, [{"id": row["id"], "text": row.pop("text"), "url": row.pop("url")} for row in rows]
    )

    imported = import_rows(study, rows)

    assert imported.added == 0 and imported.round.pages.count() == 3


def test_every_fault_is_named_by_its_row_and_column(study):
    rows = rows_for(study, 5)
    rows[0] |= {"authorship": "maybe", "uncertainty": "6"}
    rows[2] |= {"url": "ftp://a.example/x", "currency": ""}
    rows[4]["id"] = "p3"

    with pytest.raises(Faults) as refused:
        import_rows(study, rows)

    assert [(fault.row, fault.column) for fault in refused.value.faults] == [
        *[(2, "authorship"), (2, "uncertainty"), (4, "url"), (4, "currency")],
        *[(6, "url"), (6, "text"), (6, "")],
    ]
    assert len(str(refused.value).splitlines()) == 7
    assert not Page.with_staged.exists()


def test_a_file_that_is_wrong_throughout_is_given_up_and_says_so(study):
    with pytest.raises(Faults, match="The rest of the file was not checked") as refused:
        import_rows(study, [{"url": f"not an address {n}"} for n in range(1000)])

    assert len(refused.value.faults) == MOST_FAULTS


def test_a_dry_run_tells_what_an_import_would_do_and_stores_nothing(study):
    foreseen = import_rows(study, rows_for(study), dry_run=True)
    assert not (Page.with_staged.exists() or study.rounds.exists() or study.jobs.exists())

    assert replace(import_rows(study, rows_for(study)), round=None) == foreseen
    assert (foreseen.added, foreseen.settled, foreseen.columns["text"]) == (3, 3, "text")


def test_a_chosen_role_takes_the_place_of_the_guess(study):
    rows = [{"text": "a summary", "Whole article": "النص كاملًا", "title": "secret"}]

    imported = import_rows(study, rows, columns={"whole_article": "text", "title": ""})

    assert study.pages.values_list("snapshot__text", "title").get() == ("النص كاملًا", "")
    assert "These columns were not used: text, title." in map(str, imported.notes)
    with pytest.raises(Refused, match="cannot hold “item:nope”"):
        import_rows(study, rows, columns={"title": "item:nope"})
    with pytest.raises(Refused, match="cannot both hold the same thing"):
        import_rows(study, rows, columns={"title": "text", "text": "text"})


def test_a_split_is_taken_from_an_export_but_not_from_any_table(study):
    import_rows(study, [{"text": "الأول", "split": "test"}])
    import_rows(study, [{"text": "الثاني", "split": "left_out", "copy_group": 1}])

    assert [page.given_side for page in study.pages.order_by("pk")] == ["", "left out"]


def test_a_text_that_a_workbook_cut_short_is_refused(study):
    with pytest.raises(Refused, match="Row 2, column “text”: this text was cut"):
        import_rows(study, [{"text": f"نص طويل{CUT}"}])


def test_copies_share_a_group_in_a_dataset_frozen_before_the_job_ran(study, lead):
    rows = rows_for(study)
    rows[0]["text"] = rows[2]["text"] = " ".join(factories.WORDS)

    version = rounds.close_round(by=lead, round_=import_rows(study, rows).round)

    first, other, copy = version.pages.order_by("page").values_list("group", flat=True)
    assert first == copy != other


def test_the_real_press_releases_arrive_whole(db, shared):
    study = factories.make_study(rubric=presets.built_in("health-news-10"), language="en")
    with (shared / "data/health-releases.csv.gz").open("rb") as file:
        imported = import_file(by=factories.lead_of(study), study=study, file=file)

    assert imported.added == imported.round.pages.count() == 591


def test_answers_for_an_excluded_page_are_refused_not_dropped(study):
    rows = rows_for(study, 1)
    import_rows(study, [{name: rows[0][name] for name in ("id", "url", "text")}])
    study.pages.update(decision="excluded")

    with pytest.raises(Refused, match="is excluded"):
        import_rows(study, rows)
