import contextlib
import os
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import msgspec

from annotator.domain.scoring import Scorer, fit_cutoff
from annotator.management.base import FileCommand
from annotator.management.options import RUBRIC_HELP, TABLE_HELP, rubric_from, table_from
from annotator.tables.pages import PageRow, read_pages, refuse_repeats
from annotator.targets import label_target, rubric_target
from child.events import Event, Progress
from language.messages import Refused
from training import contract
from training.contract import Example, Report, Setup, Target, TrainJob, Translator

KEY_VARIABLE = "MIYAR_TRANSLATOR_KEY"
SECONDS_BETWEEN_LINES = 10


class Command(FileCommand):
    help = (
        "Cross-validate a recipe on a table of texts. It has columns id and text, optionally url "
        "and title, and then the rubric's items or a label."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, usual = parser.add_argument, Setup()
        add("file", help=TABLE_HELP)
        labels = parser.add_mutually_exclusive_group(required=True)
        labels.add_argument("--rubric", help=RUBRIC_HELP)
        labels.add_argument("--label-column", metavar="COLUMN", help="the column of labels")
        add("--positive", default="", metavar="LABEL", help="the label column's positive class")
        add("--recipe", required=True, choices=contract.RECIPES, help="see `miyar recipes`")
        add("--augment", default=usual.augmentation, choices=contract.AUGMENTATIONS)
        add("--encoder", default=usual.encoder, metavar="MODEL", help="a hub name or a folder")
        add(
            "--split", default=usual.split, choices=["site", "page"], help="what a fold keeps whole"
        )
        add("--folds", default=usual.folds, type=int, metavar="K")
        add("--repeats", default=usual.repeats, type=int, metavar="R")
        add("--seed", default=usual.seed, type=int, metavar="N")
        add(
            "--error-rate",
            default=usual.error_rate,
            type=float,
            metavar="SHARE",
            help="wrong labels allowed among the verdicts that need no human",
        )
        add("--long-pages", default=usual.long_pages, choices=contract.LONG_PAGES)
        add("--summariser", default="", metavar="MODEL", help="for --long-pages summary")
        add("--paraphraser", default="", metavar="MODEL", help="for --augment paraphrase")
        add(
            "--translator",
            default="local",
            choices=contract.TRANSLATORS,
            help=f"key: {KEY_VARIABLE}",
        )
        add("--translator-url", default="", metavar="URL", help="a LibreTranslate server")
        add("--outward", default="", metavar="MODEL", help="the local model that translates out")
        add("--back", default="", metavar="MODEL", help="the one that translates back, if another")
        add("--corpus", metavar="FILE", help="a table of texts for the medical recipe")
        add("--precision", default=usual.precision, choices=["auto", "float32"])
        add("--device", default=usual.device, choices=["auto", "cpu", "cuda"])
        add("--cache", default="", metavar="FOLDER", help="keep vectors and translations here")
        add(
            "--save", default="", metavar="FOLDER", help="also train on all pages, and save it here"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        setup = setup_from(options)
        if wrong := contract.what_is_wrong(setup):
            raise Refused.because(wrong)
        if options["save"] and any(Path(options["save"]).glob("*")):
            raise Refused("“%(folder)s” is not empty. Name a new folder.", folder=options["save"])
        examples, target = self.read(options)
        corpus = read_pages(table_from(options["corpus"])) if options["corpus"] else []
        job = TrainJob(
            examples=examples,
            target=target,
            setup=setup,
            dataset=Path(options["file"]).name,
            corpus=[page.text for page in corpus],
            cache=options["cache"],
            output=options["save"],
        )
        report = self.train(job)
        for note in report.notes:
            self.note(note)
        if options["json"]:
            self.print_json(as_json(report))
        else:
            self.print_report(report)

    def read(self, options: dict[str, Any]) -> tuple[list[Example], Target]:
        table = table_from(options["file"])
        rubric = rubric_from(options["rubric"]) if options["rubric"] is not None else None
        rows = read_pages(
            table, rubric=rubric, label_column=options["label_column"], needs_answers=bool(rubric)
        )
        refuse_repeats((row.row, row.id, "") for row in rows if row.id)
        for note in table.notes:
            self.note(note)
        if not rubric:
            target = label_target([row.label for row in rows], options["positive"])
            return [example(row, row.label) for row in rows], target
        scorer = Scorer(rubric)
        scored = [(row, raw) for row in rows if (raw := scorer(row.answers)) is not None]
        if len(scored) < len(rows):
            self.note(
                f"Pages left out, because no item applies to them: {len(rows) - len(scored)}."
            )
        cutoff = fit_cutoff(rubric, [raw for _, raw in scored])
        if cutoff.reason:
            raise Refused.because(cutoff.reason)
        examples = [example(row, str(cutoff.label(raw)), float(raw)) for row, raw in scored]
        return examples, rubric_target(rubric, cutoff.raw)

    def train(self, job: TrainJob) -> Report:
        from training.evaluation import train

        if contract.RECIPES[job.setup.recipe].heavy:
            words = sum(len(page.text.split()) for page in job.examples)
            seconds = contract.expected_seconds(job.setup, pages=len(job.examples), words=words)
            self.note(
                f"Without a GPU, expect about {max(1, round(seconds / 60))} min on two cores."
            )
        shown: dict[str, float] = {}

        def show(event: Event) -> None:
            if not isinstance(event, Progress):
                return
            stage, now = str(event.stage), time.monotonic()
            if stage not in shown or now - shown[stage] >= SECONDS_BETWEEN_LINES:
                shown[stage] = now
                left = f", {event.seconds_left:.0f} s left" if event.seconds_left else ""
                self.note(f"{stage}: {event.done} of {event.total}{left}" if event.done else stage)

        return train(job, show)

    def print_report(self, report: Report) -> None:
        folds, setup = report.folds, report.provenance.setup
        self.stdout.write(
            f"{setup.recipe} on {folds.calibrated.pages} pages, {setup.folds} folds × "
            f"{setup.repeats}, split by {report.provenance.split}. "
            f"The positive class is {report.target.positive!r}.\n\n"
        )
        rows = []
        for name, label in contract.METRICS.items():
            ours, before = folds.calibrated.metrics[name], folds.uncalibrated.metrics[name]
            baseline = folds.baseline.metrics[name]
            rows.append([label, ours.value, ours.low, ours.high, before.value, baseline.value])
        self.print_table(["Metric", "Value", "95% from", "to", "Uncalibrated", "Majority"], rows)
        for name, estimate in folds.calibrated.metrics.items():
            if estimate.reason:
                self.stdout.write(f"{contract.METRICS[name]} is undefined. {estimate.reason}")
        self.print_answers(report)
        if setup.augmentation != "none":
            self.stdout.write(f"\nCopies made: {report.augmented.kept}.")
        for why, count in report.augmented.discarded.items():
            self.stdout.write(f"{contract.DISCARDS[why]}: {count} discarded.")

    def print_answers(self, report: Report) -> None:
        folds, names = report.folds, contract.ITEM_METRICS
        if folds.items:
            self.stdout.write("")
            rows = [[key, *(one[name].value for name in names)] for key, one in folds.items.items()]
            self.print_table(["Item", *map(str, names.values())], rows)
        for name, estimate in folds.score.items():
            self.stdout.write(f"{contract.SCORE_METRICS[name]}: {estimate.value:.3f}")
        self.stdout.write("")
        rows = [[f"{step.share:.0%}", step.accuracy] for step in folds.coverage]
        self.print_table(["Surest pages", "Accuracy"], rows)
        rate = f"At an error rate of {report.provenance.setup.error_rate:.0%}"
        self.stdout.write(
            f"{rate}, {sure.share:.0%} of pages needed no human, and {sure.accuracy:.0%} "
            "of those were right."
            if (sure := folds.sure)
            else f"{rate}, every page needed a human."
        )


def setup_from(options: dict[str, Any]) -> Setup:
    translator = Translator(
        kind=options["translator"],
        outward=options["outward"],
        back=options["back"],
        url=options["translator_url"],
        key=os.environ.get(KEY_VARIABLE, ""),
    )
    named: dict[str, Any] = options | {"augmentation": options["augment"], "translator": translator}
    return Setup(**{name: named[name] for name in Setup.__struct_fields__ if name in named})


def example(row: PageRow, label: str, score: float | None = None) -> Example:
    from crawler.addresses import clean_address, site_of

    site = ""
    with contextlib.suppress(Refused):  # A page with no usable address is a site of its own.
        site = site_of(clean_address(row.url))
    return Example(
        id=row.id or f"row {row.row}",
        text=row.text,
        title=row.title,
        site=site,
        label=label,
        score=score,
        answers=row.answers,
    )


def as_json(report: Report) -> dict[str, Any]:
    """In a prediction, `label` is the true class and `probability` is the positive class's."""
    folds, classes = report.folds, report.target.classes
    predictions = [
        {
            "id": p.id,
            "repeat": p.repeat,
            "fold": p.fold,
            "label": p.label,
            "probability": p.probabilities[classes.index(report.target.positive)],
            "predicted": p.predicted,
            "probabilities": dict(zip(classes, p.probabilities, strict=True)),
            "items": p.items,
            "score": p.score and p.score.value,
            "needs_human": not p.sure,
        }
        for p in folds.predictions
    ]
    return {
        "metrics": figures(folds.calibrated.metrics),
        "items": {key: figures(metrics) for key, metrics in folds.items.items()},
        "score": figures(folds.score),
        "coverage": folds.coverage,
        "sure": folds.sure,
        "uncalibrated": figures(folds.uncalibrated.metrics),
        "baseline": figures(folds.baseline.metrics),
        "classes": {label: figures(metrics) for label, metrics in folds.calibrated.classes.items()},
        "positive": report.target.positive,
        "confusion": folds.calibrated.confusion,
        "split": report.provenance.split,
        "grid": report.grid,
        "copies": {"kept": report.augmented.kept, "discarded": report.augmented.discarded},
        "pretraining": report.pretraining,
        "notes": [str(note) for note in report.notes],
        "provenance": report.provenance,
        "predictions": predictions,
    }


def figures(metrics: dict[str, contract.Estimate]) -> dict[str, dict[str, Any]]:
    return {
        name: msgspec.structs.asdict(one) | {"reason": one.reason and str(one.reason)}
        for name, one in metrics.items()
    }
