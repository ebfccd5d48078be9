"""Recipes, augmentations and runs in the reader's words, as against the names that are typed."""

from pathlib import PurePath

from annotator.locale import said
from annotator.models.runs import Run
from training.contract import AUGMENTATIONS, LONG_PAGES, OPTIONS, RECIPES, Recipe, Titled


def titled(choice: Titled) -> str:
    if choice.title:
        return said(choice.title)
    if isinstance(choice, Recipe) and choice.cell:
        return f"{said(choice.cell.row)} ({said(choice.cell.column)})"
    return choice.name


def in_words(run: Run) -> str:
    recipe, augmentation = run.setup.recipe, run.setup.augmentation
    # An imported study may name what this version of Miyar lacks.
    if recipe not in RECIPES or augmentation not in AUGMENTATIONS:
        return str(run)
    words = titled(RECIPES[recipe])
    return words if augmentation == "none" else f"{words} + {titled(AUGMENTATIONS[augmentation])}"


def choices(run: Run) -> list[str]:
    """The encoder and the long-page mode, where it has them, and its options."""
    setup, parts = run.setup, []
    if setup.recipe in RECIPES and RECIPES[setup.recipe].needs_encoder:
        parts = [] if "encoders" in dict(setup.options) else [PurePath(setup.encoder).name]
        parts.append(titled(LONG_PAGES[setup.long_pages]))
    return parts + [_option(name, value) for name, value in setup.options]


def _option(name: str, value: str) -> str:
    if not (option := OPTIONS.get(name)):
        return f"{name}: {value}"
    chosen = next((said(one.description) for one in option.choices if one.name == value), value)
    return f"{said(option.label)}: {chosen}"
