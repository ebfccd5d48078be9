"""The Bland-Altman plot of reviewers' total scores."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from annotator.domain.agreement_scores import Limits
from annotator.figures.drawing import AMBER, LINE, MUTED, TEAL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZE = (5.6, 3.5)


def bland_altman(figure: "Figure", points: Sequence[tuple[float, float]], limits: Limits) -> None:
    axes = figure.subplots()
    axes.axhline(0, color=LINE, linewidth=1, zorder=0)
    # Scores are whole numbers, so many pages fall on one spot; a dot's area counts them.
    spots = Counter(points)
    area = min(26, 320 / max(spots.values(), default=1))
    axes.scatter(
        [mean for mean, _gap in spots],
        [gap for _mean, gap in spots],
        s=[max(area * count, 4) for count in spots.values()],
        color=TEAL,
        alpha=0.6,
        linewidths=0,
        zorder=3,
    )
    lines = [(limits.bias, MUTED, "-"), (limits.lower, AMBER, "--"), (limits.upper, AMBER, "--")]
    for estimate, colour, dashes in lines:
        if estimate.value is None or estimate.low is None or estimate.high is None:
            continue
        axes.axhspan(estimate.low, estimate.high, color=colour, alpha=0.08, linewidth=0)
        axes.axhline(estimate.value, color=colour, linestyle=dashes, linewidth=1)
        written = f"{round(estimate.value, 2) + 0:.2f}".replace("-", "−")
        edge = axes.get_yaxis_transform()
        axes.text(1.01, estimate.value, written, color=colour, transform=edge, va="center")
    axes.set_xlabel(_("Mean of two reviewers' scores"))
    axes.set_ylabel(_("Difference between their scores"))
