"""Charts of a run's results. `names` gives each class's name in the reader's language."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.text import Truncator
from django.utils.translation import get_language_bidi
from django.utils.translation import gettext as _

from annotator.figures import feature_names
from annotator.figures.drawing import AMBER, BLUE, INK, LINE, MUTED, RED, TEAL, WASH
from training.contract import Bin, Coverage, Estimate, Feature, GridCell, Point

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Names = Mapping[str, str]

_COLOURS = [AMBER, TEAL, BLUE, RED, MUTED]
_MARKERS = "vos^DPX"
_MOST_FEATURES = 12
_LONGEST_NAME = 32


def confusion(figure: "Figure", counts: list[list[int]], names: Names) -> None:
    axes = figure.subplots()
    labels = list(names.values())
    _heat_map(axes, np.array(counts, float), "{:.0f}", labels, labels, floor=0)
    if len(labels) > 3:
        axes.set_xticks(axes.get_xticks(), labels, rotation=30, ha="right")
    axes.set(xlabel=_("The model said"), ylabel=_("The reviews said"))


def reliability(figure: "Figure", before: Sequence[Bin], after: Sequence[Bin], name: str) -> None:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle=":")
    most = max(one.count for one in [*before, *after])
    series = [(before, _("Before calibration")), (after, _("After calibration"))]
    for (bins, label), colour, marker in zip(series, _COLOURS, _MARKERS, strict=False):
        x, y = [one.predicted for one in bins], [one.observed for one in bins]
        sizes = [15 + 110 * one.count / most for one in bins]
        axes.plot(x, y, color=colour, linewidth=1.2)
        axes.scatter(x, y, sizes, color=colour, marker=marker, label=label, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), ylabel=_("Observed share"))
    axes.set_xlabel(_("Predicted probability: %(label)s") % {"label": name})
    _legend(figure)


def distribution(figure: "Figure", counts: Mapping[str, Sequence[int]], x_label: str) -> None:
    """Histograms over equal bins from 0 to 1, side by side."""
    axes, colours = figure.subplots(), cycle(_colours(len(counts)))
    for place, (label, heights) in enumerate(counts.items()):
        width = 1 / len(heights) / len(counts)
        starts = np.arange(len(heights)) / len(heights) + place * width
        axes.bar(starts, heights, width * 0.9, align="edge", color=next(colours), label=label)
    axes.set(xlim=(0, 1), xlabel=x_label, ylabel=_("Predictions"))
    axes.locator_params(axis="y", integer=True)
    _legend(figure)


def embedding(figure: "Figure", points: Sequence[Point], names: Names) -> None:
    axes = figure.subplots()
    looks = zip(cycle(_colours(len(names))), cycle(_MARKERS))
    for (label, name), (colour, marker) in zip(names.items(), looks, strict=False):
        x, y = ([getattr(p, axis) for p in points if p.label == label] for axis in "xy")
        axes.scatter(x, y, 22, color=colour, marker=marker, alpha=0.7, linewidths=0, label=name)
    axes.set(xticks=[], yticks=[], xlabel=_("First axis"), ylabel=_("Second axis"))
    _legend(figure)


def grid(figure: "Figure", cells: Sequence[GridCell]) -> None:
    across, *rest = cells[0].settings
    down = rest[0] if rest else ""
    columns = sorted({cell.settings[across] for cell in cells})
    rows = sorted({cell.settings.get(down, 0) for cell in cells})
    losses = np.full((len(rows), len(columns)), np.nan)
    for cell in cells:
        place = rows.index(cell.settings.get(down, 0)), columns.index(cell.settings[across])
        losses[place] = cell.loss
    axes = figure.subplots()
    row_names = [f"{row:g}" if down else "" for row in rows]
    _heat_map(axes, losses, "{:.3f}", [f"{c:g}" for c in columns], row_names, low_is_dark=True)
    axes.set(xlabel=setting_name(across), ylabel=setting_name(down))


def curve(
    figure: "Figure", pages: Sequence[int], series: Mapping[str, Sequence[Estimate]], x_label: str
) -> None:
    axes = figure.subplots()
    axes.axhline(0.5, color=MUTED, linewidth=1, linestyle=":", label=_("Chance"))
    for (label, estimates), colour, marker in zip(series.items(), _COLOURS, _MARKERS, strict=False):
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates], float).T
        axes.plot(pages, value, color=colour, marker=marker, label=label)
        axes.fill_between(pages, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel=x_label, ylim=(min(0.4, axes.get_ylim()[0]), 1.02))
    axes.locator_params(axis="x", integer=True)
    _legend(figure)


def coverage(
    figure: "Figure", curve: Sequence[Coverage], sure: Coverage | None, promised: float
) -> None:
    axes = figure.subplots()
    shares, accuracies = [one.share for one in curve], [one.accuracy for one in curve]
    axes.plot(shares, accuracies, color=TEAL, marker="o", markersize=4, label=_("This model"))
    axes.axhline(promised, color=MUTED, linewidth=1, linestyle=":", label=_("Asked for"))
    if sure:
        label = _("Without a human")
        axes.scatter([sure.share], [sure.accuracy], 70, AMBER, marker="D", label=label, zorder=3)
    axes.set(xlim=(0, 1.03), ylim=(min(0.5, axes.get_ylim()[0]), 1.02), ylabel=_("Accuracy"))
    axes.set_xlabel(_("Share of pages answered, surest first"))
    _legend(figure)


def features(figure: "Figure", features: Sequence[Feature], against: str, in_favour: str) -> None:
    """The heaviest first, pointing to the answer that each speaks for."""
    axes, shown = figure.subplots(), features[:_MOST_FEATURES]
    for answer, colour, sign in [(against, AMBER, -1), (in_favour, TEAL, 1)]:
        if bars := {at: one.weight for at, one in enumerate(shown) if one.weight * sign > 0}:
            axes.barh(list(bars), list(bars.values()), 0.7, color=colour, label=answer)
    axes.axvline(0, color=MUTED, linewidth=1)
    names = [Truncator(feature_names.said(one.name)).chars(_LONGEST_NAME) for one in shown]
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel=_("Correlation with the answer"), ylim=(len(shown) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    _legend(figure)


def _colours(classes: int) -> list[str]:
    """The worst class is amber and the best teal, however many lie between."""
    return [AMBER, *[BLUE, RED, MUTED, INK][: classes - 2], TEAL]


def setting_name(key: str) -> str:
    names = {
        "components": _("Components"),
        "layers": _("Layers"),
        "λ": _("Entropy weight"),
        "C": _("Cost of an error (C)"),
        "depth": _("Depth of a tree"),
        "leaf": _("Smallest leaf"),
        "features": _("Features kept"),
        "rate": _("Learning rate, times the usual"),
        "epochs": _("Epochs"),
        "weight decay": _("Weight decay"),
    }
    return names.get(key, key)


def _legend(figure: "Figure") -> None:
    is_rtl = get_language_bidi()
    look: dict[str, Any] = {"markerfirst": not is_rtl, "reverse": is_rtl, "edgecolor": LINE}
    figure.legend(loc="outside upper center", ncols=3, frameon=True, **look)


def _heat_map(
    axes: "Axes",
    values: np.ndarray,
    pattern: str,
    columns: Sequence[str],
    rows: Sequence[str],
    *,
    floor: float | None = None,
    low_is_dark: bool = False,
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("", [TEAL, WASH] if low_is_dark else [WASH, TEAL])
    mesh = axes.pcolormesh(values, cmap=shades, vmin=floor, edgecolors="white", linewidth=2)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            depth = float(np.asarray(mesh.norm(value)))
            colour = "white" if (1 - depth if low_is_dark else depth) > 0.6 else INK
            text = pattern.format(value)
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
