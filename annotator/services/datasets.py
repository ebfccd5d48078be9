"""Freezing a dataset version: scores, labels and the test share."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from msgspec.structs import astuple

from annotator.domain import locked_share, scoring
from annotator.domain.batches import batches
from annotator.domain.locked_share import Candidate
from annotator.domain.rubric import Answers, Rubric
from annotator.models import bulk, statistics
from annotator.models.accounts import User
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.pages import Page, Snapshot
from annotator.models.rounds import Assignment, Consensus, Round, RoundPage
from annotator.models.studies import Study
from annotator.services import history
from annotator.services.sentences import dataset as sentences
from language import near_duplicates
from language.messages import message

# By a page's id.
Sides = dict[int, str]
_DECIDED = Q(state=RoundPage.State.SETTLED) | Q(
    left_out__in=[RoundPage.LeftOut.BY_LEAD, RoundPage.LeftOut.RULED_OUT]
)


class Frozen(msgspec.Struct):
    """A dataset page in the making. A model for each would hold the study's lock much longer."""

    round_page_id: int
    page_id: int
    snapshot_id: int
    answers: Answers
    raw: float | None = None
    normalized: float | None = None
    label: str = ""
    group: int = 0
    side: str = ""


def in_force(pages: QuerySet[RoundPage]) -> QuerySet[RoundPage]:
    """Those that are settled, and that no second look among them has replaced or ruled out."""
    later = pages.filter(
        _DECIDED, round__is_second_look=True, page=OuterRef("page"), pk__gt=OuterRef("pk")
    )
    return pages.filter(~Exists(later), state=RoundPage.State.SETTLED)


def digests_for(round_: Round) -> dict[int, str]:
    """Of the texts that closing it will probably freeze. Reading them all needs no lock."""
    settled = RoundPage.objects.filter(
        Q(round=round_) | Q(round__closed_at__isnull=False),
        round__rubric_version__in=round_.rubric_version.wordings(),
        state=RoundPage.State.SETTLED,
    )
    return _digests(set(settled.values_list("snapshot", flat=True)))


def freeze(
    *, by: User, round_: Round, digests: dict[int, str] | None = None
) -> DatasetVersion | None:
    """A new version of all settled pages so far, or None if there are none or nothing changed."""
    study, rubric = round_.study, round_.rubric
    # A reopened round's pages stay in: only their lead can take settled answers away.
    counted = RoundPage.objects.filter(
        Q(round__closed_at__isnull=False) | Q(round__dataset_versions__isnull=False),
        ~Q(round__kind__in=Round.ASIDE),
        round__rubric_version__in=round_.rubric_version.wordings(),
        page__decision=Page.Decision.INCLUDED,
    )
    settled = RoundPage.objects.filter(pk__in=in_force(counted))
    columns = settled.order_by("page").values_list("pk", "page", "snapshot", "consensus__answers")
    rows = [Frozen(*row) for row in columns]
    if not rows:
        return None
    cutoff, left_out = _label(rubric, rows), _left_out(counted, rows)
    unit = _lock_test_share(study, rows)
    digests = digests or {}
    unread = {row.snapshot_id for row in rows} - digests.keys()
    content_hash = _content_hash(rows, digests | _digests(unread))
    versions = study.dataset_versions.order_by("number")
    own = versions.filter(rubric_version__in=round_.rubric_version.wordings()).last()
    if own and (own.content_hash, own.left_out) == (content_hash, left_out):
        return None
    last, labels = versions.last(), Counter(row.label for row in rows if row.label)
    version = study.dataset_versions.create(
        number=last.number + 1 if last else 1,
        round=round_,
        rubric_version=round_.rubric_version,
        cutoff=cutoff,
        unit=unit,
        content_hash=content_hash,
        size=len(rows),
        high=labels["high"],
        low=labels["low"],
        answered=_answered(rubric, rows, labels),
        left_out=left_out,
        test_size=sum(row.side == DatasetPage.Side.TEST for row in rows),
    )
    bulk.insert(DatasetPage(version=version), Frozen.__struct_fields__, [*map(astuple, rows)])
    statistics.after_adding(len(rows), DatasetPage, RoundPage, Consensus)
    history.record(study, by, message("Froze dataset version %(number)s.", number=version.number))
    return version


