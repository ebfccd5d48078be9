"""What training is to learn, in its contract's terms."""

from collections import Counter
from collections.abc import Sequence

from annotator.domain.rubric import Rubric
from annotator.tables.cells import spelling_key
from language.messages import Refused
from training.contract import ItemScale, Target

MOST_CLASSES = 20
_GOOD = ("high", "trusted", "reliable", "credible", "cred", "accurate", "yes", "true", "1")


def rubric_target(rubric: Rubric, cutoff: float | None) -> Target:
    if rubric.label_item:
        return Target(classes=[one.key for one in rubric.classes], positive=rubric.positive)
    items = [
        ItemScale(
            key=item.key,
            scale=item.scale,
            points={option.key: option.points for option in item.kept_options},
            weight=item.weight,
            guidance=list(filter(None, [*item.label.values(), *item.guidance.values()])),
            examples={o.key: list(filter(None, o.example.values())) for o in item.kept_options},
        )
        for item in rubric.items
    ]
    return Target(cutoff=cutoff, items=items)


def label_target(labels: Sequence[str], positive: str = "") -> Target:
    """Unless named, the positive class is one with a name like "high", or else the smallest."""
    sizes = Counter(sorted(labels))
    if len(sizes) > MOST_CLASSES:
        raise Refused(
            "The label column has %(found)s different values, and may have %(most)s at most.",
            found=len(sizes),
            most=MOST_CLASSES,
        )
    by_name = {spelling_key(label): label for label in sizes}
    if positive and spelling_key(positive) not in by_name:
        raise Refused("No page has the label “%(label)s”.", label=positive)
    named = (by_name[name] for name in (spelling_key(positive), *_GOOD) if name in by_name)
    positive = next(named, None) or min(sizes, key=sizes.__getitem__)
    return Target(
        classes=[*(label for label in sizes if label != positive), positive], positive=positive
    )
