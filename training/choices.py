"""The kinds of thing that the catalogue lists."""

from typing import Literal

from msgspec import Struct

from language.messages import Message
from training.jobs import Unit


class Choice(Struct, frozen=True):
    name: str
    description: Message


class Titled(Choice, frozen=True, kw_only=True):
    """`name` is typed in commands, and `title` says it in the reader's words."""

    title: Message | None = None


class Option(Choice, frozen=True, kw_only=True):
    """Something that a recipe lets its user set. Every value is text.

    A "file" is a path, "models" are hub names or folders parted by commas or line breaks, a
    "choice" is the name of one of `choices`, and a "number" is a whole one within `bounds`.
    """

    label: Message
    kind: Literal["file", "models", "choice", "number"]
    default: str = ""
    choices: tuple[Choice, ...] = ()
    bounds: tuple[int, int] = (1, 100)


class Cell(Struct, frozen=True):
    """A recipe's place in its family's comparison table."""

    row: Message
    column: Message


class Recipe(Titled, frozen=True, kw_only=True):
    """`learner` is the dotted path of its class, which is built with `settings`.

    A heavy recipe belongs on a GPU. Only one that needs an encoder heeds the long-page mode.
    `family` is the rubric of the study that it repeats, and is empty for a general recipe.
    `pace` is its rough seconds on two cores for a fit or trial on a thousand words, encoders aside.
    """

    learner: str
    settings: dict[str, object] = {}
    needs_encoder: bool = True
    needs_corpus: bool = False
    heavy: bool = False
    family: str = ""
    cell: Cell | None = None
    options: tuple[Option, ...] = ()
    unit: Unit = "page"
    pace: float = 0.0


class Service(Choice, frozen=True, kw_only=True):
    """A translator. Page text leaves the machine for a remote one."""

    remote: bool = True
    needs_url: bool = False
    needs_key: bool = False
