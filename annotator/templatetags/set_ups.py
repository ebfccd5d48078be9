"""Recipes, augmentations, runs and classes in the reader's words, beside their typed names."""

from pathlib import PurePath

from django import template

from annotator.domain.rubric import Rubric
from annotator.models.runs import Run
from annotator.web.tags import say, words
from language.messages import Message
from training.contract import AUGMENTATIONS, LONG_PAGES, OPTIONS, RECIPES, Recipe, Titled

register = template.Library()


@register.filter
def titled(choice: Titled) -> str:
    if not choice.title and isinstance(choice, Recipe) and choice.cell:
        return f"{say(choice.cell.row)} ({say(choice.cell.column)})"
    return say(choice.title) or choice.name


@register.filter
def in_words(run: Run) -> str:
    recipe, augmentation = run.setup.recipe, run.setup.augmentation
    # An imported study may name what this version of Miyar lacks.
    if recipe not in RECIPES or augmentation not in AUGMENTATIONS:
        return str(run)
    words = titled(RECIPES[recipe])
    return words if augmentation == "none" else f"{words} + {titled(AUGMENTATIONS[augmentation])}"


@register.filter
def choices(run: Run) -> list[str]:
    """The encoder and the long-page mode, where it has them, and its options."""
    setup, parts = run.setup, []
    if setup.recipe in RECIPES and RECIPES[setup.recipe].needs_encoder:
        parts = [] if "encoders" in dict(setup.options) else [PurePath(setup.encoder).name]
        parts.append(titled(LONG_PAGES[setup.long_pages]))
    return parts + [_option(name, value) for name, value in setup.options]


@register.filter
def say_of(said: Message, rubric: Rubric) -> str:
    """Training knows a class by its key alone."""
    names = {one.key: words(one.label) for one in rubric.classes}
    if name := names.get(str(said.values.get("label"))):
        return say(Message(said.text, said.values | {"label": name}))
    return say(said)


def _option(name: str, value: str) -> str:
    if not (option := OPTIONS.get(name)):
        return f"{name}: {value}"
    chosen = next((say(one.description) for one in option.choices if one.name == value), value)
    return f"{say(option.label)}: {chosen}"
