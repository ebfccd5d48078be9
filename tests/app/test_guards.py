"""Walks every address as every kind of person. A new address is for leads until listed here."""

import pytest
from django.test import Client
from django.urls import reverse

from annotator.models.accounts import User
from annotator.models.rounds import Assignment
from annotator.services import rounds
from tests import factories
from tests.app.addresses import addresses, full_study, visit

ADMINS, OWNER = {"admin"}, {"owner"}
LEADS = ADMINS | {"lead"}
MEMBERS = LEADS | {"owner", "colleague"}
SIGNED_IN = MEMBERS | {"outsider"}
EVERYONE = SIGNED_IN | {"signed out"}
OPEN_TO = {
    **dict.fromkeys(["sign-in", "sign-out", "language", "join", "health"], EVERYONE),
    **dict.fromkeys(["home", "account", "tokens", "api-docs"], SIGNED_IN),
    # The outsider leads another study.
    **dict.fromkeys(["study-new", "study-sample", "study-import"], LEADS | {"outsider"}),
    **dict.fromkeys(["study", "review-next", "my-reviews"], MEMBERS),
    **dict.fromkeys(
        ["compare", "compare-comment", "snapshot-view", "snapshot-original"], LEADS | OWNER
    ),
    **dict.fromkeys(
        ["review", "review-draft", "review-version", "review-skip", "review-flag"], OWNER
    ),
    # The one token is the admin's own.
    "token-revoke": ADMINS,
    # This walk has no practice review, and posts no file to remove.
    "review-feedback": set(),
    "search-remove-file": set(),
    **dict.fromkeys(["server", "person-deactivate", "person-reactivate", "person-role"], ADMINS),
    **dict.fromkeys(
        ["people", "password-link", "search-accounts", "search-account-remove", "unpin", "run-pin"],
        ADMINS,
    ),
}


def gets_in(user, url):
    for method in ("get", "post"):
        client = Client()
        if user:
            client.force_login(user)
        response = visit(client, method, url)
        assert response.status_code < 500, url
        sent_to_sign_in = "/sign-in/?next=" in response.headers.get("Location", "")
        if response.status_code not in (403, 404, 405) and not sent_to_sign_in:
            return True
    return False


@pytest.mark.django_db(transaction=True)
def test_every_address_lets_in_exactly_who_it_should(admin):
    study = full_study(admin)
    User.objects.update(is_active=True)
    assignment = Assignment.objects.filter(round_page__state="differs").earliest("pk")
    page = assignment.round_page
    people = {
        "admin": admin,
        "lead": factories.make_user("Lead", study=study, role="lead"),
        "owner": assignment.reviewer,
        "colleague": factories.make_user("Colleague", study=study),
        "outsider": factories.lead_of(factories.make_study()),
        "signed out": None,
    }
    rows = {"assignment": assignment, "round_page": page, "snapshot": page.snapshot}

    wrong = {}
    for address in addresses(**rows):
        admitted = {role for role, user in people.items() if gets_in(user, address.url)}
        if admitted != OPEN_TO.get(address.name, LEADS):
            wrong[address.name] = admitted

    assert not wrong


def test_practice_feedback_is_for_its_reviewer_after_submitting(client, study, lead, reviewers):
    version = study.current_rubric()
    settled = [(factories.make_page(study), factories.answers(version.rubric))]
    factories.import_answers(by=lead, rubric_version=version, answers=settled)
    practice = rounds.start_practice(
        by=lead, rubric_version=version, reviewers=reviewers[:1], size=1, pass_mark=80, seed=1
    )
    assignment = practice.assignments.get()
    url = f"/reviews/{assignment.pk}/feedback/"
    assert not gets_in(reviewers[0], url)

    factories.submit(assignment, settled[0][1])

    assert [gets_in(user, url) for user in (reviewers[0], reviewers[1], lead)] == [
        True,
        False,
        False,
    ]


def test_a_buttons_address_says_that_nothing_was_changed(study, lead, client):
    client.force_login(lead)

    response = client.get(reverse("pages-change", args=[study.pk]))

    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "Nothing was changed" in response.text
