"""One look for every chart, and its rendering. Matplotlib shapes and orders Arabic itself."""

import io
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, LINE, WASH = "#1c2b2d", "#566769", "#d9e1e0", "#e6f2f0"
TEAL, AMBER, BLUE, RED = "#0f6b66", "#b45309", "#2f5d9e", "#b3261e"
CONTENT_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
FONT = Path(__file__).parents[1] / "static/vendor/plex/IBMPlexSansArabic-Regular.ttf"

Draw = Callable[["Figure"], None]

# Matplotlib's settings and font cache are global, and the web server has threads.
_lock = threading.Lock()


def render(draw: Draw, *, size: tuple[float, float], extension: str) -> bytes:
    """The figure that `draw` fills, `size` inches wide and high, as "svg" or "png"."""
    # Slow to import, and only these requests need it.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    picture = io.BytesIO()
    with _lock, rc_context(_style()):
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        undated = {"Date": None} if extension == "svg" else {}
        figure.savefig(picture, format=extension, dpi=200, metadata=undated)
    return picture.getvalue()


@cache
def _style() -> Any:
    from matplotlib import font_manager
    from matplotlib.rcsetup import cycler

    font_manager.fontManager.addfont(FONT)
    return {
        "font.family": ["IBM Plex Sans Arabic", "DejaVu Sans"],
        "font.size": 10,
        # With no date and no random ids, the same values always give the same file.
        "svg.hashsalt": "miyar",
        # A dollar sign in someone's term or title stays a dollar sign.
        "text.parse_math": False,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": MUTED,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=[TEAL, AMBER, BLUE, RED, MUTED]),
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "grid.color": LINE,
        "legend.frameon": False,
    }
