"""The report's charts: the items' answers, the scores, and quality by group."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from django.utils.translation import get_language_bidi
from django.utils.translation import gettext as _

from annotator.domain.estimates import Floats
from annotator.domain.quality import Comparison, Group
from annotator.figures.drawing import BLUE, INK, LINE, MUTED, RED, TEAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
WIDTH, ROW, LEGEND_ROW = 6.5, 0.24, 0.22
SCORES_SIZE = (WIDTH, 2.7)
MOST_GROUPS, MOST_BARS, LABEL_LETTERS, LEGEND_LETTERS = 15, 40, 42, 70
ORANGE, NOT_APPLICABLE = "#c9782a", "#c9d1d0"
APART = [BLUE, "#7fb8b3", ORANGE, TEAL, "#8d6cab", "#f0cf9a", RED, MUTED, "#9db9e3", INK]


class Scale(NamedTuple):
    """Items that have the same answers, and how often each got each."""

    answers: list[str]
    # Each answer's points, or None for "not applicable".
    points: list[int | None]
    items: list[tuple[str, list[int]]]

    @property
    def legend_columns(self) -> int:
        """All in one row if they fit."""
        lengths = [len(_short(answer)) + 4 for answer in self.answers]
        fits = sum(lengths) <= LEGEND_LETTERS
        return len(lengths) if fits else max(LEGEND_LETTERS // max(lengths), 1)

    @property
    def height(self) -> float:
        legend_rows = -(-len(self.answers) // self.legend_columns)
        return ROW * len(self.items) + LEGEND_ROW * legend_rows + 0.3


def items_size(scales: Sequence[Scale]) -> tuple[float, float]:
    return WIDTH, sum(scale.height for scale in scales) + 0.55


def items(scales: Sequence[Scale], figure: "Figure") -> None:
    panels = _panels(figure, [len(scale.items) for scale in scales])
    # A legend must be nearer to its own bars than to those above.
    figure.set_layout_engine("constrained", h_pad=0.08)
    for axes, scale in zip(panels, scales, strict=True):
        counts = np.array([row for _name, row in scale.items], float)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        starts = shares.cumsum(axis=1) - shares
        for at, colour in enumerate(_colours(scale)):
            look = {"color": colour, "edgecolor": "white", "linewidth": 0.5, "height": 0.74}
            axes.barh(range(len(counts)), shares[:, at], left=starts[:, at], **look)
        _name_rows(axes, [name for name, _row in scale.items])
        entries = list(zip(axes.containers, map(_short, scale.answers), strict=True))
        _legend(axes, entries, scale.legend_columns)
    panels[-1].set_xlim((100, 0) if get_language_bidi() else (0, 100))
    panels[-1].set_xlabel(_("Share of answers (%)"))


def _colours(scale: Scale) -> list:
    """From orange for the fewest points to teal for the most, if points tell the answers apart."""
    from matplotlib.colors import LinearSegmentedColormap

    steps = sorted(points for points in scale.points if points is not None)
    ramp = LinearSegmentedColormap.from_list("", [ORANGE, "#f0cf9a", "#b9d8d3", "#5aa39c", TEAL])
    if len(set(steps)) < len(steps):
        return [NOT_APPLICABLE if p is None else c for p, c in zip(scale.points, cycle(APART))]
    last = max(len(steps) - 1, 1)
    return [NOT_APPLICABLE if p is None else ramp(steps.index(p) / last) for p in scale.points]


def _legend(axes: "Axes", entries: list[tuple[Any, str]], columns: int) -> None:
    """Above the axes, to be read along its rows. Matplotlib fills columns, from the left."""
    from matplotlib.patches import Patch

    is_rtl = get_language_bidi()
    padded = entries + [(Patch(visible=False), "")] * (-len(entries) % columns)
    order = range(columns)[:: -1 if is_rtl else 1]
    axes.legend(
        *zip(*(entry for at in order for entry in padded[at::columns]), strict=True),
        loc="lower right" if is_rtl else "lower left",
        bbox_to_anchor=(int(is_rtl), 1),
        ncols=columns,
        markerfirst=not is_rtl,
        fontsize=8.5,
        handlelength=1,
        columnspacing=1.1,
        handletextpad=0.4,
        borderaxespad=0,
        borderpad=0.1,
    )


def scores(values: Floats, cutoff: float | None, figure: "Figure") -> None:
    axes = figure.subplots()
    is_whole = bool((values == values.round()).all()) and np.ptp(values) <= 2 * MOST_BARS
    bins = np.arange(values.min() - 0.5, values.max() + 1).tolist() if is_whole else 20
    is_high = values >= (-np.inf if cutoff is None else cutoff)
    parts = [values[~is_high], values[is_high]]
    axes.hist(parts, bins, stacked=True, color=[ORANGE, TEAL], edgecolor="white", linewidth=0.5)
    if cutoff is not None:
        # A whole score's bar reaches half a point to either side of it.
        at = np.ceil(cutoff) - 0.5 if is_whole else cutoff
        line = axes.axvline(at, color=INK, linestyle=(0, (2.5, 1.5)), linewidth=1)
        names = [_("Low quality"), _("High quality"), _("Cut-off")]
        _legend(axes, list(zip([*axes.containers, line], names, strict=True)), len(names))
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if is_whole:
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    axes.set(xlabel=_("Score"), ylabel=_("Pages"))


def quality_size(comparisons: Sequence[Comparison]) -> tuple[float, float]:
    return WIDTH, sum(ROW * len(_largest(each)) + 0.36 for each in comparisons) + 0.55


def quality(
    comparisons: Sequence[Comparison], overall: float, measure: str, figure: "Figure"
) -> None:
    panels = _panels(figure, [len(_largest(each)) for each in comparisons])
    for axes, comparison in zip(panels, comparisons, strict=True):
        groups = _largest(comparison)
        axes.axvline(overall, color=MUTED, linestyle="--", linewidth=0.8)
        for at, group in enumerate(groups):
            if group.mean.low is not None and group.mean.high is not None:
                axes.hlines(at, group.mean.low, group.mean.high, color=TEAL, linewidth=1.4)
        means = np.array([group.mean.value for group in groups])
        axes.plot(means, range(len(groups)), "o", color=TEAL, markersize=5)
        axes.grid(axis="x", color=LINE, linewidth=0.6)
        axes.set_axisbelow(True)
        _name_rows(axes, [group.name for group in groups])
        axes.set_title(comparison.title, loc="right" if get_language_bidi() else "left", size=10)
    panels[-1].set_xlabel(measure)


def _largest(comparison: Comparison) -> list[Group]:
    kept = sorted(comparison.groups, key=lambda group: -group.pages)[:MOST_GROUPS]
    return [group for group in comparison.groups if group in kept]


def _panels(figure: "Figure", rows: Sequence[int]) -> list["Axes"]:
    """One above the other, on one horizontal axis."""
    grid = figure.subplots(len(rows), sharex=True, squeeze=False, height_ratios=rows)
    for axes in grid[:-1, 0]:
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(axis="x", length=0)
    return list(grid[:, 0])


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    if get_language_bidi():
        axes.yaxis.tick_right()
    axes.tick_params(axis="y", length=0, labelcolor=INK, labelsize=9)


def _short(text: str) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= LABEL_LETTERS else f"{line[: LABEL_LETTERS - 1]}…"
