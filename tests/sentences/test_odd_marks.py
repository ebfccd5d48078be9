import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator.domain import presets, rubric_rules
from annotator.domain.agreement_sentences import SentencePanel, aspects
from annotator.domain.rubric import Review as Marks
from annotator.models.rounds import Review
from annotator.services import rounds
from tests import factories
from tests.sentences import helpers

TEXT = helpers.text_of(helpers.ENGLISH)
KEYS = helpers.keys_in(TEXT)


@pytest.fixture
def study(db):
    return helpers.make_study()


def with_last_principle(**changed):
    rubric = presets.built_in("honcode")
    principle, stance = rubric.items
    options = [*principle.options[:-1], replace(principle.options[-1], **changed)]
    return replace(rubric, items=[replace(principle, options=options), stance])


def test_a_principle_called_other_is_not_mistaken_for_anything_else():
    rubric = with_last_principle(key="other")
    reviews = [Marks("1", "a", {"0-5": "other"}), Marks("1", "b", {"0-5": "none"})]

    found = SentencePanel(rubric, reviews).on(aspects(rubric)[-2])

    assert found.statistics["percent_agreement"].value == 0


def test_a_mark_cannot_rule_a_page_out():
    (problem,) = rubric_rules.problems(with_last_principle(rules_out=True))

    assert "cannot leave its page out" in str(problem)


def test_reviews_that_list_different_sentences_can_be_settled(client, study, lead, reviewers):
    factories.make_page(study, TEXT)
    round_ = factories.start_round(study, reviewers, sample_size=1)
    # As a file may give them.
    listed = [{KEYS[0]: "authority", KEYS[1]: "none"}, {KEYS[4]: "attribution"}]
    for assignment, marks in zip(round_.assignments.order_by("pk"), listed, strict=True):
        factories.submit(assignment, marks)
        Review._base_manager.filter(assignment=assignment).update(answers=marks)
    client.force_login(lead)
    url = reverse("compare", args=[round_.pages.get().pk])

    asked = [question.item.key for question, _ in client.get(url).context["differences"]]
    client.post(url, {f"item-{key}": "authority" for key in asked})

    assert asked == [KEYS[0], KEYS[4]]
    assert round_.pages.get().state == "settled"


def test_practice_gives_feedback_on_imported_marks_that_skip_sentences(
    client, study, lead, reviewers
):
    version, page = study.current_rubric(), factories.make_page(study, TEXT)
    factories.import_answers(
        by=lead, rubric_version=version, answers=[(page, {KEYS[0]: "authority"})]
    )
    settings = {"reviewers": reviewers[:1], "size": 1, "pass_mark": 80, "seed": 1}
    assignment = rounds.start_practice(
        by=lead, rubric_version=version, **settings
    ).assignments.get()
    factories.submit(assignment, {KEYS[0]: "authority", KEYS[1]: "authority"})
    client.force_login(reviewers[0])

    assert "ones: 1 of 2." in client.get(reverse("review-feedback", args=[assignment.pk])).text
