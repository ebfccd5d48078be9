"""Putting a study straight into Miyar's database, far sooner than a team could."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, OuterRef
from django.test import Client
from django.urls import reverse

from annotator.models.accounts import User
from annotator.models.jobs import Job
from annotator.models.pages import Page, Snapshot
from annotator.models.rounds import Assignment, Consensus, Review, Round, RoundPage
from annotator.models.studies import Change, Member, Study
from annotator.sample.pages import misread
from annotator.services import rounds, studies
from annotator.services.collection.pages import new_page
from annotator.services.learning import plans
from benchmarks import pages
from language.messages import message

BATCH = 2000
SIGNATURE_BYTES = 512


def add_study(reviewers: int) -> tuple[Study, User, list[User]]:
    """The study, its lead, who is an admin, and its reviewers."""
    first = User.objects.count()
    lead, *team = (
        User.objects.create(
            name=f"Member {n}", email=f"member-{n}@example.org", is_admin=n == first
        )
        for n in range(first, first + reviewers + 1)
    )
    study = Study(name=f"Study {first}")
    studies.create_study(by=lead, study=study, terms=studies.PUBLISHED_TERMS, rubric=pages.RUBRIC)
    Member.objects.bulk_create(Member(study=study, user=user, role="reviewer") for user in team)
    # So that closing a round trains nothing.
    plans.choose(by=lead, study=study, pairs=[])
    return study, lead, team


def add_pages(study: Study, count: int) -> None:
    terms, invented, rng = cycle(study.terms.all()), pages.invent(count), random.Random(0)
    while batch := list(islice(invented, BATCH)):
        rows = Page.objects.bulk_create(
            new_page(
                study,
                page.url,
                text=page.text,
                key=page.id,
                given_id=page.id,
                title=page.title,
                term=next(terms),
                decision=Page.Decision.INCLUDED,
            )
            for page in batch
        )
        # The texts are no copies of each other, and neither are random signatures.
        Snapshot.objects.bulk_create(
            Snapshot(page=row, text=page.text, signature=rng.randbytes(SIGNATURE_BYTES))
            for row, page in zip(rows, batch, strict=True)
        )
    study.pages.update(snapshot=Snapshot.objects.filter(page=OuterRef("pk")).values("pk"))


def start_round(study: Study, lead: User, team: Sequence[User], **sizes: Any) -> Round:
    version = study.current_rubric()
    return rounds.start_round(
        by=lead, rubric_version=version, reviewers=team, seed=1, hold_rest=False, **sizes
    )


@transaction.atomic
def review_and_settle(round_: Round, count: int) -> None:
    """Leave the first `count` pages of the round as if they had been reviewed and settled."""
    patterns, rng = [page.answers for page in pages.invent(pages.PATTERNS)], random.Random(0)
    rows = round_.pages.order_by("pk").values_list("pk", "page__given_id")[:count]
    truth = {pk: patterns[int(name.split("-")[1]) % len(patterns)] for pk, name in rows}
    done = round_.assignments.filter(round_page__lte=max(truth))
    team, untaken = round_.reviewers.all(), list(done.filter(reviewer=None).values_list("pk"))
    for place, user in enumerate(team):
        done.filter(pk__in=[pk for (pk,) in untaken[place :: len(team)]]).update(reviewer=user)
    written = [
        Review(
            assignment_id=pk,
            revision=1,
            is_blind=True,
            answers=misread(pages.RUBRIC, truth[page], rng),
        )
        for pk, page in done.values_list("pk", "round_page")
    ]
    Review.objects.bulk_create(written, batch_size=BATCH)
    review = Review.objects.filter(assignment=OuterRef("pk")).values("pk")
    done.update(review=review, blind_review=review, state=Assignment.State.DONE, seconds=120)
    Consensus.objects.bulk_create(
        [Consensus(round_page_id=pk, answers=given, how="lead") for pk, given in truth.items()],
        batch_size=BATCH,
    )
    settled = Consensus.objects.filter(round_page=OuterRef("pk")).values("pk")
    round_.pages.filter(pk__lte=max(truth)).update(state=RoundPage.State.SETTLED, consensus=settled)
    Change.objects.bulk_create(
        [
            Change(study=round_.study, by_id=user, what=message("Reviewed “%(page)s”.", page=title))
            for user, title in done.values_list("reviewer", "round_page__page__title")
        ],
        batch_size=BATCH,
    )


def session_of(user: User) -> str:
    client = Client()
    client.force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def ready_to_review(count: int, reviewers: int, sample: int = 0) -> dict[str, Any]:
    """A new study's open round, and a signed-in session for each reviewer."""
    study, lead, team = add_study(reviewers)
    add_pages(study, count)
    round_ = start_round(study, lead, team, sample_size=sample)
    return {"round": round_.pk, "sessions": [session_of(user) for user in team]}


def stored_reviews(round_id: int) -> dict[str, Any]:
    """What the round holds, for checking against what the server acknowledged."""
    assignments = Assignment.objects.filter(round=round_id)
    reviews = Review.objects.filter(assignment__round=round_id)
    people = assignments.values("round_page").annotate(people=Count("reviewer", distinct=True))
    return {
        "reviews": list(reviews.order_by("pk").values_list("assignment", "answers")),
        "assignments": assignments.count(),
        "reviewers_a_page": Counter(row["people"] for row in people),
        "states": Counter(RoundPage.objects.filter(round=round_id).values_list("state", flat=True)),
    }


def ready_to_import() -> dict[str, Any]:
    study, lead, _ = add_study(reviewers=0)
    path = reverse("import", args=[study.pk])
    return {"study": study.pk, "path": path, "session": session_of(lead)}


def stored_texts(study_id: int) -> list[str]:
    """Once the search for copies has ended, so that it slows nothing else that is timed."""
    while any(job.is_active for job in Job.objects.filter(study=study_id)):
        time.sleep(0.5)
    return list(Page.objects.filter(study=study_id).values_list("snapshot__text", flat=True))


def ready_to_export(count: int) -> dict[str, Any]:
    study, lead, team = add_study(reviewers=1)
    add_pages(study, count)
    round_ = start_round(study, lead, team, sample_size=0)
    review_and_settle(round_, count)
    rounds.close_round(by=lead, round_=round_)
    path = reverse("dataset-download", args=[study.dataset_versions.get().pk])
    return {"path": f"{path}?format=csv", "session": session_of(lead)}
