"""A verdict in the reader's language: the one form that pages, the command and the API share."""

from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef
from django.utils.translation import get_language

from annotator.domain.rubric import Item, Rubric, in_language
from annotator.locale import said
from annotator.models.accounts import User
from annotator.models.runs import Run
from annotator.models.verdicts import Assessment, Batch
from annotator.services.learning import assessments, examples, results, seen_verdicts
from language.messages import Message, message
from training.contract import RECIPES, ItemVerdict, Verdict

CAVEAT = message(
    "This is a model's estimate of how well the page meets the rubric. "
    "It does not say whether the page's medical claims are true."
)
FEW_WORDS = 50
NO_SIGNALS = message(
    "This model also reads a page's signals, and a bare text has none. Give the address instead."
)
WITHHELD = message("This page is in your own review queue. Submit your review to see its verdict.")


@dataclass(frozen=True)
class Passage:
    """A sentence that an answer rests on. Offsets count code points in the page's text."""

    start: int
    end: int
    text: str
    supports: bool


@dataclass(frozen=True)
class ItemAnswer:
    """The likeliest answer to an item. No evidence means that none was found."""

    key: str
    item: str
    answer: str
    answer_label: str
    probability: float
    evidence: list[Passage]


@dataclass(frozen=True)
class Score:
    """On the rubric's own scale, with a 90% interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PageVerdict:
    """A page has a label or, where it could not be assessed, a cause. With neither, it waits."""

    number: int
    id: str
    url: str
    title: str
    caveat: str
    cause: str | None = None
    label: str | None = None
    label_name: str | None = None
    # The other of two classes is likelier, or the score lies on its side of the cut-off.
    is_unclear: bool = False
    probability: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    score: Score | None = None
    # The score's, where the rubric has bands.
    band: str | None = None
    band_name: str | None = None
    needs_human: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    items: list[ItemAnswer] = field(default_factory=list)


def of_batch(
    user: User, batch: Batch, *, by_quality: bool = False, start: int = 0, count: int | None = None
) -> list[PageVerdict]:
    """As given, or the best first. Pages that the user has yet to review come without a verdict."""
    rows = batch.assessments.all()
    order = list(rows.order_by("pk").values_list("pk", flat=True))
    if by_quality:
        # A hidden page's place in the order would give its verdict away.
        allowed = rows.filter(~seen_verdicts.is_awaited_from(user))
        best_first = allowed.exclude(quality=None).order_by("-quality", "pk")
        order = list(dict.fromkeys([*best_first.values_list("pk", flat=True), *order]))
    return of_rows(user, batch.run, order[start : start + count if count else None])


def of_rows(user: User, run: Run, numbers: list[int]) -> list[PageVerdict]:
    rows = Assessment.objects.filter(pk__in=numbers)
    shown = seen_verdicts.reveal(user, rows)
    developed = examples.developed(run.version).filter(page=OuterRef("page"))
    matches = seen_verdicts.Match.objects.filter(Exists(developed), assessment__in=numbers)
    learnt = set(matches.values_list("assessment", flat=True))
    is_unproven = not results.beats_guessing(run)
    found = {
        row.pk: _described(row, run, row.pk in shown, row.pk in learnt, is_unproven)
        for row in rows.defer("blocks").iterator(100)
    }
    return [found[number] for number in numbers]


def answers(verdict: Verdict, rubric: Rubric, text: str) -> list[ItemAnswer]:
    found = {one.key: one for one in verdict.items}
    return [_answer(item, found[item.key], text) for item in rubric.items if item.key in found]


def _answer(item: Item, found: ItemVerdict, text: str) -> ItemAnswer:
    return ItemAnswer(
        key=item.key,
        item=in_language(item.label, get_language()),
        answer=found.answer,
        answer_label=in_language(item.label_for(found.answer), get_language()),
        probability=found.probability,
        evidence=[
            Passage(e.start, e.end, text[e.start : e.end], e.supports) for e in found.evidence
        ],
    )


def _described(
    row: Assessment, run: Run, is_shown: bool, is_learnt: bool, is_unproven: bool
) -> PageVerdict:
    known = (
        row.pk,
        row.given_id,
        row.url,
        row.title or assessments.opening(row.text),
        said(CAVEAT),
    )
    verdict = row.verdict
    if not (verdict and is_shown):
        cause = WITHHELD if verdict else row.cause
        return PageVerdict(*known, cause=said(cause) if cause else None)
    score, warnings = verdict.score, _warnings(verdict, is_learnt, is_unproven)
    warnings += _about_the_page(row, run, {reason.kind for reason in verdict.needs_human})
    if row.signals is None and _reads_signals(run):
        warnings.append(NO_SIGNALS)
    rubric, language = run.version.rubric, get_language()
    band = rubric.band(score.value if score else None)
    by_score = run.version.cutoff.label(score.value) if score else None
    return PageVerdict(
        *known,
        label=verdict.label,
        is_unclear=_is_outweighed(verdict) or by_score not in (None, verdict.label),
        label_name=in_language(rubric.label_words(verdict.label), language),
        band=band.key if band else None,
        band_name=in_language(band.label, language) if band else None,
        probability=verdict.probability,
        probabilities=verdict.probabilities,
        score=Score(score.value, score.low, score.high)
        if score and score.value is not None
        else None,
        needs_human=[said(reason.why) for reason in verdict.needs_human],
        warnings=[said(warning) for warning in warnings],
        items=answers(verdict, rubric, row.text),
    )


def _is_outweighed(verdict: Verdict) -> bool:
    return verdict.probability < 0.5 and len(verdict.probabilities) == 2


def _reads_signals(run: Run) -> bool:
    recipe = RECIPES.get(run.setup.recipe)
    inputs = recipe.settings.get("inputs") if recipe else None
    return isinstance(inputs, tuple) and "signals" in inputs


def _warnings(verdict: Verdict, is_learnt: bool, is_unproven: bool) -> list[Message]:
    """Reasons to trust a verdict less that lie with the model, and not with the page."""
    warnings = []
    if is_unproven:
        warnings.append(message("This model has not yet been shown to do better than guessing."))
    if is_learnt:
        warnings.append(
            message("The model learnt from this very page, so this verdict is no test of it.")
        )
    if _is_outweighed(verdict):
        lowered = message(
            "Few pages are in this class, so the model names it from a probability of %(least)s.",
            least=f"{verdict.thresholds[verdict.label]:.0%}",
        )
        warnings.append(lowered)
    return warnings


def _about_the_page(row: Assessment, run: Run, noticed: set[str]) -> list[Message]:
    """But for what the model has noticed itself, and asks a human about."""
    warnings = []
    if "language" not in noticed and row.language not in ("", run.study.language):
        warnings.append(message("The page is not in the language that the model learnt from."))
    if "short" not in noticed and len(row.text.split(maxsplit=FEW_WORDS)) < FEW_WORDS:
        warnings.append(message("The text is very short, which gives the model little to go on."))
    return warnings
