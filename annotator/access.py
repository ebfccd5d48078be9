"""Roles and blinding: the one place that says who sees what."""

from typing import Any, Generic, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotator.models import bulk, statistics
from annotator.models.accounts import User
from annotator.models.datasets import DatasetPage, DatasetVersion, dropped_pages
from annotator.models.pages import Page, Snapshot
from annotator.models.prepared import prepared
from annotator.models.rounds import Assignment, Round, RoundPage, Sighting, happens_to_be_for
from annotator.models.studies import Member, Study

M = TypeVar("M", bound=Model)
_EVERY_ROW = Q(pk__isnull=False)


def studies(user: User) -> QuerySet[Study]:
    shown = Study.objects.filter(hidden_at=None)
    return shown if user.is_admin else shown.filter(members__user=user)


def study(user: User, study_id: int) -> Study:
    return get_object_or_404(studies(user), pk=study_id)


def is_lead(user: User, study: Study) -> bool:
    return user.is_admin or study.members.filter(user=user, role=Member.Role.LEAD).exists()


def can_create_study(user: User) -> bool:
    return user.is_admin or user.memberships.filter(role=Member.Role.LEAD).exists()


def require_lead(user: User, study: Study) -> None:
    if not is_lead(user, study):
        raise PermissionDenied(_("Only a lead of this study can do this."))


def require_study_creator(user: User) -> None:
    if not can_create_study(user):
        raise PermissionDenied(_("Only an admin or the lead of a study can create one."))


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise PermissionDenied(_("Only an admin can do this."))


def led_study(user: User, study_id: int) -> Study:
    found = study(user, study_id)
    require_lead(user, found)
    return found


def led(user: User, rows: type[M] | QuerySet[M], pk: int, *, via: str = "study") -> M:
    """A row of a study that the user leads. `via` is the path from the row to its study."""
    found: Any = get_object_or_404(rows, pk=pk, **{f"{via}__in": studies(user)})
    owner = found
    for step in via.split("__"):
        owner = getattr(owner, step)
    require_lead(user, owner)
    return found


def own_assignments(user: User, only: int | None = None) -> QuerySet[Assignment]:
    """Leaving a study ends access to its assignments at once; being an admin gives none."""
    own = Q(reviewer=user) if only is None else Q(happens_to_be_for(user), pk=only)
    return Assignment.objects.filter(
        own, round__study__members__user=user, round__study__hidden_at=None
    )


def own_assignment(user: User, assignment_id: int, within: Round | None = None) -> Assignment:
    """`within` is its round, if the caller has read that already."""
    if within:
        found = _own_within(user, assignment_id, within)
    else:
        found = _own_with_round(user, assignment_id)
    if not found:
        raise Http404
    (own,) = found
    own.round_page.round = own.round = within or own.round
    own.round.rubric_version.recall_rubric()
    return own


def _own_with_page(user: User, assignment_id: int) -> QuerySet[Assignment]:
    own = own_assignments(user, assignment_id)
    related = own.select_related("round_page__page", "round_page__snapshot", "review")
    return related.defer("round_page__page__search_text", "round_page__snapshot__signature")


@prepared
def _own_with_round(user: User, assignment_id: int) -> QuerySet[Assignment]:
    own = _own_with_page(user, assignment_id)
    related = own.select_related("round__study", "round__rubric_version")
    return related.defer("round__rubric_version__rubric")


@prepared
def _own_within(user: User, assignment_id: int, round_: Round) -> QuerySet[Assignment]:
    return _own_with_page(user, assignment_id).filter(round=round_)


def reviewed_round(user: User, round_id: int) -> Round:
    """A round of one of the user's studies, for showing the user's own part in it."""
    if not (found := _round_of_member(user, round_id)):
        raise Http404
    return found[0]


@prepared
def _round_of_member(user: User, round_id: int) -> QuerySet[Round]:
    rounds = Round.objects.select_related("study", "rubric_version")
    return rounds.filter(pk=round_id, study__members__user=user, study__hidden_at=None)


def snapshot(user: User, snapshot_id: int) -> Snapshot:
    """Leads see every snapshot of their study; a reviewer, those assigned to them."""
    snapshots = Snapshot.objects.select_related("page__study")
    found = get_object_or_404(snapshots, pk=snapshot_id, page__study__in=studies(user))
    assigned = own_assignments(user).filter(round_page__page=found.page, round_page__snapshot=found)
    if assigned.exists() or is_lead(user, found.page.study):
        return found
    raise Http404


