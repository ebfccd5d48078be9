"""Copies made sentence by sentence, by translating out and back or by paraphrasing."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from language.messages import message
from language.sentences import sentences
from training.augment.checks import fault, language_of
from training.cache import digest
from training.jobs import PIVOTS
from training.preparation import passages
from training.workspace import Workspace

_LANGUAGE_NAMES = {"ar": "Arabic", "en": "English", "de": "German"}
# Unpunctuated text goes in pieces, short enough for a small model and for a query string.
_MOST_WORDS = 60


class Rewriting(ABC):
    """A sentence whose rewriting fails a check stays as it was, and is counted once."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.discarded: Counter[str] = Counter()
        self._rewritten: dict[str, str] = {}

    @abstractmethod
    def rewrite(self, pieces: list[str], language: str) -> list[str]: ...

    def make(self, wanted: Sequence[tuple[str, int]]) -> list[str | None]:
        for language in PIVOTS:
            texts = [text for text, _ in wanted if language_of(text) == language]
            self._learn([piece for text in texts for piece in _pieces(text)], language)
        return [self._copy(text, number) for text, number in wanted]

    def _learn(self, pieces: list[str], language: str) -> None:
        new = [
            piece
            for piece in dict.fromkeys(pieces)
            if piece not in self._rewritten and language_of(piece) == language
        ]
        if not new:
            return
        for piece, rewritten in zip(new, self.rewrite(new, language), strict=True):
            if why := fault(piece, rewritten):
                self.discarded[why] += 1
            self._rewritten[piece] = piece if why else rewritten

    def _copy(self, text: str, number: int) -> str | None:
        pieces, language = _pieces(text), language_of(text)
        changed = [
            index
            for index, piece in enumerate(pieces)
            if language_of(piece) == language and self._rewritten.get(piece, piece) != piece
        ]
        if not changed:
            return None
        if number:
            # A sentence has one rewriting, so later copies differ in which half of them they use.
            draw = random.Random(digest(self.workspace.setup.seed, number, text))
            changed = draw.sample(changed, -(-len(changed) // 2))
        for index in changed:
            pieces[index] = self._rewritten[pieces[index]]
        return " ".join(pieces)


def _pieces(text: str) -> list[str]:
    return [piece for sentence in sentences(text) for piece in passages(sentence, _MOST_WORDS)]


class Paraphrase(Rewriting):
    def rewrite(self, pieces: list[str], language: str) -> list[str]:
        model = self.workspace.seq2seq(self.workspace.setup.paraphraser)
        return model.generate(pieces, message("Paraphrasing"), prompt="paraphrase: ")


class BackTranslation(Rewriting):
    def rewrite(self, pieces: list[str], language: str) -> list[str]:
        pivot = PIVOTS[language]
        outward, homeward = self.workspace.setup.translator.models(language)
        abroad = self._translate(pieces, language, pivot, outward)
        # What came out empty has nothing to bring back, and will count as garbled.
        arrived = list(filter(None, abroad))
        back = self._translate(arrived, pivot, language, homeward)
        returned = dict(zip(arrived, back, strict=True))
        return [returned.get(piece, "") for piece in abroad]

    def _translate(self, pieces: list[str], source: str, target: str, name: str) -> list[str]:
        if self.workspace.setup.translator.kind != "local":
            from training.augment.remote import translate

            return translate(pieces, source, target, self.workspace)
        model = self.workspace.seq2seq(name)
        prompt = f"translate {_LANGUAGE_NAMES[source]} to {_LANGUAGE_NAMES[target]}: "
        return model.generate(pieces, message("Translating"), prompt=prompt, language=target)
