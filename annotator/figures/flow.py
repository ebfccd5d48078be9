"""The flow figure: from the records identified to the pages included."""

from collections.abc import Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.translation import get_language_bidi
from django.utils.translation import gettext as _

from annotator.domain.flow import Counts, Flow
from annotator.figures.drawing import INK, MUTED, TEAL, WASH

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
BOX_WIDTH, GUTTER, LINE_HEIGHT, PADDING, GAP, MARGIN = 3.2, 0.3, 0.24, 0.14, 0.16, 0.08
WIDTH = 2 * BOX_WIDTH + GUTTER
LINE_LETTERS = 34


class Box(NamedTuple):
    """A step of the main column or, `is_aside`, what leaves between two steps."""

    title: str
    total: int
    parts: Counts
    is_aside: bool = False

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each line's words and number. A long reason takes several lines."""
        return [
            (words, "" if at else f"{count:,}")
            for label, count in [(self.title, self.total), *self.parts]
            for at, words in enumerate(wrap(label, LINE_LETTERS))
        ]

    @property
    def height(self) -> float:
        return len(self.lines) * LINE_HEIGHT + 2 * PADDING


def boxes(flow: Flow) -> list[Box]:
    removed = [(_("Duplicates"), flow.duplicates)]
    removed += [(_("Links that could not be resolved"), flow.unresolved)] if flow.unresolved else []
    undecided = [Box(_("Not screened yet"), flow.undecided, [], True)] if flow.undecided else []
    return [
        Box(_("Records identified"), flow.identified, flow.sources),
        Box(_("Removed before screening"), flow.duplicates + flow.unresolved, removed, True),
        Box(_("Distinct pages"), flow.distinct, []),
        Box(_("Pages excluded"), flow.excluded, flow.exclusions, True),
        *undecided,
        Box(_("Pages included"), flow.included, []),
    ]


def size(flow: Flow, after: Sequence[Box] = ()) -> tuple[float, float]:
    height = sum(box.height + GAP for box in [*boxes(flow), *after]) - GAP
    return WIDTH + 2 * MARGIN, height + 2 * MARGIN


def draw(flow: Flow, figure: "Figure", after: Sequence[Box] = ()) -> None:
    """`after` tells what became of the included pages."""
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    edges = (-MARGIN, WIDTH + MARGIN)
    axes.set_xlim(edges[::-1] if get_language_bidi() else edges)
    axes.set_ylim(size(flow, after)[1] - MARGIN, -MARGIN)
    middle, top, last_bottom = BOX_WIDTH / 2, 0.0, 0.0
    steps = [*boxes(flow), *after]
    for box in steps:
        start = BOX_WIDTH + GUTTER if box.is_aside else 0
        _draw_box(axes, box, start, top, is_last=box is steps[-1])
        if box.is_aside:
            _arrow(axes, (middle, top + box.height / 2), (start, top + box.height / 2))
        else:
            if top:
                _arrow(axes, (middle, last_bottom), (middle, top))
            last_bottom = top + box.height
        top += box.height + GAP


def _draw_box(axes: "Axes", box: Box, start: float, top: float, is_last: bool) -> None:
    from matplotlib.patches import FancyBboxPatch

    colours: Any = {"fc": WASH, "ec": TEAL} if is_last else {"fc": "white", "ec": MUTED}
    shape = "round,pad=0,rounding_size=0.06"
    axes.add_patch(FancyBboxPatch((start, top), BOX_WIDTH, box.height, shape, lw=0.8, **colours))
    near, far = ("right", "left") if get_language_bidi() else ("left", "right")
    for at, (words, count) in enumerate(box.lines):
        y = top + PADDING + (at + 0.72) * LINE_HEIGHT
        style: dict[str, Any] = {"color": MUTED, "size": 9.5} if at else {"color": INK, "size": 11}
        axes.text(start + PADDING * (2 if at else 1), y, words, ha=near, **style)
        axes.text(start + BOX_WIDTH - PADDING, y, count, ha=far, **style)


def _arrow(axes: "Axes", start: tuple[float, float], end: tuple[float, float]) -> None:
    look = {"arrowstyle": "-|>", "color": MUTED, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=look)
