"""The report as one description, which the page and the Word file both show."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from django.utils import timezone
from django.utils.translation import get_language, get_language_bidi
from django.utils.translation import gettext as _

from annotator.domain.comparisons import MANY_SITES
from annotator.exports.document import Block, Document, Figure, Heading, Paragraph, Table, isolated
from annotator.figures import flow, report
from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.rounds import RoundPage
from annotator.models.studies import RubricVersion
from annotator.services.exporting.columns import is_scored
from annotator.services.exporting.report import (
    collecting,
    models_table,
    results,
    reviewing,
    wording,
)
from annotator.services.exporting.report.findings import Findings
from annotator.services.exporting.report.wording import count, paragraph, words


def describe(
    *, by: User, rubric_version: RubricVersion, version: DatasetVersion | None = None
) -> Document:
    """In the active language, of the rubric's latest dataset version unless one is given."""
    found = Findings(by, rubric_version, version)
    about = [_("Study report"), wording.day(timezone.now())]
    if found.version:
        about.append(_("Dataset version %(number)s") % {"number": found.version.number})
    blocks = list(_numbered(block for block in _blocks(found) if block))
    title = isolated(found.study.name)
    return Document(title, " · ".join(about), get_language(), get_language_bidi(), blocks)


def in_word(
    *, by: User, rubric_version: RubricVersion, version: DatasetVersion | None = None
) -> bytes:
    # Slow to import, and only this needs it.
    from annotator.exports.word import as_word

    today = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return as_word(describe(by=by, rubric_version=rubric_version, version=version), created=today)


def figure(
    *, by: User, rubric_version: RubricVersion, version: DatasetVersion | None, name: str
) -> Figure | None:
    found = Findings(by, rubric_version, version)
    return FIGURES[name](found) if name in FIGURES else None


def warnings(found: Findings) -> Iterator[str]:
    if found.study.is_sample:
        yield _(
            "A sample study. Its pages are invented and its answers are model-labelled, so its "
            "figures mean nothing."
        )
    if not found.version:
        yield _(
            "No round of this rubric version is closed, so this report has no scores or models."
        )
    elif not found.shown:
        yield _("Scores and models are left out, as some of these pages await your review.")


def how_labelled(found: Findings) -> list[str]:
    return [*reviewing.rounds(found), *reviewing.labelling(found)]


def _blocks(found: Findings) -> Iterator[Block | None]:
    yield from (Paragraph(text, is_warning=True) for text in warnings(found))
    runs, version = models_table.trained(found), found.shown
    analysis = [*_statistics(found), *(models_table.methods(version, runs) if version else [])]
    yield Heading(_("Methods"))
    for sentences in (collecting.sentences(found), how_labelled(found), analysis):
        yield Paragraph(text) if (text := paragraph(sentences)) else None
    yield _flow(found)
    if agreement := results.agreement_table(found):
        yield from (Heading(_("Agreement")), agreement)
    if version:
        yield Heading(_("Quality of the pages"))
        yield from (Paragraph(paragraph(_summary(found, version))), _scores(found))
        yield from (*results.item_tables(found), _items(found))
        yield from (results.quality_table(found), _quality(found))
    if models := models_table.table(found, runs):
        yield from (Heading(_("Models")), models)
    yield Heading(_("Data and sources"))
    yield Paragraph(paragraph(_citation(found)))
    yield Paragraph(isolated(found.rubric.source)) if found.rubric.source else None


def _numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    labels = {"table": _("Table %(number)s."), "figure": _("Figure %(number)s.")}
    so_far: Counter[str] = Counter()
    for block in blocks:
        so_far[block.kind] += 1
        if isinstance(block, Table | Figure):
            block = replace(block, label=labels[block.kind] % {"number": so_far[block.kind]})
        yield block


def _statistics(found: Findings) -> Iterator[str]:
    if found.agreement.seen:
        yield _(
            "Agreement was measured item by item on the pages (n = %(pages)s) that had more than "
            "one review, with the coefficient that suits each scale and the number of reviewers."
        ) % {"pages": count(found.agreement.pages)}
        if found.rubric.unit == "sentence":
            yield _(
                "The sentence was its unit, and its intervals come from a jackknife that leaves "
                "out one page at a time."
            )
        is_any_broken = found.shown and RoundPage.LeftOut.BY_LEAD in found.shown.left_out
        if is_any_broken or found.gap.excluded_since or found.gap.excluded_before:
            yield _(
                "Pages that were found broken or ineligible, or are no longer included, do not "
                "count towards it."
            )
    if found.comparisons:
        yield _(
            "Groups of pages were compared with the site as the independent unit, which allows "
            "for pages that share a site or recur across searches: means have leave-one-site-out "
            "(jackknife) intervals."
        )
    if sites := [each.test.sites for each in found.comparisons if each.test.p is not None]:
        yield _("Differences were tested with a cluster-robust score test.")
        if min(sites) <= MANY_SITES:
            yield _("Its p-value comes from flipping signs site by site.")
        if max(sites) > MANY_SITES:
            yield _("Above %(sites)s sites, it was referred to the chi-squared distribution.") % {
                "sites": MANY_SITES
            }


