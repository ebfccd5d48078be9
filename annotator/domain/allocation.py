"""Drawing a round's sample and dealing it to reviewers. The same seed gives the same result."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import combinations

from language.messages import Refused


def draw_sample(strata: Mapping[int, Hashable], size: int, seed: int) -> list[int]:
    """`size` of the pages at random, each stratum in proportion by largest remainder."""
    rng = random.Random(seed)
    pages_in: dict[Hashable, list[int]] = defaultdict(list)
    for page in sorted(strata):
        pages_in[strata[page]].append(page)
    groups = list(pages_in.values())
    rng.shuffle(groups)
    size = min(size, len(strata))
    groups.sort(key=lambda pages: -(len(pages) * size % len(strata)))
    shares = [len(pages) * size // len(strata) for pages in groups]
    spare = size - sum(shares)
    sample = [
        page
        for place, (pages, share) in enumerate(zip(groups, shares, strict=True))
        for page in rng.sample(pages, share + (place < spare))
    ]
    rng.shuffle(sample)
    return sample


def too_few_blind() -> Refused:
    return Refused(
        "Too few of these reviewers are still blind to some pages, having seen answers "
        "or predictions for them. Add a reviewer who has not."
    )


def deal(
    pages: Sequence[int],
    reviewers: Sequence[int],
    a_page: int,
    seen: Collection[tuple[int, int]],
    seed: int,
) -> dict[int, list[int]]:
    """Reviewers for each page, with even loads and rotating pairs.

    `seen` holds the (reviewer, page) pairs that are no longer blind, and so cannot be dealt.
    """
    rng = random.Random(seed)
    load: Counter[int] = Counter()
    together: Counter[frozenset[int]] = Counter()
    dealt = {}
    for page in pages:
        free = [reviewer for reviewer in sorted(reviewers) if (reviewer, page) not in seen]
        if len(free) < a_page:
            raise too_few_blind()
        rng.shuffle(free)
        team: list[int] = []
        while len(team) < a_page:
            best = min(
                free, key=lambda r: (load[r], sum(together[frozenset((r, t))] for t in team))
            )
            free.remove(best)
            team.append(best)
        load.update(team)
        together.update(frozenset(pair) for pair in combinations(team, 2))
        dealt[page] = team
    return dealt
