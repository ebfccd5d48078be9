import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotator.domain.presets import built_in
from tests.training.tiny import planted, tiny_encoder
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
    # No mistake on ten sites still leaves room for some: 0.025 ** (1 / 10).
    assert ["MCC", "1.000", "0.692", "1.000", "1.000", "-"] in map(str.split, printed.splitlines())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label-column", "absent"], "absent"),
        (["--label-column", "id"], "40 different values"),
        (["--label-column", "verdict", "--positive", "good"], "No page has the label “good”"),
        (["--label-column", "verdict", "--folds", "1"], "from 2 to 20 folds"),
        (["--label-column", "verdict", "--save", "."], "is not empty"),
        (["--rubric", "quality-15"], "no column for these items"),
        (["--label-column", "verdict", "--option", "trials=2"], "no option “trials”"),
        (["--label-column", "verdict", "--option", "trials"], "NAME=VALUE"),
    ],
)
def test_evaluate_names_what_is_wrong(labelled, options, cause):
    with pytest.raises(CommandError, match=cause):
        miyar("evaluate", labelled, "--recipe", "tfidf-svm", *options)


def test_evaluate_says_what_one_class_needs(tmp_path):
    path = table(tmp_path / "pages.csv", planted(high=12), lambda page: {"label": "high"})

    with pytest.raises(CommandError, match="Every page to learn from is “high”"):
        miyar("evaluate", path, "--recipe", "tfidf-svm", "--label-column", "label")


def evaluated(path, *options):
    return json.loads(miyar("evaluate", path, "--folds", 2, "--json", *options))


@pytest.mark.parametrize("column", ["url", "article_id"])
def test_evaluate_never_splits_an_article_of_sentences(tmp_path, column):
    pages = planted("en", sentences=1, high=30, low=30)
    article = {page.id: f"https://one.example.com/{n % 10}" for n, page in enumerate(pages)}

    def cells(page):
        stance = ["for", "Against"][int(page.id[1:]) % 2] if page.label == "high" else ""
        return {"url": "", column: article[page.id], "label": page.label, "stance": stance}

    path = table(tmp_path / "sentences.csv", pages, cells)
    result = evaluated(path, "--label-column=label", "--recipe=sentences", "--option=trials=1")

    assert len({(article[p["id"]], p["fold"]) for p in result["predictions"]}) == 10
    assert list(result["items"]) == ["stance"]


def test_sentences_need_no_ids(tmp_path):
    lines = [
        f"https://site.example/{n % 10},{page.text},{page.label}"
        for n, page in enumerate(planted("en", sentences=1))
    ]
    (path := tmp_path / "sentences.csv").write_text("\n".join(["url,text,label", *lines]))

    result = evaluated(path, "--label-column=label", "--recipe=sentences", "--option=trials=1")

    assert len(result["predictions"]) == 40


@pytest.mark.parametrize(
    ("column", "high", "low"),
    [("Search box", "Yes", "لا"), ("author", "Dr Sara", ""), ("signal_likes", "١٢٠", "3.5")],
)
def test_evaluate_reads_signals_from_columns(tmp_path, column, high, low):
    cells = {"high": high, "low": low}
    path = table(
        tmp_path / "p.csv", planted(), lambda p: {"label": p.label, column: cells[p.label]}
    )

    result = evaluated(path, "--label-column=label", "--recipe=tree-signals")

    assert result["metrics"]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("column", "cause"), [("certification", "have no signals"), ("label", "column “rank”: “top”")]
)
def test_neither_the_label_nor_a_word_is_taken_for_a_signal(tmp_path, column, cause):
    def cells(page):
        return {column: int(page.label == "high")} | ({"rank": "top"} if column == "label" else {})

    with pytest.raises(CommandError, match=cause):
        evaluated(
            table(tmp_path / "p.csv", planted(), cells),
            "--label-column",
            column,
            "--recipe=svm-signals",
        )


def test_evaluate_takes_its_classes_from_a_rubrics_answer_and_leaves_out_dead_pages(tmp_path):
    names = {"high": "credible", "low": "not_credible", "unsure": "unknown"}
    path = table(
        tmp_path / "pages.csv",
        planted(high=12, low=12, unsure=12),
        lambda page: {"credibility": "not_working" if page.id == "p0" else names[page.label]},
    )

    result = evaluated(path, "--rubric=credibility", "--recipe=hybrid")

    assert (set(result["classes"]), result["positive"]) == (set(names.values()), "credible")
    assert len(result["predictions"]) == 35


def test_evaluate_compares_recipes_and_encoders_on_the_same_folds(labelled, encoder, tmp_path):
    other = tiny_encoder(tmp_path / "other", seed=1)
    options = ["--label-column=verdict", "--recipe=tfidf-svm", "--recipe=transformer", "--folds=2"]

    printed = miyar("evaluate", labelled, *options, "--encoder", encoder, "--encoder", other)

    assert [line.split()[:2] for line in printed.splitlines()[2:]] == [
        ["tfidf-svm", "-"],
        ["transformer", encoder],
        ["transformer", other],
        ["majority", "-"],
    ]
