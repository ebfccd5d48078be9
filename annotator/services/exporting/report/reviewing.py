"""The methods, from the rubric to the labels."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, F, Max, Min, Q
from django.utils.translation import gettext as _

from annotator.domain.rubric import Rubric
from annotator.domain.scoring import score_range
from annotator.exports.document import isolated
from annotator.locale import said
from annotator.models.datasets import DatasetVersion
from annotator.models.rounds import Assignment, Consensus, Round, RoundPage
from annotator.models.studies import ConsensusRule
from annotator.services.exporting.report.findings import Findings
from annotator.services.exporting.report.wording import (
    count,
    counted,
    listed,
    period,
    score,
    words,
)
from language.messages import message

RULES = {
    ConsensusRule.DISCUSSION.value: message(
        "Differences were settled by discussion, and the study's lead recorded the outcome."
    ),
    ConsensusRule.THIRD_REVIEWER.value: message(
        "Where reviewers differed, a third reviewed the page blind and the majority decided; the "
        "lead settled what remained."
    ),
    ConsensusRule.MAJORITY.value: message(
        "Differences were settled by majority, and ties by the study's lead."
    ),
    ConsensusRule.MAJORITY_ONLY.value: message(
        "Differences were settled by majority, and pages with no majority were left out."
    ),
    ConsensusRule.UNANIMOUS.value: message("Pages on which the reviewers differed were left out."),
}
THIRD_BY_SENTENCE = message(
    "A third reviewer marked only the sentences on which reviewers differed, without seeing their "
    "marks, and the majority decided; the lead settled what remained."
)


def rounds(found: Findings) -> Iterator[str]:
    rubric = found.rubric
    values = {"rubric": isolated(words(rubric.title)), "items": len(rubric.items)}
    if rubric.unit == "sentence":
        yield _("Every sentence was marked with the rubric “%(rubric)s”.") % values
    else:
        yield _("Pages were rated with the rubric “%(rubric)s”.") % values
    practice = [round_ for round_ in found.rounds if round_.is_practice]
    if Assignment.objects.filter(round__in=practice, review__isnull=False).exists():
        yield _("A practice round, marked against settled pages, was held to train reviewers.")
    facts = _facts([round_ for round_ in found.rounds if not round_.is_aside])
    own = [r for r in found.rounds if r.kind == Round.Kind.REVIEW and facts[r.pk]["reviews"]]
    for round_ in own:
        told = _values(round_, facts[round_.pk])
        yield from (sentence % told for sentence in _round(round_, facts[round_.pk]))
    if own:
        yield from _blinding([facts[round_.pk] for round_ in own])
    yield from _settling(rubric, [r for r in own if facts[r.pk]["sample"] or r.is_second_look])
    # Last, as nothing that was said above can be vouched for of these.
    for round_ in (r for r in found.rounds if r.kind == Round.Kind.IMPORTED):
        sentence = _(
            "Some pages (n = %(pages)s) had answers made elsewhere and imported (round %(round)s); "
            "whether they were made blind is not recorded."
        )
        told = _values(round_, facts[round_.pk])
        yield sentence % told
        if facts[round_.pk]["reviews"]:
            yield (
                _("They include individual reviews (n = %(reviews)s; reviewers: %(reviewers)s).")
                % told
            )


def _settling(rubric: Rubric, shared: list[Round]) -> Iterator[str]:
    rules = dict.fromkeys(round_.consensus_rule for round_ in shared)
    for rule in rules:
        if len(rules) > 1:
            numbers = listed(str(r.number) for r in shared if r.consensus_rule == rule)
            yield _("Round %(rounds)s:") % {"rounds": numbers}
        is_asked_in_part = rule == ConsensusRule.THIRD_REVIEWER and rubric.unit == "sentence"
        yield said(THIRD_BY_SENTENCE if is_asked_in_part else RULES[rule])


def _facts(rounds: list[Round]) -> dict[int, dict[str, Any]]:
    """By round. Counts and dates, which tell of no answer."""
    pages = RoundPage.objects.filter(round__in=rounds).values("round")
    done = Assignment.objects.filter(round__in=rounds, review__isnull=False, is_carried=False)
    facts: dict[int, dict[str, Any]] = {round_.pk: {"reviews": 0, "pages": 0} for round_ in rounds}
    for row in [
        *pages.annotate(
            pages=Count("pk"),
            sample=Count("pk", filter=Q(in_sample=True)),
            unfinished=Count("pk", filter=Q(left_out=RoundPage.LeftOut.UNFINISHED)),
        ),
        *done.values("round").annotate(
            reviews=Count("pk"),
            reviewers=Count("reviewer", distinct=True),
            assisted=Count("pk", filter=Q(is_assisted=True)),
            corrected=Count("pk", filter=Q(blind_review__lt=F("review"))),
            first=Min("review__submitted_at"),
            last=Max("review__submitted_at"),
        ),
    ]:
        facts[row["round"]] |= row
    return facts


def _values(round_: Round, facts: dict[str, Any]) -> dict[str, object]:
    values: dict[str, object] = {name: count(n) for name, n in facts.items() if isinstance(n, int)}
    is_stratified = round_.sample_follows_terms()
    return values | {
        "round": round_.number,
        "seed": round_.seed,
        "each": round_.reviewers_a_page,
        "when": facts["reviews"] and period(facts["first"], facts["last"]),
        "how": _("stratified by search term") if is_stratified else _("not stratified"),
    }


def _round(round_: Round, facts: dict[str, Any]) -> Iterator[str]:
    """Sentences with slots for `_values`."""
    if round_.is_second_look:
        yield _(
            "In round %(round)s, pages whose answers a model contradicted (n = %(pages)s) were "
            "reviewed again %(when)s."
        )
        return
    if facts["reviewers"] == 1:
        yield _("In round %(round)s, one reviewer rated the pages (n = %(pages)s) %(when)s.")
    else:
        yield _(
            "In round %(round)s, the pages (n = %(pages)s) were rated by %(reviewers)s reviewers "
            "%(when)s."
        )
    if not facts["sample"]:
        yield _("Each page had one reviewer (random seed %(seed)s).")
    elif facts["sample"] == facts["pages"]:
        yield _(
            "Each page was given to %(each)s reviewers, who worked independently (random seed "
            "%(seed)s)."
        )
    else:
        yield _(
            "A random sample (n = %(sample)s; %(how)s; seed %(seed)s) was given to %(each)s "
            "reviewers each, who worked independently, and every other page to one."
        )
    if facts["unfinished"]:
        yield _("Pages unfinished when it closed were left out (n = %(unfinished)s).")


def _blinding(facts: list[dict[str, Any]]) -> Iterator[str]:
    yield _(
        "Reviewers saw the saved copies without their rank or engine, and could not see each "
        "other's answers before submitting their own."
    )
    if assisted := sum(each["assisted"] for each in facts):
        yield _("Some reviews were made with a model's suggestions (n = %(reviews)s).") % {
            "reviews": count(assisted)
        }
    if corrected := sum(each["corrected"] for each in facts):
        yield _(
            "Some reviews were corrected once unblinded (n = %(reviews)s); agreement uses the "
            "answers given before."
        ) % {"reviews": count(corrected)}


def labelling(found: Findings) -> Iterator[str]:
    if not (version := found.shown):
        return
    ways, gap = found.ways, found.gap
    if gap.excluded_before:
        yield _(
            "Some pages (n = %(pages)s) were removed in screening after their round began, and no "
            "longer count as included."
        ) % {"pages": count(gap.excluded_before)}
    yield _("The dataset holds the pages with final answers (n = %(pages)s; %(ways)s).") % {
        "pages": count(version.size),
        "ways": counted((str(how.label), ways[how]) for how in Consensus.How if how in ways),
    }
    if version.left_out:
        yield _("Others were left out in review (n = %(pages)s; %(reasons)s).") % {
            "pages": count(sum(version.left_out.values())),
            "reasons": counted(version.left_out_reasons),
        }
    if gap.excluded_since:
        yield _(
            "Some of these pages (n = %(pages)s) were later removed in screening, and no longer "
            "count as included."
        ) % {"pages": count(gap.excluded_since)}
    if gap.unrated:
        yield _(
            "The remaining included pages (n = %(pages)s) had not been rated, or not in full, when "
            "the dataset was frozen."
        ) % {"pages": count(gap.unrated)}
    if version.rubric.unit == "page":
        yield _cutoff(version)


def _cutoff(version: DatasetVersion) -> str:
    rubric, cutoff = version.rubric, version.cutoff
    if rubric.label_item:
        return _("A page's label is its final answer.")
    if cutoff.reason:
        return said(cutoff.reason)
    if cutoff.rule == "share":
        return _(
            "A page's score is the share that it met of the items that applied to it, and it was "
            "labelled high quality from one half."
        )
    summed = _("Items' points were summed to a score from %(least)s to %(most)s.")
    labelled = _("Pages scoring %(cutoff)s or more were labelled high quality.")
    if cutoff.rule != "sum":
        labelled = _(
            "Its logarithm was min–max normalised between scores of %(lowest)s and %(highest)s, "
            "and pages at 0.5 or above, a raw score of %(cutoff)s, were labelled high quality."
        )
    least, most = score_range(rubric)
    values = {"least": least, "most": most, "lowest": cutoff.lowest, "highest": cutoff.highest}
    shown = {name: score(float(n or 0)) for name, n in (values | {"cutoff": cutoff.raw}).items()}
    return f"{summed} {labelled}" % shown
