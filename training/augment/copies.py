"""Choosing which pages to copy, and keeping count of the copies."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Protocol

from msgspec.structs import replace

from language.messages import Refused, message
from training.augment.rewriting import BackTranslation, Paraphrase
from training.cache import digest
from training.jobs import Example
from training.reports import Augmented, Copy
from training.workspace import Workspace

_SAMPLES = 50
_SAMPLE_LENGTH = 1500


class Augmenter(Protocol):
    discarded: Counter[str]

    def make(self, wanted: Sequence[tuple[str, int]]) -> list[str | None]:
        """For each text and number, that copy of the text, or None if it had to be discarded."""


class Oversample:
    def __init__(self) -> None:
        self.discarded: Counter[str] = Counter()

    def make(self, wanted: Sequence[tuple[str, int]]) -> list[str | None]:
        return [text for text, _ in wanted]


def _augmenter(workspace: Workspace) -> Augmenter | None:
    match workspace.setup.augmentation:
        case "oversample":
            return Oversample()
        case "back-translation":
            return BackTranslation(workspace)
        case "paraphrase":
            return Paraphrase(workspace)
        case "random":
            from training.augment.random_edits import RandomEdits

            return RandomEdits(workspace.setup.seed)
    return None


class Copier:
    """A copy keeps its original's id, and is made from that page alone."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._augmenter = _augmenter(workspace)
        self._made: dict[tuple[str, int], Example | None] = {}
        self._samples: list[Copy] = []

    @property
    def copies(self) -> list[Example]:
        return [copy for copy in self._made.values() if copy]

    def top_up(self, pages: Sequence[Example]) -> list[Example]:
        """Copies that bring every class of these pages up to the size of the largest."""
        if not self._augmenter:
            return []
        sizes = Counter(page.label for page in pages)
        # One order for all folds and rounds, so that they ask for much the same copies.
        ordered = sorted(pages, key=lambda page: digest(self._workspace.setup.seed, page.id))
        copies = []
        for label, size in sorted(sizes.items()):
            originals = [page for page in ordered if page.label == label]
            copies += self._copies_of(originals, max(sizes.values()) - size, self._augmenter)
        return copies

    def summary(self) -> Augmented:
        discarded = dict(self._augmenter.discarded) if self._augmenter else {}
        return Augmented(len(self.copies), discarded, self._samples)

    def _copies_of(self, pages: list[Example], count: int, augmenter: Augmenter) -> list[Example]:
        """A first copy of each page in turn, then a second, until there are enough."""
        label, number = pages[0].label, 0
        copies: list[Example] = []
        while pages and len(copies) < count:
            waiting = iter(pages)
            while batch := list(islice(waiting, count - len(copies))):
                self._make(
                    [page for page in batch if (page.id, number) not in self._made],
                    number,
                    augmenter,
                )
                copies += filter(None, (self._made[page.id, number] for page in batch))
            pages = [page for page in pages if self._made.get((page.id, number))]
            number += 1
        if count and not copies:
            raise Refused(
                "No usable copy could be made of any “%(label)s” page: all came back unchanged, "
                "garbled, or with a number or negation altered. Check that the translator or "
                "model knows the pages' language.",
                label=label,
            )
        if len(copies) < count:
            self._workspace.note(
                message(
                    "Too many copies were discarded to top up the class “%(label)s”.", label=label
                )
            )
        return copies

    def _make(self, pages: list[Example], number: int, augmenter: Augmenter) -> None:
        texts = augmenter.make([(page.text, number) for page in pages])
        for page, text in zip(pages, texts, strict=True):
            # Highlights point into the original's text.
            made = None if text is None else replace(page, text=text, highlights=[])
            self._made[page.id, number] = made
            if text and not number and len(self._samples) < _SAMPLES:
                sample = Copy(page.id, page.text[:_SAMPLE_LENGTH], text[:_SAMPLE_LENGTH])
                self._samples.append(sample)
