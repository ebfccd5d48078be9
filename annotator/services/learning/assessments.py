"""Assessing an address or a text with the model in service."""

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Queue
from annotator.models.pages import Page, Snapshot
from annotator.models.runs import Assessment
from annotator.models.studies import Study
from annotator.services import jobs
from annotator.services.attempts import Attempt
from annotator.services.collection.pages import address_key
from annotator.services.learning import examples, plans, results, serving, store
from annotator.services.learning.warm import WarmChild
from crawler import contract as crawler
from language import near_duplicates
from language.messages import Message, Refused, message
from language.normalise import without_direction_marks
from training import contract as training

MOST_LETTERS = 500_000
FEW_WORDS = 50
CAVEAT = message(
    "This is a model's estimate of how well the page meets the rubric. "
    "It does not say whether the page's medical claims are true."
)

warm = WarmChild()


@transaction.atomic
def ask(*, by: User, study: Study, given: str) -> Assessment:
    """`given` is an address or a text, as it was pasted."""
    access.require_lead(by, study)
    run = serving.in_service(study)
    if not run:
        raise Refused("This study has no model yet. Close a round to train one.")
    url, text = _address_or_text(given)
    assessment = Assessment(study=study, run=run, url=url, text=text, created_by=by)
    assessment.job = jobs.enqueue(
        by=by, study=study, kind="assess", title=message("Assess a page"), queue=Queue.ASSESS
    )
    assessment.save()
    reveal(by, assessment)
    return assessment


def reveal(user: User, assessment: Assessment) -> None:
    """A verdict on one of the study's own pages is a prediction for it, and ends blindness."""
    known = Q(pk__in=assessment.pages.values("pk"))
    pages = assessment.study.pages.filter(known | _at(assessment.url))
    with transaction.atomic():
        for page in pages:
            access.reveal_page(user, page)


def made_by(user: User, study: Study) -> QuerySet[Assessment]:
    """The user's own, newest first, without any for a page that they have yet to review."""
    awaited = access.awaited_from(user).values("round_page__page")
    own = study.assessments.filter(created_by=user).exclude(pages__in=awaited)
    light = own.select_related("job").defer("text", "job__log")
    return light.annotate(opening=Left("text", 80)).order_by("-pk")


def warnings(assessment: Assessment) -> list[Message]:
    """Reasons to trust a verdict less than its probability says."""
    run = assessment.run
    checks = [
        (
            not results.beats_guessing(run),
            message("This model has not yet been shown to do better than guessing."),
        ),
        (
            assessment.language not in ("", assessment.study.language),
            message("The page is not in the language that the model learnt from."),
        ),
        (
            len(assessment.text.split()) < FEW_WORDS,
            message("The text is very short, which gives the model little to go on."),
        ),
        (
            examples.developed(run.version).filter(page__in=assessment.pages.all()).exists(),
            message("The model learnt from this very page, so this verdict is no test of it."),
        ),
    ]
    if (verdict := assessment.verdict) and verdict.probability < 0.5:
        lowered = message(
            "Few pages are in this class, so the model names it from a probability of %(least)s.",
            least=f"{verdict.thresholds[verdict.label]:.0%}",
        )
        checks.append((True, lowered))
    return [warning for applies, warning in checks if applies]


def _address_or_text(given: str) -> tuple[str, str]:
    if len(given) > MOST_LETTERS:
        raise Refused("A text may have %(limit)s characters at most.", limit=MOST_LETTERS)
    bare = without_direction_marks(given).strip()
    # An address copied from a browser's bar may hold spaces, but never a line break.
    has_scheme = bare.lower().startswith(("http://", "https://"))
    if len(bare.split()) <= 1 or (has_scheme and "\n" not in bare):
        return crawler.clean_address(bare), ""
    if not any(letter.isalpha() for letter in bare):
        raise Refused("This text has no words to assess.")
    return "", given.replace("\0", "").strip()


def _at(*urls: str) -> Q:
    keys = [address_key(url) for url in urls if url]
    return Q(key__in=keys) | Q(final_key__in=keys)


def assess(attempt: Attempt) -> None:
    assessment = Assessment.objects.select_related("study", "run").get(job=attempt.job)
    addresses = _fetch(attempt, assessment) if assessment.url else []
    attempt.progress(message("Asking the model"))
    page = training.Page(id=str(assessment.pk), text=assessment.text, title=assessment.title)
    run = assessment.run
    own = plans.pretrained(assessment.study, run.setup.encoder)
    job = training.AssessJob(
        model=str(store.local(run.folder)),
        encoder=str(store.local(own.folder)) if own else "",
        pages=[page],
    )
    (assessed,) = warm.run(attempt, job)
    (assessment.verdict,) = assessed.verdicts
    same = _same_pages(assessment.study, addresses, assessment.text)
    with attempt.writing():
        assessment.save()
        assessment.pages.set(same)
        try:
            reveal(assessment.created_by, assessment)
        except PermissionDenied:
            raise Refused(
                "This page is in your own review queue. Submit your review, then try again."
            ) from None


def _fetch(attempt: Attempt, assessment: Assessment) -> list[str]:
    """Fill in the page's text, and return every address that it goes by."""
    attempt.progress(message("Fetching the page"))
    options = crawler.Options(
        language=assessment.study.language,
        allow=settings.MIYAR_CRAWL_ALLOW,
        only_hosts=settings.MIYAR_CRAWL_ONLY or None,
        assets=False,
        delay=0,
        workers=1,
    )
    job = crawler.FetchJob([crawler.Target(assessment.pk, assessment.url)], options)
    (fetched,) = attempt.run(crawler.MODULE, job, crawler.EVENTS)
    if not (snapshot := fetched.snapshot):
        raise Refused.because(fetched.cause)
    assessment.text, assessment.title = snapshot.text[:MOST_LETTERS], snapshot.title
    assessment.language = snapshot.language
    return [assessment.url, fetched.final_url, snapshot.canonical_url]


def _same_pages(study: Study, addresses: list[str], text: str) -> list[Page]:
    """The study's pages at one of the addresses, or with the text or nearly that text."""
    snapshots = Snapshot.objects.filter(page__study=study)
    signed = list(snapshots.values_list("page", "signature"))
    signatures = [near_duplicates.signature(text), *(bytes(one) for _, one in signed)]
    firsts = near_duplicates.groups(signatures)[1:]
    alike = [page for (page, _), first in zip(signed, firsts, strict=True) if first == 0]
    unsigned = snapshots.filter(signature=b"", text=text).values("page")
    return list(study.pages.filter(_at(*addresses) | Q(pk__in=alike) | Q(pk__in=unsigned)))
