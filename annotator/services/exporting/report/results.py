"""The report's tables of agreement, answers and quality."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from annotator.domain.agreement import Agreement
from annotator.domain.quality import Comparison
from annotator.domain.rubric import NOT_APPLICABLE, Item
from annotator.exports.document import Section, Table, isolated
from annotator.figures.report import Scale
from annotator.locale import said
from annotator.services.exporting.columns import is_scored
from annotator.services.exporting.report import wording
from annotator.services.exporting.report.findings import Findings
from annotator.services.exporting.report.wording import count, estimate, share, words

# More answers than this do not fit across a page.
MOST_ACROSS = 6
# A footnote for each coefficient that can be recommended. A star would read as “significant”.
SIGNS = ["†", "‡", "§", "¶", "††", "‡‡", "§§"]


def agreement_table(found: Findings) -> Table | None:
    selection, rubric = found.agreement, found.rubric
    if not selection.seen:
        return None
    titles = {group.key: isolated(words(group.label)) for group in rubric.groups}
    parts: dict[str, list[tuple[str, Agreement]]] = {}
    for item, on_item in selection.items:
        title = titles.get(item.group, "") if len(titles) > 1 else ""
        parts.setdefault(title, []).append((isolated(words(item.label)), on_item))
    if is_scored(rubric):
        overall = [(_("Total score"), selection.overall.total)]
        # With a withheld version, even the labels' agreement would tell of its cut-off.
        if found.shown or not found.version:
            overall.append((_("Final label"), selection.overall.label))
        parts[_("Overall")] = overall
    measured = [each for rows in parts.values() for _name, each in rows]
    signs = dict(zip(dict.fromkeys(said(each.name) for each in measured), SIGNS, strict=False))
    note = [
        *(f"{sign} {isolated(name)}." for name, sign in signs.items()),
        _(
            "Coefficients come with 95% CIs. Gwet's coefficient is AC1, or AC2 with quadratic "
            "weights for ordered answers."
        ),
        *_dashes(each.estimate.reason for each in measured),
    ]
    return Table(
        _("Agreement between reviewers, before any difference was settled."),
        [_("Item"), "n", _("Coefficient"), _("Raw agreement"), _("Gwet's AC")],
        [
            Section(title, [_agreement_row(name, each, signs) for name, each in rows])
            for title, rows in parts.items()
        ],
        wording.paragraph(note),
    )


def _agreement_row(name: str, found: Agreement, signs: dict[str, str]) -> list[str]:
    raw = found.statistics.get("percent_agreement")
    percent = wording.formula(f"{raw.value:.0%}") if raw and raw.value is not None else wording.NONE
    coefficient = estimate(found.estimate, sign=signs[said(found.name)])
    return [name, _number(found.pages), coefficient, percent, estimate(found.gwet)]


def _number(number: int) -> str:
    """Word sets digits in an Arabic run in another size than the figures beside them."""
    return wording.formula(count(number))


def _dashes(reasons: Iterator) -> list[str]:
    distinct = dict.fromkeys(said(reason) for reason in reasons if reason)
    return [_("A dash means undefined."), *distinct] if distinct else []


def scales(found: Findings) -> list[Scale]:
    """The items, gathered by the answers that they offer."""
    gathered: dict[tuple[str, ...], Scale] = {}
    for item in found.rubric.items if found.answers else []:
        keys = [option.key for option in item.kept_options]
        keys += [NOT_APPLICABLE] if _may_not_apply(found, item) else []
        answers = [words(item.label_for(key)) for key in keys]
        points = {option.key: option.points for option in item.options}
        scale = gathered.setdefault(tuple(answers), Scale(answers, [*map(points.get, keys)], []))
        scale.items.append((words(item.label), [found.answers[item.key, key] for key in keys]))
    return list(gathered.values())


def _may_not_apply(found: Findings, item: Item) -> bool:
    return item.allows_not_applicable or found.answers[item.key, NOT_APPLICABLE] > 0


def item_tables(found: Findings) -> Iterator[Table]:
    """Items with the same answers share a table. The others are listed answer by answer."""
    is_by_page = found.rubric.unit == "page"
    listed = []
    for scale in scales(found):
        rows = [(isolated(name), [share(n, sum(ns)) for n in ns]) for name, ns in scale.items]
        answers = list(map(isolated, scale.answers))
        if rows[1:] and len(answers) <= MOST_ACROSS:
            caption = _("Pages by final answer, n (%%), for the items from “%(a)s” to “%(b)s”.")
            yield Table(
                caption % {"a": rows[0][0], "b": rows[-1][0]},
                [_("Item"), *answers],
                [Section("", [[name, *cells] for name, cells in rows])],
            )
        else:
            listed += [
                Section(name, list(zip(answers, cells, strict=True))) for name, cells in rows
            ]
    if listed:
        caption = _("Pages by final answer.") if is_by_page else _("Sentences by final mark.")
        yield Table(caption, [_("Answer"), wording.formula("n (%)")], listed)


def measure(found: Findings) -> str:
    """What is compared between groups of pages."""
    rubric = found.rubric
    if rubric.unit == "sentence":
        return _("Marked sentences of a page (%)")
    if rubric.label_item:
        return _("%(label)s (%%)") % {"label": words(rubric.label_words(rubric.positive))}
    return _("Mean score")


def quality_table(found: Findings) -> Table | None:
    if not found.comparisons:
        return None
    is_labelled = is_scored(found.rubric) and bool(found.shown and not found.shown.cutoff.reason)
    header = [_("Group"), _("Pages"), _("Sites"), isolated(measure(found))]
    header += [_("High quality"), "p"] if is_labelled else ["p"]
    places = 2 if found.rubric.rule == "share" else 1
    note = _(
        "Means come with 95% CIs, which a single site cannot give. A page that several "
        "searches found counts once in each of its groups. Each p tests whether the groups' means "
        "differ, and is not adjusted for the number of tests. The kind of site is read from its "
        "domain's ending."
    )
    return Table(
        _("Quality by search term, engine, rank and kind of site."),
        header,
        [Section(c.title, list(_groups(c, is_labelled, places))) for c in found.comparisons],
        wording.paragraph([note, *_dashes(each.test.reason for each in found.comparisons)]),
    )


def _groups(comparison: Comparison, is_labelled: bool, places: int) -> Iterator[Sequence[str]]:
    for at, group in enumerate(comparison.groups):
        high = [share(group.best, group.pages)] if is_labelled else []
        p = "" if at else wording.p_value(comparison.test.p)
        sizes = _number(group.pages), _number(group.sites)
        yield [isolated(group.name), *sizes, estimate(group.mean, places), *high, p]
