"""A study's overview: each stage's counts, and the next thing to do."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotator import access
from annotator.domain.flow import Flow
from annotator.models.accounts import User
from annotator.models.jobs import Job
from annotator.models.rounds import Assignment, Round
from annotator.models.runs import Run
from annotator.models.studies import Study
from annotator.services import agreement, rounds
from annotator.services.collection.flow import flow_of
from annotator.services.learning import results, runs, serving
from annotator.web.rounds import page_counts
from annotator.web.rubrics.choosing import address, rubric_tabs


@dataclass(frozen=True)
class Step:
    why: str
    label: str
    url: str


def overview(user: User, study: Study, rubric: str = "") -> dict[str, Any]:
    """Everything after screening is of one rubric: this one, or else the main one."""
    rubric = study.rubric_name(rubric)
    flow, run = flow_of(study), serving.in_service(study, rubric)
    real = study.rounds.filter(rubric_version__name=rubric).exclude(kind__in=Round.ASIDE)
    versions = access.dataset_versions(user).filter(study=study, rubric_version__name=rubric)
    round_ = real.filter(closed_at=None).order_by("number").first()
    counts = page_counts(user, round_) if round_ else {}
    done = Assignment.objects.filter(round__in=real, state=Assignment.State.DONE, is_carried=False)
    # The pages that the agreement page opens on.
    measured = done.filter(
        agreement.OF_A_PAGE_THAT_COUNTS,
        round_page__in_sample=True,
        round__rubric_version__number=real.order_by("-number").values("rubric_version__number")[:1],
    )
    in_sample = measured.values("round_page__page").distinct()
    reviews = {"submitted": done.count(), "in_sample": in_sample.count()}
    shows_figures = bool(run and results.reveal(user, run.version))
    if round_:
        step = _in_round(round_, counts)
    else:
        is_unproven = bool(run and shows_figures and not results.beats_guessing(run))
        step = _between_rounds(study, rubric, flow, run, is_unproven)
    return {
        **rubric_tabs(study, rubric),
        "flow": flow,
        "round": round_,
        "counts": counts,
        "reviews": reviews,
        "version": versions.order_by("number").last(),
        "run": run,
        "shows_figures": shows_figures,
        "jobs": study.jobs.filter(state__in=Job.ACTIVE).order_by("pk")[:5],
        "step": step,
    }


def _in_round(round_: Round, counts: dict[str, int]) -> Step:
    here, pages = reverse("round", args=[round_.pk]), reverse("round-pages", args=[round_.pk])
    if counts["differs"]:
        return Step(_("Reviewers differ on some pages."), _("Settle differences"), pages)
    if counts["flagged"]:
        why = _("Reviewers have flagged some pages.")
        return Step(why, _("See the flagged pages"), pages + "?state=flagged")
    if counts["unsettled"]:
        return Step(_("The round is being reviewed."), _("Follow the round"), here)
    why = _("Every page is settled. Closing the round freezes a dataset and trains the models.")
    return Step(why, _("Go to the round"), here)


def _between_rounds(
    study: Study, rubric: str, flow: Flow, run: Run | None, is_unproven: bool
) -> Step:
    def step(why: str, label: str, name: str) -> Step:
        return Step(why, label, address(name, study, rubric))

    if not flow.distinct:
        why = _("Start with search results, a list of addresses or a table of texts.")
        return step(why, _("Add pages"), "pages-add")
    if study.pages.filter(waits_for__state__in=Job.ACTIVE).exists():
        return step(_("Pages are being fetched."), _("See the pages"), "pages")
    if flow.undecided:
        return step(
            _("Decide which pages belong in the study."), _("Screen the pages"), "screening"
        )
    if rounds.ready_for_review(study.current_rubric(rubric)).exists():
        if study.double_coded and study.members.count() < study.reviewers_a_page:
            why = _("Agreement needs a second reviewer.")
            if study.reviewers_a_page > 2:
                why = _("Reviewers needed for each page of the sample: %(count)s.") % {
                    "count": study.reviewers_a_page
                }
            return step(why, _("Invite a reviewer"), "team")
        return step(_("Pages are ready for review."), _("Start a round"), "round-new")
    if is_unproven:
        why = _("The model has not yet been shown to do better than guessing. More pages may help.")
        return step(why, _("Add pages"), "pages-add")
    if run and run.version.rubric.unit == "sentence":
        return step(_("The model is ready for new pages."), _("Site report"), "site-report")
    if run:
        return step(_("The model is ready for new pages."), _("Assess a page"), "assess")
    if runs.latest_version(study, rubric):
        return step(_("The dataset is frozen."), _("See the models"), "runs")
    return step(_("No page is left to review."), _("Add pages"), "pages-add")