def discussed_page(user: User, round_page_id: int) -> RoundPage:
    """A page whose reviews can be compared, for a lead or one of its reviewers. Unblinds them."""
    pages = RoundPage.objects.select_related(
        "round__study", "round__rubric_version", "page", "snapshot", "consensus__by"
    ).exclude(round__kind__in=Round.ASIDE)
    found = get_object_or_404(pages, pk=round_page_id, round__study__in=studies(user))
    if not is_lead(user, found.round.study):
        if not own_assignments(user).filter(round_page=found, review__isnull=False).exists():
            raise Http404
        if found.assignments.filter(review=None).exists():
            raise PermissionDenied(_("You can compare reviews once all of them are submitted."))
    # There is nothing to see, so looking must not cost a lead their blindness.
    if not found.consensus and not found.assignments.exclude(review=None).exists():
        raise PermissionDenied(_("No review of this page has been submitted yet."))
    reveal_page(user, found.page)
    return found


def awaited_from(user: User) -> QuerySet[Assignment]:
    """The independent reviews that the user still owes."""
    return Assignment.objects.filter(
        ~Q(round_page__state=RoundPage.State.LEFT_OUT),
        reviewer=user,
        state__in=[Assignment.State.HELD, Assignment.State.OPEN, Assignment.State.FLAGGED],
        round__kind=Round.Kind.REVIEW,
        round__closed_at=None,
    )


def _needing_a_review_from(user: User) -> QuerySet[RoundPage]:
    """Sample pages with an untaken review, such as a tie-break, that the user could take."""
    reviews = Assignment.objects.filter(round_page=OuterRef("pk"))
    return RoundPage.objects.filter(
        Exists(reviews.filter(reviewer=None)),
        ~Exists(reviews.filter(reviewer=user)),
        ~seen_by(user, "page"),
        round__in=user.rounds.filter(closed_at=None),
        state=RoundPage.State.IN_REVIEW,
        in_sample=True,
    )


def dataset_versions(user: User) -> QuerySet[DatasetVersion]:
    """`is_withheld` marks those whose totals would give away a page that the user has to review."""
    awaited = awaited_from(user).values("round_page__page")
    owed = DatasetPage.objects.filter(version=OuterRef("pk"), page__in=awaited)
    dropped = dropped_pages().filter(page__in=awaited)
    return DatasetVersion.objects.annotate(is_withheld=Exists(owed) | Exists(dropped))


def seen_by(user: User, page: str) -> Exists:
    """Whether the user is no longer blind to the page at the path `page` of the outer query."""
    return Exists(Sighting.objects.filter(user=user, page=OuterRef(page)))


def reveal(user: User, rows: QuerySet[M], *, page: str = "page") -> QuerySet[M]:
    """Those of `rows` whose answers or predictions the user may see.

    Everything that shows an answer, a score, a label or a prediction, even inside a statistic,
    reads it through here. Pages that the user has yet to review are held back. The rest are
    recorded as seen, so the user is never assigned them and later corrections are not blind.
    `page` is the path from a row to its page.
    """
    allowed = rows.exclude(_held_back(user, page))
    unseen = allowed.filter(~seen_by(user, page)).order_by().values_list(page, flat=True)
    seen = [(pk,) for pk in sorted(set(unseen))]
    bulk.insert(Sighting(user=user), ["page"], seen, if_new=True)
    statistics.after_adding(len(seen), Sighting)
    return allowed.filter(seen_by(user, page))


def _held_back(user: User, page: str) -> Q:
    awaited = Q(**{f"{page}__in": awaited_from(user).values("round_page__page")})
    return awaited | Q(**{f"{page}__in": _needing_a_review_from(user).values("page")})


@prepared
def _is_reviewing(user: User) -> QuerySet[User, int]:
    """If not, nothing is held back."""
    anything = Exists(awaited_from(user)) | Exists(user.rounds.filter(closed_at=None))
    return User.objects.filter(anything, pk=user.pk).values_list("pk", flat=True)


class Listing(Generic[M]):
    """`reveal` for a list that is read a part at a time. Only that part counts as seen.

    The database counts and sorts the bare `rows`, and `details` fills in the part. Rows that are
    not `telling` give nothing away, and are listed for anyone.
    """

    def __init__(
        self,
        user: User,
        rows: QuerySet[M],
        details: QuerySet[M],
        *,
        page: str = "page",
        telling: Q = _EVERY_ROW,
    ) -> None:
        self._user, self._details, self._page, self._telling = user, details, page, telling
        self._rows = rows
        if _is_reviewing(user):
            self._rows = rows.exclude(telling & _held_back(user, page))

    def __len__(self) -> int:
        return self._rows.count()

    def __getitem__(self, part: slice) -> list[M]:
        ids = list(self._rows.values_list("pk", flat=True)[part])
        chosen = self._details.filter(pk__in=ids)
        seen = reveal(self._user, chosen.filter(self._telling), page=self._page).values("pk")
        found = chosen.filter(~self._telling | Q(pk__in=seen)).in_bulk()
        return [found[pk] for pk in ids if pk in found]


def reveal_page(user: User, page: Page) -> None:
    if not reveal(user, Page.objects.filter(pk=page.pk), page="pk").exists():
        raise PermissionDenied(
            _("This page is in your own review queue. Submit your review to see other answers.")
        )