def _summary(found: Findings, version: DatasetVersion) -> Iterator[str]:
    rubric, values = found.rubric, found.measured.values
    if is_scored(rubric) and len(values):
        low, median, high = map(wording.score, np.percentile(values, [25, 50, 75]))
        yield _(
            "The mean score was %(mean)s, and the median %(median)s (interquartile range "
            "%(low)s to %(high)s)."
        ) % {"mean": wording.score(values.mean()), "median": median, "low": low, "high": high}
    if total := sum(number for _option, number in version.classes):
        classes = [(words(option.label), number) for option, number in version.classes]
        sentence = _("The pages were labelled as follows: %(shares)s.")
        if rubric.unit == "sentence":
            sentence = _("The sentences were marked as follows: %(shares)s.")
        yield sentence % {"shares": _shares(classes, total)}
    if rubric.bands and len(values):
        bands = [
            (words(band.label), int(((values >= start) & (values < end)).sum()))
            for band, start, end in rubric.band_spans
        ]
        yield _("By band, they were: %(shares)s.") % {"shares": _shares(bands, len(values))}


def _shares(parts: list[tuple[str, int]], total: int) -> str:
    return _("; ").join(f"{isolated(name)} {n:,} ({n / total:.0%})" for name, n in parts)


def _citation(found: Findings) -> Iterator[str]:
    yield _("The study was run with Miyar.")
    if version := found.version:
        yield _(
            "Dataset version %(number)s was frozen on %(day)s. Its SHA-256 content hash is "
            "%(hash)s."
        ) % {
            "number": version.number,
            "day": wording.day(version.created_at),
            "hash": wording.formula(version.content_hash),
        }


def _flow(found: Findings) -> Figure | None:
    if not found.flow.identified:
        return None
    caption = _("From the records identified to the pages included.")
    if after := _to_the_dataset(found):
        caption = _("From the records identified to the pages of the dataset.")
    draw = partial(flow.draw, found.flow, after=after)
    return Figure("flow", caption, draw, flow.size(found.flow, after))


def _to_the_dataset(found: Findings) -> list[flow.Box]:
    """Nothing where later screening took pages of the version, as the boxes would not add up."""
    if not (version := found.shown) or found.gap.excluded_since:
        return []
    parts = [*version.left_out_reasons, (_("Not rated, or not in full"), found.gap.unrated)]
    if not (parts := [(why, pages) for why, pages in parts if pages]):
        return []
    return [
        flow.Box(_("Not in the dataset"), sum(pages for _why, pages in parts), parts, True),
        flow.Box(_("Pages in the dataset"), version.size, []),
    ]


def _scores(found: Findings) -> Figure | None:
    if not (found.shown and is_scored(found.rubric) and len(found.measured.values)):
        return None
    draw = partial(report.scores, found.measured.values, found.shown.cutoff.raw)
    return Figure("scores", _("The pages' scores."), draw, report.SCORES_SIZE)


def _items(found: Findings) -> Figure | None:
    if not (scales := results.scales(found)):
        return None
    caption = _("The final answers to each item.")
    return Figure("items", caption, partial(report.items, scales), report.items_size(scales))


def _quality(found: Findings) -> Figure | None:
    if not (comparisons := found.comparisons):
        return None
    overall = float(found.measured.values.mean())
    draw = partial(report.quality, comparisons, overall, results.measure(found))
    caption = _("Each group's mean, with its 95% CI. The dashed line is that of all pages.")
    if any(len(each.groups) > report.MOST_GROUPS for each in comparisons):
        caption += " " + _("Only the terms with the most pages are drawn.")
    return Figure("quality", caption, draw, report.quality_size(comparisons))


FIGURES: dict[str, Callable[[Findings], Figure | None]] = {
    "flow": _flow,
    "scores": _scores,
    "items": _items,
    "quality": _quality,
}
