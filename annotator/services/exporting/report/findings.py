"""What a report rests on, each part read when it is first needed and as blinding allows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

import msgspec
import numpy as np
from django.core.cache import cache
from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from django.utils.translation import gettext as _

from annotator import access
from annotator.domain import quality, sentences
from annotator.domain.batches import batches
from annotator.domain.estimates import Integers
from annotator.domain.flow import Flow
from annotator.locale import said
from annotator.models.accounts import User
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.pages import Page
from annotator.models.rounds import Round, RoundPage
from annotator.models.searches import ENGINES, Hit
from annotator.models.studies import RubricVersion
from annotator.services import agreement
from annotator.services.collection.flow import flow_of
from annotator.services.exporting import dataset_tables

T = TypeVar("T")


class _Measured(NamedTuple):
    """In page order. A page without a term has 0, and one without a site is of kind -1."""

    pages: quality.Pages
    ids: Integers
    terms: Integers
    kinds: Integers


class Gap(NamedTuple):
    """Why today's included pages are not just a version's pages and those left out in review."""

    unrated: int
    excluded_since: int
    # Pages of its rounds that it never counted, as screening had removed them by then.
    excluded_before: int


class Findings:
    """Of one dataset version or, before there is one, of the rounds so far."""

    def __init__(
        self, by: User, rubric_version: RubricVersion, version: DatasetVersion | None = None
    ) -> None:
        access.require_lead(by, rubric_version.study)
        self.by, self.study = by, rubric_version.study
        frozen = self.study.dataset_versions.order_by("number")
        own = frozen.filter(rubric_version__in=rubric_version.wordings())
        self.version = version or own.last()
        self.rubric_version = self.version.rubric_version if self.version else rubric_version
        self.rubric = self.rubric_version.rubric

    @cached_property
    def shown(self) -> DatasetVersion | None:
        """The version, unless the reader has yet to review some of it."""
        is_shown = self.version and dataset_tables.revealed(self.by, self.version) is not None
        return self.version if is_shown else None

    @property
    def pages(self) -> QuerySet[DatasetPage]:
        return self.shown.pages.all() if self.shown else DatasetPage.objects.none()

    @cached_property
    def rounds(self) -> list[Round]:
        """Those that had been closed, if only once, when the version was frozen."""
        rounds = self.study.rounds.filter(rubric_version__in=self.rubric_version.wordings())
        if version := self.version:
            frozen = self.study.dataset_versions.filter(number__lte=version.number).values("round")
            rounds = rounds.filter(closed_at__lte=version.created_at) | rounds.filter(pk__in=frozen)
        return list(rounds.order_by("number"))

    @cached_property
    def flow(self) -> Flow:
        return flow_of(self.study)

    @cached_property
    def gap(self) -> Gap:
        if not (version := self.shown):
            return Gap(0, 0, 0)
        included = {"page__decision": Page.Decision.INCLUDED}
        finished = RoundPage.objects.filter(
            round__in=[round_ for round_ in self.rounds if not round_.is_aside]
        ).exclude(left_out=RoundPage.LeftOut.UNFINISHED)
        out = finished.filter(**included).exclude(left_out="")
        pages = out.exclude(page__in=version.pages.values("page")).values("page").distinct()
        # A round that was reopened may have left out more since.
        left_out = sum(version.left_out.values())
        still = version.pages.filter(**included).count() + min(pages.count(), left_out)
        since = version.size + left_out - still
        removed = finished.exclude(**included).values("page").distinct().count()
        return Gap(self.flow.included - still, since, max(removed - since, 0))

    @cached_property
    def agreement(self) -> agreement.Selection:
        found = agreement.select(by=self.by, rubric_version=self.rubric_version)
        counted = {round_.pk for round_ in self.rounds}
        found = replace(found, seen=[each for each in found.seen if each.round_id in counted])
        return replace(found, cutoff=self.version.cutoff) if self.version else found

    def _once(self, work: Callable[[], T]) -> T:
        """A version never changes, so what follows from it alone is worked out once."""
        if not (version := self.shown):
            return work()
        key = f"report{work.__name__}-{version.pk}-{version.created_at.timestamp()}"
        return cast(T, cache.get_or_set(key, work, timeout=None))

    @cached_property
    def ways(self) -> dict[str, int]:
        """Pages by how their final answers were reached."""
        return self._once(self._count_ways)

    def _count_ways(self) -> dict[str, int]:
        if not self.shown:
            return {}
        pages = self.pages.annotate(how=dataset_tables.settled_how(self.shown))
        return dict(pages.values_list("how").annotate(Count("pk")))

    @cached_property
    def answers(self) -> Counter[tuple[str, str]]:
        """By item and answer."""
        return self._once(self._count_answers)

    def _count_answers(self) -> Counter[tuple[str, str]]:
        found: Counter[tuple[str, str]] = Counter()
        keys = [item.key for item in self.rubric.items]
        stored = self.pages.values_list(Cast("answers", TextField()), flat=True)
        for batch in batches(map(msgspec.json.decode, stored.iterator()), 500):
            if self.rubric.unit == "page":
                # Item by item, as counting pairs takes several times as long.
                for key in keys:
                    given = Counter([answers.get(key) for answers in batch])
                    found.update({(key, answer): n for answer, n in given.items() if answer})
                continue
            for mark in (mark for answers in batch for mark in answers.values()):
                found.update(zip(keys, filter(None, sentences.parts_of(mark)), strict=False))
        return found

    def _rows(self) -> list[tuple]:
        """Each page's id, site, group of copies, first term, label and what is measured of it."""
        rows, rubric = self.pages.order_by("page"), self.rubric
        fields = ("page", "page__site", "group", "page__term", "label")
        if rubric.unit == "sentence":
            blank, marked = sentences.unmarked(rubric), rows.values_list(*fields, "answers")
            return [
                (*row, 100 * sum(mark != blank for mark in marks.values()) / len(marks))
                for *row, marks in marked.iterator()
                if marks
            ]
        if rubric.label_item:
            best = rubric.positive
            return [(*row, 100.0 * (row[-1] == best)) for row in rows.values_list(*fields)]
        return list(rows.filter(raw__isnull=False).values_list(*fields, "raw"))

    def _measure(self) -> _Measured:
        """A page with no site is a site of its own, together with its near-duplicates."""
        rows, best = self._rows(), self.rubric.positive
        sites: dict[str | int, int] = {}
        pages = quality.Pages(
            np.array([row[5] for row in rows], float),
            np.array([row[4] == best for row in rows], float),
            np.array([sites.setdefault(row[1] or row[2], len(sites)) for row in rows], np.intp),
        )
        kinds = [quality.kind_of_site(site) if isinstance(site, str) else -1 for site in sites]
        ids, terms = np.array([[row[at] or 0 for row in rows] for at in (0, 3)], np.intp)
        return _Measured(pages, ids, terms, np.array(kinds, np.intp)[pages.sites])

    @cached_property
    def _measured(self) -> _Measured:
        return self._once(self._measure)

    @property
    def measured(self) -> quality.Pages:
        return self._measured.pages

    @cached_property
    def comparisons(self) -> list[quality.Comparison]:
        ids, first, kinds = self._measured[1:]
        if not len(ids):
            return []
        found, term, engine, rank = self._hits(ids)
        terms = dict(self.study.terms.values_list("pk", "text"))
        named, sited = np.flatnonzero(np.isin(first, list(terms))), np.flatnonzero(kinds >= 0)
        by_term = np.searchsorted(list(terms), np.concatenate([term, first[named]]))
        factors: list[tuple[str, Integers, Integers, list[str]]] = [
            (_("Search term"), np.concatenate([found, named]), by_term, list(terms.values())),
            (_("Search engine"), found, engine, list(ENGINES.values())),
            (_("Rank in the results"), found, *quality.rank_bands(rank)),
            (_("Kind of site"), sited, kinds[sited], list(map(said, quality.SITE_KINDS))),
        ]
        compared = [
            quality.compare(title, self.measured, members, groups, names)
            for title, members, groups, names in factors
            if len(members)
        ]
        return compared if any(each.groups[1:] for each in compared) else []

    def _hits(self, pages: Integers) -> Integers:
        """Of each result that leads to one of `pages`: its place there, term, engine and rank."""
        searches = self.study.searches.order_by("pk").values_list("pk", "term", "engine")
        known = np.array([(pk, term, list(ENGINES).index(e)) for pk, term, e in searches], np.intp)
        known = known.reshape(-1, 3)
        hits = Hit.objects.filter(search__in=known[:, 0].tolist(), page__isnull=False)
        rows = hits.values_list(Coalesce("page__merged_into", "page"), "search", "rank")
        page, search, rank = np.array(list(rows), np.intp).reshape(-1, 3).T
        term, engine = known[np.searchsorted(known[:, 0], search), 1:].T
        return np.array([np.searchsorted(pages, page), term, engine, rank])[:, np.isin(page, pages)]
