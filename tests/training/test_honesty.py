import csv
import gzip
import random

import pytest
from msgspec.structs import replace

from language.messages import Refused
from tests.training.libre import libretranslate
from tests.training.running import balanced_accuracy, notes, run
from tests.training.tiny import planted
from training.contract import Example, Page, Translator
from training.learners.tfidf import TfidfSvm


@pytest.fixture
def fits(monkeypatch):
    """For each fitted learner: the cut that it learnt from, and every page that it was asked of."""
    seen = []
    search, decide = TfidfSvm.search, TfidfSvm.decision_function

    def watched_search(self, cut, *rest):
        learners = search(self, cut, *rest)
        seen.append((cut, asked := []))
        for learner in learners:
            learner.asked = asked
        return learners

    def watched_decision(self, pages):
        self.asked.extend(pages)
        return decide(self, pages)

    monkeypatch.setattr(TfidfSvm, "search", watched_search)
    monkeypatch.setattr(TfidfSvm, "decision_function", watched_decision)
    return seen


def watermarked(pages):
    """Each page holds a word of its own, which all its copies will hold too."""
    return [replace(page, text=f"{page.text} Mark{page.id}x body.") for page in pages]


def marks(pages):
    words = " ".join(page.text for page in pages).lower().replace(".", " ").split()
    return {word for word in words if word.startswith("markp")}


def with_test_share(pages):
    return [replace(p, side="test" if i % 4 == 0 else "develop") for i, p in enumerate(pages)]


@pytest.mark.parametrize("augmentation", ["oversample", "back-translation", "random"])
def test_no_copy_of_a_tested_page_reaches_training_at_any_level(fits, augmentation):
    pages = with_test_share(watermarked(planted("en", high=12, low=32)))
    with libretranslate() as server:
        translator = Translator(kind="libretranslate", url=server.url)
        report = run(pages, augmentation=augmentation, translator=translator, folds=3)

    originals, locked = {page.text for page in pages}, marks(p for p in pages if p.side == "test")
    assert len(fits) == (3 + 1) * 5
    for cut, asked in fits:
        labels = [page.label for page in cut.train]
        assert labels.count("high") == labels.count("low")
        assert len(marks(asked)) > len(cut.held_out)
        assert not marks(cut.train) & (marks(asked) | marks(cut.held_out) | locked)
        assert {page.text for page in [*asked, *cut.held_out]} <= originals
        assert {type(page) for page in asked} == {Page}
    assert not marks(Page(id="", text=request["q"]) for request in server.requests) & locked
    assert {p.id for p in report.test.predictions} == {p.id for p in pages if p.side == "test"}


