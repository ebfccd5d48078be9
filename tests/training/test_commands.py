import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotator.domain.presets import built_in
from tests.training.tiny import planted
from training.contract import RECIPES


def miyar(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def table(path, pages, cells):
    rows = [
        {"id": p.id, "url": f"www.{p.site}.com/{p.id}", "text": p.text, **cells(p)} for p in pages
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def labelled(tmp_path):
    names = {"high": "Trusted", "low": "doubtful"}
    pages = planted(high=24, low=16)
    return table(tmp_path / "pages.csv", pages, lambda page: {"verdict": names[page.label]})


def test_recipes_lists_what_is_built_in():
    listed = json.loads(miyar("recipes", "--json"))

    assert [recipe["name"] for recipe in listed] == list(RECIPES)
    assert listed[0]["description"] in miyar("recipes")


def test_evaluate_gives_the_documented_json(labelled):
    options = ["--label-column", "verdict", "--recipe", "tfidf-svm", "--augment", "oversample"]

    result = json.loads(
        miyar("evaluate", labelled, *options, "--folds", 4, "--repeats", 2, "--json")
    )

    for name in ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "auc", "ece"):
        figure = result["metrics"][name]
        assert figure["low"] <= figure["value"] <= figure["high"]
    predictions = result["predictions"]
    assert (result["items"], result["positive"]) == ({}, "Trusted")
    assert len({(p["id"], p["repeat"]) for p in predictions}) == len(predictions) == 80
    assert {p["fold"] for p in predictions} == {0, 1, 2, 3}
    assert all((p["probability"] > 0.5) == (p["label"] == "Trusted") for p in predictions)


def test_evaluate_labels_pages_by_a_rubric_and_splits_by_site(tmp_path):
    items = built_in("quality-15").items

    def answers(page):
        site = int(page.id[1:]) % 10
        chosen = {item.key: item.options[-(page.label == "high")].key for item in items}
        return chosen | {"url": f"{page.id}.site{site}.com/page"}

    path = table(tmp_path / "pages.csv", planted(high=20, low=20), answers)

    printed = miyar("evaluate", path, "--rubric", "quality-15", "--recipe", "tfidf-svm")

    assert "40 pages, 5 folds × 1, split by site" in printed
    assert ["MCC", "1.000", "1.000", "1.000", "1.000", "-"] in map(str.split, printed.splitlines())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label-column", "absent"], "absent"),
        (["--label-column", "id"], "40 different values"),
        (["--label-column", "verdict", "--positive", "good"], "No page has the label “good”"),
        (["--label-column", "verdict", "--folds", "1"], "from 2 to 20 folds"),
        (["--label-column", "verdict", "--save", "."], "is not empty"),
        (["--rubric", "quality-15"], "no column for these items"),
    ],
)
def test_evaluate_names_what_is_wrong(labelled, options, cause):
    with pytest.raises(CommandError, match=cause):
        miyar("evaluate", labelled, "--recipe", "tfidf-svm", *options)


def test_evaluate_says_what_one_class_needs(tmp_path):
    path = table(tmp_path / "pages.csv", planted(high=12), lambda page: {"label": "high"})

    with pytest.raises(CommandError, match="Every page to learn from is “high”"):
        miyar("evaluate", path, "--recipe", "tfidf-svm", "--label-column", "label")