def _label(rubric: Rubric, rows: Sequence[Frozen]) -> scoring.Cutoff:
    """Set each row's score and label. A page that is marked by sentence has neither."""
    if rubric.unit == "sentence":
        return scoring.fit_cutoff(rubric, [])
    scorer = scoring.Scorer(rubric)
    raws = [scorer(row.answers) for row in rows]
    cutoff = scoring.fit_cutoff(rubric, raws)
    normalized, label = cache(cutoff.normalized), cache(cutoff.label)
    for row, raw in zip(rows, raws, strict=True):
        row.raw, row.normalized = None if raw is None else float(raw), normalized(raw)
        row.label = label(raw) or cutoff.label_of(scorer, row.answers) or ""
    return cutoff


def _answered(rubric: Rubric, rows: Sequence[Frozen], labels: Counter[str]) -> dict[str, int]:
    if rubric.unit == "sentence":
        return sentences.counts(rubric, [row.answers for row in rows])
    return dict(labels) if rubric.label_item else {}


def _left_out(counted: QuerySet[RoundPage], rows: Sequence[Frozen]) -> dict[str, int]:
    """Each page that is not in the dataset counts once, for the last reason that it was given."""
    out = counted.exclude(left_out__in=["", RoundPage.LeftOut.UNFINISHED])
    reasons = dict(out.order_by("pk").values_list("page", "left_out"))
    kept = {row.page_id for row in rows}
    return dict(Counter(why for page, why in reasons.items() if page not in kept))


def _lock_test_share(study: Study, rows: Sequence[Frozen]) -> str:
    """Set each row's group and side. A page's side holds across versions and rubrics."""
    before = DatasetPage.objects.filter(version__study=study)
    earlier = dict(before.values_list("page", "side").distinct())
    # Pages that have since dropped out still hold their site and their copies to a side.
    wanted = set(before.values_list("snapshot", flat=True)) | {row.snapshot_id for row in rows}
    snapshots = Snapshot.objects.filter(page__study=study).order_by("page", "pk")
    found = {
        page: (site, bytes(signature))
        for pk, page, site, signature in snapshots.values_list(
            "pk", "page", "page__site", "signature"
        ).iterator()
        if pk in wanted
    }
    copies = near_duplicates.groups([signature for _, signature in found.values()])
    groups = dict(zip(found, copies, strict=True))
    labels = {row.page_id: row.label for row in rows}
    helped = Assignment.objects.filter(round__study=study, is_assisted=True)
    assisted = set(helped.values_list("round_page__page", flat=True))
    checked = RoundPage.objects.filter(round__study=study, round__kind=Round.Kind.VALIDATION)
    assisted.update(checked.values_list("page", flat=True))
    candidates = [
        Candidate(page, site, groups[page], labels.get(page, ""), page in assisted)
        for page, (site, _) in found.items()
    ]
    given = dict(study.pages.exclude(given_side="").values_list("pk", "given_side"))
    first = study.dataset_versions.order_by("number").first()
    unit = first.unit if first else _first_unit(candidates, given)
    earlier = _unlocked(given, candidates, unit, earlier) | earlier
    sides = locked_share.assign_sides(candidates, unit, earlier, seed=0)
    for row in rows:
        row.group, row.side = groups[row.page_id], sides[row.page_id]
    return unit


def _digests(snapshots: set[int]) -> dict[int, str]:
    return {
        pk: hashlib.sha256(text.encode()).hexdigest()
        for batch in batches(sorted(snapshots))
        for pk, text in Snapshot.objects.filter(pk__in=batch).values_list("pk", "text")
    }


def _first_unit(pages: Sequence[Candidate], given: Sides) -> str:
    """An imported split that has a site on both sides is a split by page."""
    tested = {page.site for page in pages if page.site and given.get(page.id) == locked_share.TEST}
    if any(page.site in tested and given.get(page.id) == locked_share.DEVELOP for page in pages):
        return locked_share.PAGE
    return locked_share.choose_unit(pages)


def _unlocked(given: Sides, pages: Sequence[Candidate], unit: str, locked: Sides) -> Sides:
    """The imported sides that stand. A page tied to one that is already locked follows that."""
    ties = {tie for page in pages if page.id in locked for tie in page.ties(unit)}
    return {p.id: given[p.id] for p in pages if p.id in given and ties.isdisjoint(p.ties(unit))}


def _content_hash(rows: Sequence[Frozen], digests: dict[int, str]) -> str:
    """Depends on what the rows hold and not on their ids, so it is the same on any installation."""
    lines = sorted(
        msgspec.json.encode(
            [digests[row.snapshot_id], row.answers, row.raw, row.label, row.side], order="sorted"
        )
        for row in rows
    )
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
