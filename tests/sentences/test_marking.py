import json

import pytest
from django.urls import reverse

from annotator.domain import sentences
from annotator.models.studies import ConsensusRule
from annotator.services import practice, rounds
from language.messages import Refused
from tests import factories
from tests.sentences import helpers
from tests.sentences.helpers import ENGLISH, next_of

TEXT = helpers.text_of(ENGLISH)
KEYS = helpers.keys_in(TEXT)
RIGHT = dict(zip(KEYS, ENGLISH.values(), strict=True))


@pytest.fixture
def study(db):
    study = helpers.make_study()
    factories.make_page(study, TEXT)
    return study


def reviewed_twice(study, reviewers, **settings):
    """The reviewers differ on the second and third sentences."""
    round_ = factories.start_round(study, reviewers, sample_size=1, **settings)
    first, second = round_.assignments.order_by("pk")
    factories.submit(first, RIGHT)
    factories.submit(second, RIGHT | {KEYS[1]: "authority", KEYS[2]: "complementarity:negative"})
    return round_.pages.get()


def post(client, url, assignment, marks, tab="one"):
    fields = {"marks": json.dumps(marks), "tab": tab, "version": 0, "sequence": 1}
    return client.post(reverse(url, args=[assignment.pk]), fields)


def test_unmarked_sentences_are_stored_as_none_with_their_offsets(client, study, reviewers):
    round_ = factories.start_round(study, reviewers[:1], sample_size=0)
    client.force_login(reviewers[0])

    post(client, "review", next_of(reviewers[0], round_), {KEYS[4]: "attribution"})

    stored = helpers.quoted(TEXT, round_.pages.get().consensus.answers)
    assert stored == dict.fromkeys(ENGLISH, "none") | {list(ENGLISH)[4]: "attribution"}


@pytest.mark.parametrize(
    "marks", [{"1-2": "authority"}, {KEYS[0]: "complementarity"}, {"x": "none"}, [1], {KEYS[0]: 1}]
)
def test_marks_that_do_not_fit_the_page_are_refused(client, study, reviewers, marks):
    round_ = factories.start_round(study, reviewers[:1], sample_size=0)
    assignment = next_of(reviewers[0], round_)
    client.force_login(reviewers[0])

    assert post(client, "review-draft", assignment, marks).status_code == 422
    assert 'role="alert"' in post(client, "review", assignment, marks).text
    assert not round_.pages.get().consensus


def test_a_new_splitter_changes_neither_old_answers_nor_a_page_in_review(
    study, reviewers, monkeypatch
):
    round_ = factories.start_round(study, reviewers[:2], sample_size=1)
    first, second = round_.assignments.all()
    factories.submit(first, RIGHT)
    monkeypatch.setattr(sentences, "sentence_spans", lambda text: [(0, len(text))])

    factories.submit(second, RIGHT)

    assert helpers.quoted(TEXT, round_.pages.get().consensus.answers) == ENGLISH


def test_a_stale_tab_keeps_both_versions_and_quotes_the_sentence(client, study, reviewers):
    assignment = next_of(reviewers[0], factories.start_round(study, reviewers[:1], sample_size=0))
    client.force_login(reviewers[0])
    post(client, "review-draft", assignment, {KEYS[0]: "authority"})

    stale = post(client, "review-draft", assignment, {KEYS[0]: "attribution"}, tab="two")

    conflict = client.get(reverse("review", args=[assignment.pk])).context["conflict"]
    assert stale.status_code == 409
    assert [(item.label["en"], *marks) for item, *marks in conflict["answers"]] == [
        (next(iter(ENGLISH)), "authority", "attribution")
    ]


def test_the_lead_decides_only_the_sentences_that_differ(client, study, reviewers):
    page = reviewed_twice(study, reviewers[:2])
    client.force_login(factories.lead_of(study))
    url = reverse("compare", args=[page.pk])

    asked = [question.item.key for question, _ in client.get(url).context["differences"]]
    half = client.post(url, {f"item-{KEYS[1]}": "none"})
    client.post(url, {f"item-{key}": RIGHT[key] for key in asked})

    page.refresh_from_db()
    assert asked == KEYS[1:3]
    assert "Choose an answer for" in half.text
    assert page.consensus.answers == RIGHT


@pytest.mark.parametrize(
    ("stance", "state"), [("positive", "settled"), ("noncommittal", "differs")]
)
def test_a_third_reviewer_decides_the_disputed_sentences_blind(
    client, study, reviewers, stance, state
):
    page = reviewed_twice(study, reviewers[:3], consensus_rule=ConsensusRule.THIRD_REVIEWER)
    third = next(one for one in reviewers[:3] if not page.assignments.filter(reviewer=one))
    assignment = next_of(third, page.round)
    client.force_login(third)

    shown = client.get(reverse("review", args=[assignment.pk])).context
    with pytest.raises(Refused, match="no answer yet"):
        factories.submit(assignment, {KEYS[1]: "none"})
    factories.submit(assignment, {KEYS[1]: "none", KEYS[2]: f"complementarity:{stance}"})

    page.refresh_from_db()
    assert (sorted(shown["asked"].keys), shown["marks"]) == (sorted(KEYS[1:3]), "{}")
    assert page.state == state
    assert state == "differs" or page.consensus.answers == RIGHT
    assert len(client.get(reverse("compare", args=[page.pk])).context["differences"]) == 2
    client.force_login(factories.lead_of(study))
    methods = client.get(reverse("report", args=[study.pk])).text
    assert "marked only the sentences" in methods and "The sentence was its unit" in methods


def test_practice_counts_only_sentences_that_someone_marked(client, study, reviewers):
    lead = factories.lead_of(study)
    factories.review_all(
        factories.start_round(study, reviewers[:1], sample_size=0), reviewers[0], lambda _: RIGHT
    )
    settings = {"reviewers": reviewers[1:2], "size": 1, "pass_mark": 80, "seed": 1}
    round_ = rounds.start_practice(by=lead, rubric_version=study.current_rubric(), **settings)
    assignment = next_of(reviewers[1], round_)

    factories.submit(assignment, {KEYS[0]: "authority"})

    client.force_login(reviewers[1])
    assert practice.marks(lead, round_)[reviewers[1].pk].share == 1 / 4
    assert "ones: 1 of 4." in client.get(reverse("review-feedback", args=[assignment.pk])).text


def test_the_dashboard_leads_from_a_principle_to_the_sentence_in_dispute(client, study, reviewers):
    reviewed_twice(study, reviewers[:2])
    client.force_login(factories.lead_of(study))

    for name in ("agreement", "agreement-pairs", "agreement-reviewers", "agreement-table"):
        assert "Total score" not in client.get(reverse(name, args=[study.pk])).text
    url, item = reverse("agreement-item", args=[study.pk]), {"item": "principle:authority"}
    cells = [{"row": "_other", "column": "authority"}, {"row": "authority", "column": "_other"}]
    behind = [row[3] for cell in cells for row in client.get(url, item | cell).context["behind"]]

    assert behind == [list(ENGLISH)[1]]
    assert client.get(url, item).context["found"].statistics["percent_agreement"].value == (
        pytest.approx(5 / 6)
    )
