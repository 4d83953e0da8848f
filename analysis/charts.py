"""Charts, each drawn by one function for the page and for paper. Imports no Django."""

import io
import textwrap
import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# matplotlib's settings are global, and it is not safe across threads.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Theme:
    ink: str
    quiet: str
    rule: str
    accent: str
    surface: str


# The same colours as the tokens in static/css/base.css.
LIGHT = Theme("#1d1b26", "#5f5b70", "#e2dfea", "#5439c9", "#ffffff")
DARK = Theme("#eceaf4", "#aaa6bc", "#383548", "#b3a4ff", "#1f1d29")


def systems_chart(
    systems: Sequence[Mapping[str, Any]],
    baseline: float | None,
    file_format: str = "svg",
    theme: Theme = LIGHT,
    inches: float = 7.5,
) -> bytes:
    """Each system's score with its interval, between its ceiling and the baseline.

    A system is a mapping with `name`, and results in JSON form under `kl` and `ceiling`.
    """
    import matplotlib
    from matplotlib.figure import Figure

    style: Any = {
        "font.size": 10,
        "svg.fonttype": "none",  # The browser sets the text, in any script.
        "svg.hashsalt": "manyvoices",
        "pdf.fonttype": 42,
        "text.parse_math": False,
        "text.color": theme.ink,
    }
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((inches, 1.15 + 0.55 * len(systems)), layout="constrained")
        _draw_systems(figure, systems, baseline, theme, inches)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, transparent=True)
    return file.getvalue()


def _draw_systems(
    figure: "Figure",
    systems: Sequence[Mapping[str, Any]],
    baseline: float | None,
    theme: Theme,
    inches: float,
) -> None:
    axes = figure.add_subplot()
    rows = range(len(systems))
    behind = {"facecolor": theme.surface, "linewidth": 0, "pad": 1}
    for row, system in zip(rows, systems, strict=True):
        name = "".join(x if x.isprintable() else " " for x in system["name"])
        label = textwrap.wrap(name, int(inches * 10), max_lines=1, placeholder="…")
        axes.annotate(
            "".join(label),
            (0, row),
            (2, 10),
            textcoords="offset points",
            weight="bold",
            bbox=behind,
        )
        axes.axhline(row, color=theme.rule, linewidth=1, zorder=0)
        if system["kl"]["low"] is not None:
            interval = [system["kl"]["low"], system["kl"]["high"]]
            axes.plot(interval, [row, row], color=theme.accent, linewidth=3, alpha=0.55)

    scores, ceilings = ([x[key]["value"] for x in systems] for key in ("kl", "ceiling"))
    axes.plot(scores, rows, "o", color=theme.accent, markersize=9, label="System", clip_on=False)
    axes.plot(ceilings, rows, "D", color=theme.quiet, fillstyle="none", label="Ceiling")
    if baseline is not None:
        axes.axvline(baseline, color=theme.quiet, linestyle=(0, (3, 3)), lw=1, label="Baseline")

    axes.set(xlim=(0, None), ylim=(len(systems) - 0.6, -0.7), yticks=[])
    axes.set_xlabel("KL divergence from people (lower is closer)", color=theme.quiet)
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set_color(theme.quiet)
    axes.tick_params(colors=theme.quiet)
    figure.legend(loc="outside upper left", ncols=3, frameon=False, borderpad=0, columnspacing=1)