def test_oversampling_shuffled_labels_scores_at_chance(shared):
    with gzip.open(shared / "data/health-releases.csv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labels = ["high"] * 150 + ["low"] * (len(rows) - 150)
    random.Random(0).shuffle(labels)
    pages = [
        Example(id=row["id"], text=row["text"][:1500], label=label)
        for row, label in zip(rows, labels, strict=True)
    ]

    report = run(pages, augmentation="oversample")

    assert report.augmented.kept > 150
    assert balanced_accuracy(report) == pytest.approx(0.5, abs=0.06)
    assert sorted(p.id for p in report.folds.predictions) == sorted(page.id for page in pages)


def test_the_test_share_changes_nothing_but_its_own_results():
    pages = with_test_share(planted(high=16, low=24))
    flipped = {"high": "low", "low": "high"}
    tampered = [replace(p, label=flipped[p.label]) if p.side == "test" else p for p in pages]

    honest, other = run(pages), run(tampered)

    assert honest.test.calibrated.metrics["accuracy"].value == 1
    assert other.test.calibrated.metrics["accuracy"].value == 0
    assert replace(honest, test=None, provenance=None) == replace(other, test=None, provenance=None)


def test_near_duplicates_share_a_fold_even_when_nobody_said_so():
    pages = planted(sentences=8)
    twins = [replace(page, id=f"{page.id} again", text=f"{page.text} اليوم") for page in pages[:12]]

    folds = {p.id: p.fold for p in run(pages + twins).folds.predictions}

    assert all(folds[page.id] == folds[f"{page.id} again"] for page in pages[:12])


def test_a_page_that_repeats_a_test_page_and_a_page_left_out_are_never_learnt_from(fits):
    pages = with_test_share(planted())
    extra = [
        replace(pages[0], id="twin", side="develop"),
        replace(pages[1], id="out", side="left out"),
    ]

    report = run(pages + extra)

    assert not {page.id for cut, _ in fits for page in cut.train + cut.held_out} & {"twin", "out"}
    assert "nearly repeat a test page: 1" in notes(report)


def test_a_site_stays_in_one_fold_and_on_one_side_of_inner_cuts(fits):
    pages = planted(sites=15, high=30, low=30)

    report = run(pages, split="site")

    site = {page.id: page.site for page in pages}
    assert report.provenance.split == "site"
    assert len({p.group for p in report.folds.predictions}) == 15
    for cut, asked in fits:
        assert not {page.site for page in cut.train} & {site[page.id] for page in asked}


@pytest.mark.parametrize("sites", [0, 3])
def test_with_too_few_sites_the_split_is_by_page_and_the_report_says_so(sites):
    report = run(planted(sites=sites), split="site")

    assert report.provenance.split == "page"
    assert "Split by page" in notes(report)


def test_one_giant_site_makes_the_split_by_page():
    pages = [replace(p, site="giant" if i % 3 else p.id) for i, p in enumerate(planted())]

    assert run(pages, split="site").provenance.split == "page"


def test_runs_share_folds_whatever_their_recipe_or_the_order_of_pages(encoder):
    pages = planted()
    first = run(pages, folds=3, repeats=2)
    second = run(pages[::-1], folds=3, repeats=2, recipe="base", encoder=encoder)

    def folds(report):
        return {(p.id, p.repeat): p.fold for p in report.folds.predictions}

    assert folds(first) == folds(second)
    assert first.provenance.folds_digest == second.provenance.folds_digest
    assert any(folds(first)[page.id, 0] != folds(first)[page.id, 1] for page in pages)
    assert folds(run(pages, folds=3, repeats=2, seed=1)) != folds(first)


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ([], "at least 4 different pages"),
        (planted(high=20), "Every page to learn from is “high”"),
        (planted(high=3, low=20), "“high” has 3"),
        ([replace(planted()[0], id=str(n)) for n in range(9)] + planted(low=9), "“high” has 1"),
        (planted() + planted()[:1], "Two pages have the id “p0”"),
        (planted(high=9, low=9, unsure=9), "“unsure” is not one of the classes"),
    ],
)
def test_unusable_pages_are_refused_with_what_is_needed(pages, cause):
    with pytest.raises(Refused, match=cause):
        run(pages)


@pytest.mark.parametrize("recipe", ["tfidf-svm", "pca", "base"])
@pytest.mark.parametrize("folds", [2, 8])
def test_the_fewest_pages_allowed_do_train(encoder, recipe, folds):
    report = run(planted(high=4, low=4), recipe=recipe, encoder=encoder, folds=folds)

    assert len(report.folds.predictions) == 8


@pytest.mark.parametrize(("unit", "groups"), [("site", 3), ("page", 30)])
def test_the_test_share_is_drawn_over_the_unit_that_locked_it(unit, groups):
    pages = planted(sites=6, high=30, low=30)
    pages = [replace(page, side="test" if page.site < "site3" else "develop") for page in pages]

    report = run(pages, split="site", test_unit=unit)

    assert report.provenance.split == "page"
    assert len({p.group for p in report.test.predictions}) == groups


def test_tuning_that_cannot_keep_sites_apart_says_so(encoder):
    pages = planted(high=16, low=16)
    pages = [replace(page, site=f"site{index // 4}") for index, page in enumerate(pages)]
    options = {"split": "site", "folds": 2}

    crowded = run(pages, recipe="base", encoder=encoder, **options)

    assert crowded.provenance.split == "site"
    assert "tuning and calibration were split by page" in notes(crowded)
    assert notes(run(pages, **options)) == ""
