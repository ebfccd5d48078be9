"""The built-in rubrics. Each is one TOML file in annotator/rubrics."""

import re
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from annotator.domain.rubric import Rubric
from annotator.domain.rubric_rules import same_scales
from language.messages import Refused

FOLDER = Path(__file__).parents[1] / "rubrics"
DEFAULT = "quality-15"
ADAPTED = "Changed by this study, so not the published rubric. Of the original:"
_COUNT = re.compile(r" \(\d+ [^)]*\)")


def built_in_names() -> list[str]:
    """The default first."""
    return sorted((path.stem for path in FOLDER.glob("*.toml")), key=lambda n: (n != DEFAULT, n))


@cache
def built_in(name: str) -> Rubric:
    if name not in built_in_names():
        raise Refused(
            "There is no built-in rubric “%(name)s”. Choose from: %(names)s.",
            name=name,
            names=", ".join(built_in_names()),
        )
    return msgspec.toml.decode((FOLDER / f"{name}.toml").read_bytes(), type=Rubric)


def built_in_rubrics() -> list[Rubric]:
    return [built_in(name) for name in built_in_names()]


def owning_up(rubric: Rubric) -> Rubric:
    """A built-in rubric that was changed says so, and sheds the words that no longer hold."""
    if rubric.name not in built_in_names():
        return rubric
    original = built_in(rubric.name)
    is_rescaled = not same_scales(original, rubric)
    if rubric.source == original.source and (is_rescaled or rubric.items != original.items):
        rubric = replace(rubric, source=f"{ADAPTED} {rubric.source}")
    if is_rescaled and rubric.description == original.description:
        rubric = replace(rubric, description={})
    if len(rubric.items) != len(original.items) and rubric.title == original.title:
        uncounted = {key: _COUNT.sub("", words) for key, words in rubric.title.items()}
        rubric = replace(rubric, title=uncounted)
    return rubric
