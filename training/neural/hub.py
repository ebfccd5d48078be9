"""Finding and loading a model by its hub name or folder, at a known revision."""

import contextlib
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from huggingface_hub import hf_hub_download

from language.messages import Refused
from training.cache import digest


@dataclass(frozen=True)
class Source:
    """The revision is a commit on the hub, or a digest of a folder's files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        with _explained(name):
            if not Path(name).is_dir():
                config = hf_hub_download(name, "config.json", revision=revision)
                return cls(name, Path(config).parent.name)
            found = _digest_of(Path(name))
        if revision and found != revision:
            raise Refused(
                "The files in “%(name)s” have changed since the model was trained. "
                "Put them back or retrain.",
                name=name,
            )
        return cls(name, found)

    def load(self, kind: Any, **options: Any) -> Any:
        """`kind` is one of transformers' Auto classes. A model's own code is never run."""
        with _explained(self.name):
            return kind.from_pretrained(
                self.name, revision=self.revision, trust_remote_code=False, **options
            )


def _digest_of(folder: Path) -> str:
    files = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            with path.open("rb") as file:
                files[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(files)[:40]


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    # The hub, transformers and safetensors each have errors of their own.
    try:
        yield
    except Exception as error:
        said = f"{type(error).__name__}: {error}".strip()
        print(f"{name}: {said.splitlines()[0]}", file=sys.stderr, flush=True)
        raise Refused(
            "The model “%(name)s” could not be loaded (%(cause)s). Check the name and the "
            "connection to the model hub, or download the model elsewhere and give its folder.",
            name=name,
            cause=type(error).__name__,
        ) from error
