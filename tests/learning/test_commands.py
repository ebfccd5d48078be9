import json

import pytest
from django.core.management import CommandError, call_command

from tests.learning import helpers
from tests.learning.helpers import GOOD_TEXT, POOR_TEXT


def test_train_does_the_work_itself_where_no_worker_runs(study, admin, capsys):
    helpers.choose(study)
    helpers.close_round(study)

    call_command("train", "heart pages", "--recipe=tfidf-svm", "--augment=oversample", "--json")

    (run,) = json.loads(capsys.readouterr().out)["runs"]
    assert (run["name"], run["state"]) == ("tfidf-svm + oversample", "done")
    assert run["metrics"]["mcc"]["value"] == study.runs.get().merit > 0.8


def test_train_prints_a_table_and_withholds_it_from_a_lead_who_must_stay_blind(
    study, admin, capsys
):
    helpers.train(study)
    call_command("train", str(study.pk))
    assert "majority baseline" in capsys.readouterr().out
    blind, _ = helpers.lead_who_owes_reviews(study)

    call_command("train", str(study.pk), "--as", blind.email, "--json")

    assert json.loads(capsys.readouterr().out)["runs"][0]["metrics"] is None


def test_assess_reads_arguments_and_files_and_keeps_going_after_a_bad_one(
    study, admin, capsys, tmp_path
):
    helpers.train(study)
    saved = tmp_path / "page.txt"
    saved.write_text(POOR_TEXT, encoding="cp1256")

    with pytest.raises(CommandError, match="could not be assessed: 1"):
        call_command("assess", str(study.pk), "nonsense", GOOD_TEXT, f"--file={saved}", "--json")

    reply = json.loads(capsys.readouterr().out)
    assert [verdict["label"] for verdict in reply["verdicts"]] == [None, "high", "low"]
    assert "not a web address" in reply["verdicts"][0]["cause"]
    assert all("does not say whether" in verdict["caveat"] for verdict in reply["verdicts"])
    assert study.batches.get().assessments.latest("pk").text == POOR_TEXT


def test_assess_sorts_a_table_by_quality_and_prints_each_items_evidence(
    study, admin, encoder, capsys, tmp_path
):
    helpers.train_rubric(study, encoder, high=20, low=16, misleading=3)
    table = tmp_path / "pages.csv"
    table.write_text(f"id;text\npoor;{POOR_TEXT}\ngood;{GOOD_TEXT}\n", encoding="utf-8-sig")

    call_command("assess", str(study.pk), f"--table={table}", "--sort=quality", "--items")

    printed = capsys.readouterr().out
    assert [line.split()[:2] for line in printed.splitlines()[2:4]] == [
        ["good", "high"],
        ["poor", "low"],
    ]
    assert printed.count("Authorship") == 2
    assert any(sentence in printed for sentence in GOOD_TEXT.split(". "))
    assert "does not say whether" in printed


def test_a_wrong_study_or_user_is_one_clear_message(study, admin, reviewers):
    causes = {
        ("Lungs",): rf"one of these numbers: {study.pk} \(Heart pages\)",
        (str(study.pk), "--as=nobody@example.org"): "Nobody has the address",
        (str(study.pk), f"--as={reviewers[0].email}"): "Only a lead",
        (str(study.pk), "--augment=random"): "needs a --recipe",
    }

    for arguments, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("train", *arguments)
