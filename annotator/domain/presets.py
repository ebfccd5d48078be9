"""The built-in rubrics. Each is one TOML file in annotator/rubrics."""

from functools import cache
from pathlib import Path

import msgspec

from annotator.domain.rubric import Rubric
from language.messages import Refused

FOLDER = Path(__file__).parents[1] / "rubrics"
DEFAULT = "quality-15"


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
