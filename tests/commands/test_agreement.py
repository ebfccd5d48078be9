import json

import pytest

from tests.domain.builders import answers_summing_to


def measure(miyar, ratings, scale, *options):
    """Takes a row of answers for each page, and gives the one item's statistics."""
    rows = [
        [page, f"reviewer {who}", "" if answer is None else answer]
        for page, answers in enumerate(ratings)
        for who, answer in enumerate(answers)
    ]
    table = miyar.table(["page", "reviewer", "item"], *rows)
    scale = ",".join(map(str, scale))
    return miyar.json("agreement", table, "--scale", scale, *options)["items"]["item"]


def test_every_reference_value_is_reproduced(miyar, shared):
    cases = json.loads((shared / "reference/agreement.json").read_text())["cases"]
    assert len(cases) >= 15

    for case in cases:
        options = [] if case["ordered"] else ["--nominal"]
        found = measure(miyar, case["ratings"], case["categories"], *options)

        values = {name: found[name]["value"] for name in case["expected"]}
        assert values == pytest.approx(case["expected"], abs=1e-6), case["name"]
        for name, known in case.get("uncertainty", {}).items():
            ours = [found[name][field] for field in ("standard_error", "low", "high")]
            theirs = [known["expected"][f] for f in ("standard_error", "lower_95", "upper_95")]
            assert ours == pytest.approx(theirs, abs=1e-6)


def test_sparse_ratings_by_519_raters(miyar, shared):
    table = shared / "data/credibility-ratings.csv"

    items = miyar.json("agreement", table, "--scale", "1,2,3,4,5")["items"]

    assert list(items) == ["credibility", "presentation", "knowledge", "intentions", "completeness"]
    assert round(items["credibility"]["alpha_interval"]["value"], 3) == 0.310
    assert items["credibility"]["pages"] == 600
    assert items["credibility"]["recommended"] == "alpha_ordinal"
    assert "not used: category" in miyar.remarks


@pytest.mark.parametrize("options", [[], ["--nominal"]])
def test_a_blank_is_not_a_category(miyar, options):
    by_reviewer = [(1, 1, 2), (1, 1, None), (None, 1, 2)]

    found = measure(miyar, list(zip(*by_reviewer, strict=True)), [1, 2], *options)

    assert found["alpha_nominal"]["value"] == 1


def test_one_answer_throughout_leaves_kappa_undefined_with_the_reason(miyar):
    found = measure(miyar, [(0, 0)] * 5, [0, 1])

    assert found["percent_agreement"]["value"] == 1
    assert found["percent_agreement"]["low"] < 0.6
    assert found["cohen_kappa"]["value"] is None
    assert "Every answer is the same" in found["cohen_kappa"]["reason"]


def test_a_page_with_one_review_is_not_counted(miyar):
    found = measure(miyar, [(1, 2), (1, None)], [1, 2, 3])

    assert found["pages"] == 1
    assert found["percent_agreement"]["value"] == 0
    assert found["percent_agreement"]["low"] is None


def test_weights_follow_the_declared_scale_where_nobody_used_3(miyar):
    found = measure(miyar, [(1, 1), (2, 4), (4, 4), (5, 5)], [1, 2, 3, 4, 5])

    # The reviewers are 2 steps apart in all, and 28 over the 16 pairings that chance makes.
    assert found["cohen_kappa_linear"]["value"] == pytest.approx(1 - (2 / 4) / (28 / 16))


def reviews_with_totals(miyar, totals):
    rows = [
        [page, who, *answers_summing_to(total).values()]
        for page, by in enumerate(totals)
        for who, total in by.items()
    ]
    return miyar.table(["page", "reviewer", *answers_summing_to(6)], *rows)


def test_the_default_rubric_adds_the_total_and_the_label(miyar):
    totals = [{"Huda": a, "Omar": b} for a, b in [(9, 7), (16, 13), (20, 19), (28, 26)]]
    table = reviews_with_totals(miyar, totals)

    result = miyar.json("agreement", table)

    assert len(result["items"]) == 15
    assert result["total"]["recommended"] == "icc_2_1"
    assert result["total"]["bland_altman"]["bias"]["value"] == 2
    assert result["label"]["cutoff"] == 14
    assert result["label"]["percent_agreement"]["value"] == 0.75
    assert "ICC(2,1)" in miyar.text("agreement", table)
    assert "Gwet's AC2" in miyar.text("agreement", table, "--all")


def test_a_rubric_with_some_items_missing_gives_those_present_and_no_total(miyar):
    table = miyar.table(["url", "rater", "authorship"], ["x", "a", "yes"], ["x", "b", "نعم"])

    result = miyar.json("agreement", table)

    assert result["items"]["authorship"]["percent_agreement"]["value"] == 1
    assert result["total"] is None
    assert "no total score" in miyar.remarks


def test_an_answer_off_the_scale_is_refused_unless_its_column_is_ignored(miyar):
    header = ["page", "reviewer", "clear", "minutes"]
    table = miyar.table(header, [1, "a", 1, 2], [1, "b", 2, 14])

    assert "Row 3, column “minutes”: “14”" in miyar.refusal("agreement", table, "--scale", "1,2")
    result = miyar.json("agreement", table, "--scale", "1,2", "--ignore", "minutes")
    assert list(result["items"]) == ["clear"]


@pytest.mark.parametrize(
    ("rows", "options", "said"),
    [
        ([[1, "Sara", 1], [1, "sara ", 2]], ["--scale", "1,2"], "Rows 2 and 3 both hold"),
        ([[1, "", 1]], ["--scale", "1,2"], "Row 2, column “reviewer” is blank"),
        ([[1, "a", 1]], ["--scale", "1,1.0"], "different answers"),
        ([[1, "a", 1]], ["--scale", "yes,no"], "No column holds answers"),
        ([[1, "a", 1]], [], "--scale 1,2,3,4,5"),
        ([[1, "a", 1]], ["--nominal"], "go with --scale"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_the_cause(miyar, rows, options, said):
    table = miyar.table(["page", "reviewer", "x"], *rows)

    assert said in miyar.refusal("agreement", table, *options)


def test_corrected_reviews_of_an_export_are_pointed_out(miyar):
    rows = [[page, who, int(page + who > 0), page] for page in (0, 1) for who in (0, 1)]

    miyar.text("agreement", miyar.table(["id", "reviewer", "blind", "authorship"], *rows))

    assert "corrected later: 1. Agreement may come out too high" in miyar.remarks
