from argparse import ArgumentParser
from collections import Counter
from typing import Any

from annotator.domain import presets
from annotator.domain.scoring import Cutoff, Number, Scorer, fit_cutoff, plain
from annotator.management.base import FileCommand
from annotator.management.options import RUBRIC_HELP, TABLE_HELP, rubric_from, table_from
from annotator.tables.pages import read_scores


class Command(FileCommand):
    help = "Score and label pages from a table of answers. It has a column id and one per item."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help=TABLE_HELP)
        parser.add_argument("--rubric", default=presets.DEFAULT, help=RUBRIC_HELP)

    def handle(self, *args: Any, **options: Any) -> None:
        rubric, table = rubric_from(options["rubric"]), table_from(options["file"])
        scorer = Scorer(rubric)
        raws = {page.id: scorer(page.answers) for page in read_scores(table, rubric)}
        cutoff = fit_cutoff(rubric, raws.values())
        results = {raw: result(raw, cutoff) for raw in set(raws.values())}
        pages = [{"id": page, **results[raw]} for page, raw in raws.items()]
        for note in table.notes:
            self.note(note)
        if unscored := list(raws.values()).count(None):
            self.note(f"Pages with no score, because no item applies to them: {unscored}.")
        if options["json"]:
            reason = cutoff.reason and str(cutoff.reason)
            bounds = {"rule": cutoff.rule, "lowest": cutoff.lowest, "highest": cutoff.highest}
            self.print_json({"cutoff": cutoff.raw, **bounds, "reason": reason, "pages": pages})
            if reason:
                self.note(reason)
            return
        self.print_table(["Page", "Raw", "Normalised", "Label"], [list(p.values()) for p in pages])
        labels = Counter(page["label"] for page in pages)
        summary = cutoff.reason or (
            f"{labels['high']} high, {labels['low']} low. High from a raw score of {cutoff.raw:g}, "
            f"on a range of {cutoff.lowest:g} to {cutoff.highest:g}."
        )
        self.stdout.write(f"\n{summary}")


def result(raw: Number | None, cutoff: Cutoff) -> dict[str, Any]:
    shown = None if raw is None else plain(raw)
    return {"raw": shown, "normalized": cutoff.normalized(raw), "label": cutoff.label(raw)}
