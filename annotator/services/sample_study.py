"""Adding the sample study, by the same steps that a real team takes."""

import random
import secrets
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.utils.translation import gettext

from annotator import access
from annotator.domain import presets
from annotator.domain.review import Work
from annotator.domain.rubric import Answers
from annotator.models.accounts import User
from annotator.models.pages import OFF_TOPIC, Page
from annotator.models.rounds import Round, RoundPage
from annotator.models.searches import ENGINES, Hit, Search
from annotator.models.studies import Member, Study
from annotator.sample import pages as sample
from annotator.services import assignments, consensus, reviews, rounds, studies
from annotator.services.collection import ranks, texts
from annotator.services.learning import plans

NAME = "دراسة تجريبية · Sample study"
FIRST_ROUND, DOUBLE_CODED, SECOND_ROUND, EXCLUDED = 60, 24, 10, 2


@transaction.atomic
def add(*, by: User | None) -> Study:
    """A closed round with its run queued, and an open one to try. `by` is None for a command."""
    if by:
        access.require_study_creator(by)
    rng, rubric = random.Random(15), presets.built_in(presets.DEFAULT)
    names = (
        gettext("Simulated lead"),
        gettext("Simulated reviewer A"),
        gettext("Simulated reviewer B"),
    )
    lead, *team = map(_simulated, names)
    study = Study(name=NAME, double_coded=DOUBLE_CODED, is_sample=True)
    studies.set_up(lead=lead, study=study, terms=studies.PUBLISHED_TERMS, rubric=rubric)
    Member.objects.bulk_create(Member(study=study, user=u, role=Member.Role.REVIEWER) for u in team)
    plans.choose(by=lead, study=study, pairs=[("tfidf-svm", "none")])
    invented = sample.invent(rubric, FIRST_ROUND + SECOND_ROUND + EXCLUDED, rng)
    truth = _collect(lead, study, invented, rng)

    def start(size: int, sample_size: int) -> Round:
        return rounds.start_round(
            by=lead,
            rubric_version=study.current_rubric(),
            reviewers=team,
            size=size,
            sample_size=sample_size,
            seed=1,
            hold_rest=False,
        )

    first = start(FIRST_ROUND, DOUBLE_CODED)
    _review(first, team, (FIRST_ROUND + DOUBLE_CODED) // 2, truth, rng)
    for page in first.pages.filter(state=RoundPage.State.DIFFERS):
        consensus.settle(by=lead, page=page, choices=truth[page.page_id])
    rounds.close_round(by=lead, round_=first)
    _review(start(SECOND_ROUND, 3), team, 3, truth, rng)
    for user in [by] if by else User.objects.filter(is_admin=True):
        _let_in(user, study)
    return study


def welcome(admin: User) -> None:
    """Let the first admin into the samples that were added before there was one."""
    for study in Study.objects.filter(is_sample=True):
        _let_in(admin, study)


def _let_in(user: User, study: Study) -> None:
    Member.objects.create(study=study, user=user, role=Member.Role.LEAD)
    for round_ in study.rounds.filter(closed_at=None):
        assignments.add_reviewer(by=user, round_=round_, reviewer=user)


def _simulated(name: str) -> User:
    """An account that nobody can sign in to."""
    email = f"{secrets.token_hex(6)}@sample.invalid"
    user = User(name=name, email=email, is_active=False)
    user.set_unusable_password()
    user.save()
    return user


def _collect(
    lead: User, study: Study, invented: Sequence[sample.SamplePage], rng: random.Random
) -> dict[int, Answers]:
    terms = list(study.terms.all())
    written = [texts.Text(p.text, p.title, p.url, term=terms[p.term]) for p in invented]
    pages = texts.add_texts(by=lead, study=study, texts=written)
    study.pages.update(source=Page.Source.SEARCH)
    for term in terms:
        found = [page for page in pages if page.term == term]
        for engine, results in zip(
            ENGINES, (found, rng.sample(found, len(found) // 2)), strict=True
        ):
            search = Search.objects.create(
                study=study, term=term, engine=engine, language=study.language, depth=len(results)
            )
            search.files.create(name="Invented", status="ok", first_rank=1, last_rank=len(results))
            ranks.note_end(search)
            Hit.objects.bulk_create(
                Hit(search=search, page=page, rank=rank, url=page.url, title=page.title)
                for rank, page in enumerate(results, start=1)
            )
    reason = study.reasons.get(code=OFF_TOPIC)
    excluded = study.pages.filter(pk__in=[page.pk for page in pages[-EXCLUDED:]])
    excluded.update(decision=Page.Decision.EXCLUDED, reason=reason)
    return {page.pk: written.answers for page, written in zip(pages, invented, strict=True)}


def _review(
    round_: Round, team: Sequence[User], each: int, truth: Mapping[int, Answers], rng: random.Random
) -> None:
    for _ in range(each):
        for reviewer in team:
            pk = assignments.next_for(by=reviewer, round_=round_)
            assignment = access.own_assignment(reviewer, pk or 0)
            given = sample.misread(round_.rubric, truth[assignment.round_page.page_id], rng)
            tab = reviews.Tab("sample", assignment.version, seconds=rng.randint(70, 260))
            reviews.submit(by=reviewer, assignment=assignment, work=Work(given), tab=tab)
