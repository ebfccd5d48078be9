"""What a study trains: its set-ups, and who may choose which part of them."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from django.db import transaction
from msgspec.structs import replace

from annotator import access
from annotator.models.accounts import User
from annotator.models.runs import Encoder, Plan
from annotator.models.studies import Study
from annotator.services import history
from language.messages import Refused, message
from training.contract import (
    DEFAULT_SETUPS,
    PUBLISHED,
    RECIPES,
    TRANSLATORS,
    Setup,
    Translator,
    what_is_wrong,
)

# One small prompted model goes to German and back. Arabic takes the translator's own default.
ENGLISH_TRANSLATOR = Translator(outward="google/flan-t5-small")
NO_CORPUS = message("Pretraining needs a corpus. Crawl or upload one first.")

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def of(study: Study) -> Plan:
    """The study's plan or, unsaved, the default for its language."""
    if plan := Plan.objects.filter(study=study).first():
        return plan
    is_english = study.language == Study.Language.ENGLISH
    return Plan(
        study_id=study.pk,
        pairs=[(setup.recipe, setup.augmentation) for setup in DEFAULT_SETUPS],
        common=Setup(translator=ENGLISH_TRANSLATOR if is_english else Translator()),
    )


def setups(plan: Plan) -> list[Setup]:
    return [setup_for(plan, recipe, augmentation) for recipe, augmentation in plan.pairs]


def setup_for(plan: Plan, recipe: str, augmentation: str) -> Setup:
    """Choices that this pair does not use are left at their defaults, so equal runs look equal."""
    unused = []
    reads_tokens = recipe in RECIPES and RECIPES[recipe].needs_encoder
    if not reads_tokens:
        unused += ["encoder", "long_pages"]
    if not reads_tokens or plan.common.long_pages != "summary":
        unused.append("summariser")
    if augmentation != "back-translation":
        unused.append("translator")
    if augmentation != "paraphrase":
        unused.append("paraphraser")
    defaults = {name: getattr(Setup(), name) for name in unused}
    return replace(plan.common, recipe=recipe, augmentation=augmentation, **defaults)


def check(plan: Plan, setup: Setup) -> None:
    if problem := what_is_wrong(with_key(plan, setup)):
        raise Refused.because(problem)
    if pretrains_first(plan.study, setup) and not plan.study.corpus.exists():
        raise Refused.because(NO_CORPUS)


def pretrains_first(study: Study, setup: Setup) -> bool:
    """Whether a run starts by pretraining, as it must unless its encoder has been through that."""
    return RECIPES[setup.recipe].needs_corpus and not pretrained(study, setup.encoder)


def with_key(plan: Plan, setup: Setup) -> Setup:
    """The set-up as the training process needs it. Never store or show the result."""
    service = TRANSLATORS.get(setup.translator.kind)
    if not service or not service.remote:
        return setup
    # A run that is tried again must not send text, or a newer key, to a service since given up.
    if _destination(setup.translator) != _destination(plan.common.translator):
        raise Refused("The study no longer uses this run's translator. Retrain instead.")
    return replace(setup, translator=replace(setup.translator, key=plan.translator_key))


@transaction.atomic
def choose(
    *,
    by: User,
    study: Study,
    pairs: Sequence[tuple[str, str]],
    common: Setup | None = None,
    key: str = "",
) -> None:
    """An empty `key` keeps the stored one, for as long as the translator stays the same."""
    access.require_lead(by, study)
    plan = locked(study)
    before, common = plan.common, common or plan.common
    if key or _destination(common.translator) != _destination(before.translator):
        access.require_admin(by)
        plan.translator_key = key if TRANSLATORS[common.translator.kind].remote else ""
    for name in set(model_names(common)) - set(model_names(before)):
        check_model_name(by, study, name)
    plan.pairs = list(dict.fromkeys(pairs))
    plan.common = replace(common, translator=replace(common.translator, key=""))
    # The folds and the seed must be sound even while nothing is ticked.
    for setup in setups(plan) or [setup_for(plan, Setup().recipe, "none")]:
        check(plan, setup)
    plan.save()
    history.record(study, by, message("Changed what the study trains."))
    if common.translator.kind != before.translator.kind:
        chosen = message("Chose the translator “%(name)s”.", name=common.translator.kind)
        history.record(study, by, chosen)


def choose_published(*, by: User, study: Study) -> None:
    """Add the published set-up, whose encoder and summaries then serve every recipe."""
    plan = of(study)
    common = replace(
        plan.common,
        encoder=PUBLISHED.encoder,
        long_pages=PUBLISHED.long_pages,
        summariser=PUBLISHED.summariser,
    )
    pairs = [*plan.pairs, (PUBLISHED.recipe, PUBLISHED.augmentation)]
    choose(by=by, study=study, pairs=pairs, common=common)


def locked(study: Study) -> Plan:
    """The plan, which nobody else can change or start runs from until the transaction ends."""
    study.lock()
    return of(study)


def model_names(setup: Setup) -> list[str]:
    translator = setup.translator
    names = [setup.encoder, setup.summariser, setup.paraphraser]
    return [name for name in [*names, translator.outward, translator.back] if name]


def is_folder(name: str) -> bool:
    return PurePath(name).is_absolute()


def pretrained(study: Study, name: str) -> Encoder | None:
    """The study's finished encoder of that name, if there is one."""
    return next((e for e in study.encoders.exclude(folder="") if e.name == name), None)


def check_model_name(by: User, study: Study, name: str) -> None:
    if is_folder(name):
        if not by.is_admin:
            raise Refused("Only an admin can name a folder on the server as a model.")
    elif not _HUB_NAME.fullmatch(name) and not pretrained(study, name):
        raise Refused(
            "“%(name)s” is not a hub name such as owner/model, a folder's full path or one of "
            "this study's pretrained encoders.",
            name=name,
        )


def _destination(translator: Translator) -> tuple[str, str]:
    return translator.kind, translator.url
