"""What the report says of the models. It never reveals a test result by itself."""

from collections.abc import Iterator, Sequence

from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.utils.translation import gettext as _

from annotator.exports.document import Section, Table, isolated
from annotator.locale import said
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.runs import Metrics, Run
from annotator.services.exporting.report import wording
from annotator.services.exporting.report.findings import Findings
from annotator.services.learning import names, results
from training.contract import METRICS

SHOWN = ["balanced_accuracy", "macro_f1", "mcc", "auc"]


def trained(found: Findings) -> list[Run]:
    """The best first. Of a repeated set-up, the last run and any whose test was looked at."""
    if not found.shown:
        return []
    runs = found.shown.runs.filter(trained_at__isnull=False).select_related("look")
    split = KeyTextTransform("split", KeyTransform("provenance", "results__report"))
    every = list(runs.annotate(split=split).order_by("pk"))
    last = {run.setup: run for run in every}.values()
    kept = [run for run in every if run in last or hasattr(run, "look")]
    return sorted(kept, key=lambda run: -(run.merit or 0))


def methods(version: DatasetVersion, runs: Sequence[Run]) -> Iterator[str]:
    values = {"pages": wording.count(version.test_size)}
    if version.test_size and version.unit == DatasetVersion.Unit.SITE:
        yield _("A test share (n = %(pages)s) was locked, keeping each site whole.") % values
    elif version.test_size:
        yield (
            _("A test share (n = %(pages)s) was locked, keeping near-duplicates together.") % values
        )
    if tied := version.pages.filter(side=DatasetPage.Side.LEFT_OUT).count():
        yield _(
            "Pages tied to both the test share and the training pages (n = %(pages)s) were used "
            "in neither."
        ) % {"pages": wording.count(tied)}
    for folds, repeats, seed, split in dict.fromkeys(map(_design, runs)):
        yield _(
            "Models were evaluated on the other pages by %(folds)s-fold cross-validation "
            "(%(split)s; repeats: %(repeats)s; seed %(seed)s)."
        ) % {
            "folds": folds,
            "split": _("folds by site") if split == "site" else _("folds by page"),
            "repeats": repeats,
            "seed": seed,
        }
    if runs:
        yield _(
            "All fitting, tuning and augmentation used training folds alone, and intervals come "
            "from a bootstrap over the groups of the split, widened where those are few."
        )


def _design(run: Run) -> tuple[int, int, int, str]:
    """The split is the one that ran, which is by page where the sites could not fill the folds."""
    return run.setup.folds, run.setup.repeats, run.setup.seed, getattr(run, "split", "")


def table(found: Findings, runs: Sequence[Run]) -> Table | None:
    if not runs:
        return None
    baseline = _("Majority baseline")
    folds = [_row(_name(run), run.metrics) for run in runs]
    sections = [Section(_("Cross-validation"), [*folds, _row(baseline, runs[0].baseline)])]
    looked = [(run, results.on_test_share(found.by, run)) for run in runs if hasattr(run, "look")]
    if tested := [(run, test) for run, test in looked if test]:
        rows = [_row(_name(run), test.calibrated.metrics) for run, test in tested]
        rows.append(_row(baseline, tested[0][1].baseline.metrics))
        sections.append(Section(_("Test share"), rows))
    cells = [cell for section in sections for row in section.rows for cell in row[1:]]
    looks = results.looks(found.study).count()
    note = [
        _("Figures come with 95% CIs."),
        _("A dash means undefined.") if any(wording.NONE in cell for cell in cells) else "",
        _("Looks at the test share over the whole study: %(looks)s.") % {"looks": looks}
        if looks
        else _("No result on the test share has been revealed."),
        _("A model estimates how well a page meets the rubric, not whether its claims are true."),
    ]
    header = [_("Model"), *(isolated(said(METRICS[name])) for name in SHOWN)]
    return Table(_("The models' results."), header, sections, wording.paragraph(note))


def _name(run: Run) -> str:
    choices = _("; ").join(map(isolated, names.choices(run)))
    return f"{names.in_words(run)} ({choices})" if choices else names.in_words(run)


def _row(name: str, metrics: Metrics) -> list[str]:
    return [name, *(wording.estimate(metrics.get(metric)) for metric in SHOWN)]
