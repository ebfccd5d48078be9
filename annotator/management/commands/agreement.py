import re
from argparse import ArgumentParser
from collections import Counter
from typing import Any

from annotator.domain import presets
from annotator.domain.agreement import Agreement, Overall, Panel
from annotator.domain.agreement_words import NAMES
from annotator.domain.estimates import Estimate
from annotator.management.base import FileCommand
from annotator.management.options import RUBRIC_HELP, TABLE_HELP, rubric_from, table_from
from annotator.tables.reviews import by_review, read_reviews, rubric_columns, scale_columns
from language.messages import Refused


class Command(FileCommand):
    help = (
        "Measure how well reviewers agree, with 95% intervals. The table has a row per review: "
        "page (or url, id), reviewer (or rater), and a column per item, or else a row "
        "per answer, with the columns item and answer."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help=TABLE_HELP)
        items = parser.add_mutually_exclusive_group()
        items.add_argument("--rubric", help=f"{RUBRIC_HELP}; {presets.DEFAULT} by default")
        items.add_argument("--scale", help="every item's answers in order, such as 1,2,3,4,5")
        parser.add_argument("--nominal", action="store_true", help="the scale has no order")
        parser.add_argument(
            "--ignore",
            action="append",
            default=[],
            metavar="COLUMN",
            help="with --scale: not an item",
        )
        parser.add_argument(
            "--all", action="store_true", help="print every statistic, as --json does"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["scale"] is None and (options["nominal"] or options["ignore"]):
            raise Refused("--nominal and --ignore go with --scale, as in --scale yes,no --nominal.")
        table, rubric = by_review(table_from(options["file"])), None
        if options["scale"] is None:
            rubric = rubric_from(options["rubric"] or presets.DEFAULT)
            columns = rubric_columns(table, rubric)
        else:
            scale = re.split("[,،]", options["scale"])
            columns = scale_columns(
                table, scale, nominal=options["nominal"], ignore=options["ignore"]
            )
        panel = Panel(read_reviews(table, columns))
        items = {column.item.key: panel.on_item(column.item) for column in columns}
        overall = panel.overall(rubric) if rubric and len(items) == len(rubric.items) else None
        for note in table.notes:
            self.note(note)
        if lone := list(Counter(review.page for review in panel.reviews).values()).count(1):
            self.note(
                f"Pages with one review: {lone}. They count towards chance agreement in Fleiss's "
                "and Gwet's coefficients. A study's dashboard leaves them out."
            )
        if options["json"]:
            self.print_json({"items": {k: as_json(a) for k, a in items.items()}, **totals(overall)})
        else:
            self.print_report(items, overall, everything=options["all"])

    def print_report(
        self, items: dict[str, Agreement], overall: Overall | None, everything: bool
    ) -> None:
        if overall:
            items = {**items, "Total score": overall.total, "Final label": overall.label}
        if everything:
            rows = [
                [key, found.pages, NAMES[name], shown(estimate), estimate.reason or ""]
                for key, found in items.items()
                for name, estimate in found.statistics.items()
            ]
            self.print_table(["Item", "Pages", "Statistic", "Value (95% CI)", ""], rows)
        else:
            header = [
                "Item",
                "Pages",
                "Raw",
                "Statistic",
                "Value (95% CI)",
                "Agreement",
                "Gwet's AC",
            ]
            self.print_table(header, [summary(key, found) for key, found in items.items()])
        for sentence in footnotes(items, overall):
            self.stdout.write(f"\n{sentence}")


def shown(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    interval = "" if estimate.low is None else f" ({estimate.low:.3f} to {estimate.high:.3f})"
    return f"{estimate.value:.3f}{interval}"


def summary(key: str, found: Agreement) -> list[object]:
    raw = found.statistics.get("percent_agreement")
    return [
        key,
        found.pages,
        None if raw is None or raw.value is None else f"{raw.value:.0%}",
        found.name,
        shown(found.estimate),
        None if found.estimate.value is None else found.verdict,
        found.gwet and found.gwet.value,
    ]


def footnotes(items: dict[str, Agreement], overall: Overall | None) -> list[str]:
    concerned: dict[str, list[str]] = {}
    for key, found in items.items():
        if sentence := found.estimate.reason or found.remark:
            concerned.setdefault(str(sentence), []).append(key)
    notes = [f"{', '.join(keys)}: {sentence}" for sentence, keys in concerned.items()]
    if overall and overall.limits.lower.value is not None:
        lower, upper = overall.limits.lower.value, overall.limits.upper.value
        notes.append(f"Limits of agreement for the total score: {lower:.2f} to {upper:.2f}.")
    return notes


def estimate_json(estimate: Estimate) -> dict[str, Any]:
    fields = {name: getattr(estimate, name) for name in ("value", "low", "high", "standard_error")}
    return {**fields, "reason": estimate.reason and str(estimate.reason)}


def as_json(found: Agreement) -> dict[str, Any]:
    return {
        "pages": found.pages,
        "reviewers": found.reviewers,
        "recommended": found.recommended,
        "meaning": str(found.meaning),
        **{name: estimate_json(estimate) for name, estimate in found.statistics.items()},
    }


def totals(overall: Overall | None) -> dict[str, Any]:
    if overall is None:
        return {"total": None, "label": None}
    limits = {n: estimate_json(getattr(overall.limits, n)) for n in ("bias", "lower", "upper")}
    return {
        "total": {**as_json(overall.total), "bland_altman": limits},
        "label": {**as_json(overall.label), "cutoff": overall.cutoff.raw},
    }
