"""Copies made by chance: synonyms swapped and inserted, words inserted, sentences shuffled."""

import random
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from nlpaug.augmenter.sentence import RandomSentAug
from nlpaug.augmenter.word import ReservedAug

from language.sentences import sentences
from training.augment.checks import fault
from training.augment.synonyms import SYNONYMS
from training.cache import digest

_SHARE_OF_WORDS = 0.03
# Short words include the negations, which must not be repeated.
_SHORTEST_INSERTED = 5
_OTHERS = {word: [w for w in group if w != word] for group in SYNONYMS for word in group}


class RandomEdits:
    def __init__(self, seed: int) -> None:
        self.discarded: Counter[str] = Counter()
        self._seed = seed
        # The default tokenizer breaks words at every diacritic, and 2.5 at its point.
        self._replace = ReservedAug(
            SYNONYMS, aug_p=0.1, aug_max=None, tokenizer=str.split, reverse_tokenizer=" ".join
        )
        self._shuffle = RandomSentAug(mode="random", aug_p=0.2, tokenizer=sentences)

    def make(self, wanted: Sequence[tuple[str, int]]) -> list[str | None]:
        return [self._copy(text, number) for text, number in wanted]

    def _copy(self, text: str, number: int) -> str | None:
        # nlpaug draws from the global generators.
        seed = int(digest(self._seed, number, text)[:8], 16)
        random.seed(seed)
        np.random.seed(seed)
        copy = self._shuffle.augment(text)[0] if len(sentences(text)) > 1 else text
        copy = "".join(self._replace.augment(copy))
        # nlpaug inserts words only through WordNet or a language model, which it would download.
        copy = _insert(copy, lambda word: _OTHERS.get(word, []))
        copy = _insert(copy, lambda w: [w] if w.isalpha() and len(w) >= _SHORTEST_INSERTED else [])
        if why := fault(text, copy):
            self.discarded[why] += 1
        return None if why else copy


def _insert(text: str, offers: Callable[[str], list[str]]) -> str:
    """Put, anywhere in the text, a few of the words that its own words offer."""
    words = text.split()
    offered = [offer for word in words for offer in offers(word)]
    count = min(len(offered), max(1, round(len(words) * _SHARE_OF_WORDS)))
    for word in random.sample(offered, count):
        place = random.randrange(len(words))
        words[place] = f"{words[place]} {word}"
    return " ".join(words)
