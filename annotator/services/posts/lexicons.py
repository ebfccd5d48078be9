"""A study's health words, and the proposals that follow from them."""

from django.db import transaction
from django.db.models import Q

from annotator import access
from annotator.domain import posts
from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import NO_HEALTH_WORD, Page
from annotator.models.posts import Lexicon
from annotator.models.studies import Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import screening
from language.messages import message

KIND = "apply lexicon"


def words_of(study: Study) -> str:
    own = Lexicon.objects.filter(study=study).values_list("words", flat=True).first()
    return own or posts.built_in_words()


def of(study: Study) -> posts.Lexicon:
    return posts.Lexicon(words_of(study))


@transaction.atomic
def save(*, by: User, study: Study, words: str) -> Job:
    access.require_lead(by, study)
    study.lock()
    size = posts.Lexicon(words).size
    Lexicon.objects.update_or_create(study=study, defaults={"words": words})
    history.record(study, by, message("Changed the lexicon. Entries: %(entries)s.", entries=size))
    title = message("Apply the lexicon")
    return jobs.enqueue(by=by, study=study, kind=KIND, title=title, queue=Queue.CRAWL)


def apply(attempt: Attempt) -> None:
    """Posts that the old words shut out unread, and the new ones let in, go back to screening."""
    by, study = attempt.job.created_by, attempt.job.study
    assert by
    lexicon, read = of(study), screening.decided_by_hand(study)
    is_open = Q(decision=Page.Decision.UNDECIDED) | Q(reason__code=NO_HEALTH_WORD)
    ids = list(study.pages.filter(is_open, source=Page.Source.POST).values_list("pk", flat=True))
    done, let_in = 0, []
    for batch in batches(ids):
        texts = Page.objects.filter(pk__in=batch).values_list("pk", "snapshot__text")
        matched = {pk for pk, text in texts if lexicon.matches(text or "")}
        with attempt.writing():
            Page.objects.filter(pk__in=matched, proposal=NO_HEALTH_WORD).update(proposal="")
            Page.objects.filter(pk__in=set(batch) - matched).update(proposal=NO_HEALTH_WORD)
        shut_out = Page.objects.filter(pk__in=matched, reason__code=NO_HEALTH_WORD)
        let_in += [pk for pk in shut_out.values_list("pk", flat=True) if pk not in read]
        attempt.progress(message("Reading the posts"), done := done + len(batch), len(ids))
    for batch in batches(let_in, 20_000):
        with attempt.writing():
            chosen = Page.objects.filter(pk__in=batch, reason__code=NO_HEALTH_WORD)
            verdict = screening.Verdict(Page.Decision.UNDECIDED)
            screening.decide(by=by, study=study, chosen=chosen, verdict=verdict)
