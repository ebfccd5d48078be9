"""Which of a file's answers are new, and which clash with what the study has. Nothing is stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from annotator import access
from annotator.domain.batches import batches
from annotator.domain.review import Work
from annotator.domain.rubric import Answers
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Consensus, Review, Round, RoundPage
from annotator.models.studies import RubricVersion
from annotator.services import rounds
from annotator.services.collection import pages
from annotator.services.importing.reviewers import Reviewers
from annotator.tables.cells import excerpt
from annotator.tables.faults import FaultList
from annotator.tables.given import FINAL, Given
from language.messages import Message, Refused, message

Answered = Sequence[tuple[Page, list[Given]]]
DECIDED = (Consensus.How.LEAD, Consensus.How.IMPORTED)


@dataclass
class Addition:
    """What is new for one page. `round_page` is its place in an open round of imported answers."""

    page: Page
    given: list[Given]
    round_page: RoundPage | None = None

    @property
    def reviews(self) -> list[Given]:
        return [given for given in self.given if given.reviewer != FINAL]

    @property
    def final(self) -> Answers | None:
        return next((given.answers for given in self.given if given.reviewer == FINAL), None)


@dataclass
class _Known:
    """What the study has for one page, under one rubric."""

    round_page: RoundPage | None = None
    finals: list[Answers] = field(default_factory=list)
    works: dict[int, list[Work]] = field(default_factory=lambda: defaultdict(list))
    is_withheld: bool = False


def additions(
    by: User, version: RubricVersion, answered: Answered, people: Reviewers, faults: FaultList
) -> list[Addition]:
    found = []
    for batch in batches(_by_page(answered, people, faults)):
        known = _known(by, version, [one.page.pk for one in batch if one.page.pk])
        for one in batch:
            try:
                _keep_new(one, known[one.page.pk], people)
            except Refused as refusal:
                faults.add(refusal.message)
            else:
                found += [one] if one.given else []
    return found


def _by_page(answered: Answered, people: Reviewers, faults: FaultList) -> list[Addition]:
    """Several rows may lead to one page, and several spellings to one reviewer."""
    merged: dict[int | str, tuple[Page, dict[str, Given]]] = {}
    for named, givens in answered:
        page = pages.in_use(named)
        _, kept = merged.setdefault(page.pk or page.key, (page, {}))
        for given in givens:
            first = kept.setdefault(given.reviewer and people[given.reviewer].email, given)
            if first.works != given.works:
                differs = message(
                    "Rows %(first)s and %(row)s lead to the page “%(page)s” but give different "
                    "answers. Keep one.",
                    first=first.row,
                    row=given.row,
                    page=excerpt(str(page)),
                )
                faults.add(differs)
    return [Addition(page, list(kept.values())) for page, kept in merged.values() if kept]


def _known(by: User, version: RubricVersion, ids: list[int]) -> dict[int, _Known]:
    known: dict[int, _Known] = defaultdict(_Known)
    if not ids:
        return known
    # Pages left unfinished count too: a repeated file must not bring their reviews in twice.
    earlier = RoundPage.objects.filter(page__in=ids, round__rubric_version__in=version.wordings())
    earlier = earlier.exclude(round__kind__in=Round.ASIDE)
    taken = rounds.taken_by(version).filter(page__in=ids).select_related("round", "consensus")
    for round_page in taken.order_by("pk"):
        known[round_page.page_id].round_page = round_page
        if round_page.consensus:
            known[round_page.page_id].finals = [round_page.consensus.answers]
    imported = Consensus.objects.filter(round_page__in=taken, how=Consensus.How.IMPORTED)
    for page, answers in imported.values_list("round_page__page", "answers"):
        known[page].finals.append(answers)
    reviews = Review.objects.filter(assignment__round_page__in=earlier).values_list(
        "assignment__round_page__page", "assignment__reviewer", "answers", "highlights", "note"
    )
    for page, reviewer, answers, highlights, note in reviews:
        known[page].works[reviewer].append(Work(answers, highlights, note))
    # Whether a file's answers match a colleague's is itself something that blinding hides.
    compared = [pk for pk, one in known.items() if one.finals or one.works]
    shown = access.reveal(by, Page.objects.filter(pk__in=compared), page="pk")
    owed = access.awaited_from(by).filter(round_page__page__in=ids).values("round_page__page")
    withheld = Page.objects.filter(Q(pk__in=compared) & ~Q(pk__in=shown) | Q(pk__in=owed))
    for pk in withheld.values_list("pk", flat=True):
        known[pk].is_withheld = True
    return known


def _keep_new(one: Addition, known: _Known, people: Reviewers) -> None:
    if known.is_withheld:
        raise Refused.because(_in_a_round(one))
    one.given = [given for given in one.given if not _repeats(given, known, people)]
    if one.given and one.page.decision == Page.Decision.EXCLUDED:
        raise Refused(
            "Row %(row)s: “%(page)s” is excluded, so its answers would never reach a dataset. "
            "Include the page, or remove its row.",
            **_place(one, one.given[0]),
        )
    for given in one.reviews:
        if people[given.reviewer].pk in known.works:
            raise Refused(
                "Row %(row)s: the study already has a different review of “%(page)s” by "
                "%(reviewer)s.",
                reviewer=excerpt(given.reviewer),
                **_place(one, given),
            )
    if one.given and known.round_page:
        _require_open(one, known.round_page)
        one.round_page = known.round_page


def _repeats(given: Given, known: _Known, people: Reviewers) -> bool:
    if given.reviewer == FINAL:
        return given.answers in known.finals
    last, earlier = given.works[-1], known.works.get(people[given.reviewer].pk, [])
    return any(
        last.answers == work.answers
        and last.note in ("", work.note)
        and last.highlights in ([], work.highlights)
        for work in earlier
    )


def _require_open(one: Addition, round_page: RoundPage) -> None:
    is_decided = round_page.consensus and round_page.consensus.how in DECIDED
    if (
        round_page.round.kind != Round.Kind.IMPORTED
        or round_page.left_out == RoundPage.LeftOut.BY_LEAD
        or (one.final and is_decided)
    ):
        raise Refused.because(_in_a_round(one))
    if round_page.round.is_closed:
        raise Refused(
            "Row %(row)s: “%(page)s” is in round %(round)s. Reopen that round to add to it.",
            round=round_page.round.number,
            **_place(one, one.given[0]),
        )


def _in_a_round(one: Addition) -> Message:
    return message(
        "Row %(row)s: “%(page)s” is already in a round, so these answers cannot be imported "
        "for it.",
        **_place(one, one.given[0]),
    )


def _place(one: Addition, given: Given) -> dict[str, int | str]:
    return {"row": given.row, "page": excerpt(str(one.page))}
