"""Helps to write a sentence once and render it in both Markdown and LaTeX.

Sentences are plain text, which is escaped when it is rendered. Citations and gaps for the authors
are marked between NUL characters, because no stored text can contain one.
"""

import re
from collections.abc import Callable, Iterable

from analysis.paper import latex, markdown
from analysis.paper.prose.references import short

GAP = "to be completed by the authors"
_MARKED = re.compile(r" ?\0cite ([^\0]+)\0|\0gap ([^\0]*)\0")


def cite(key: str) -> str:
    return f"\0cite {key}\0"


def gap(what: str) -> str:
    return f"\0gap {what}\0"


def cited(text: str) -> list[str]:
    return [key for key, _ in _MARKED.findall(text) if key]


def quote(text: str) -> str:
    return f"“{text.strip()}”"


def series(parts: Iterable[str], last: str = "and") -> str:
    """Joins the parts as "a, b and c", and leaves out empty ones."""
    *most, final = [part for part in parts if part] or [""]
    if any(", " in x for x in most):
        return f"{'; '.join(most)}; {last} {final}"
    return f"{', '.join(most)} {last} {final}" if most else final


def paragraph(*sentences: str) -> str:
    """Skips empty sentences, and drops the full stop after a quotation that ends in its own."""
    return " ".join(re.sub(r"(?<=[.?!]”)\.$", "", sentence) for sentence in sentences if sentence)


def lines(*texts: str) -> str:
    """Joins the texts that are not empty, one to a line."""
    return "\n".join(filter(None, texts))


def persons(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def was(count: int) -> str:
    return "was" if count == 1 else "were"


def as_markdown(text: str) -> str:
    def citation(key: str) -> str:
        return short(key) and f" ({short(key)})"

    return _render(text, markdown.escape, citation, "**[{}]**")


def as_latex(text: str) -> str:
    return _render(text, latex.escape, lambda key: rf"~\cite{{{key}}}", r"\textbf{{[{}]}}")


def _render(
    text: str, escape: Callable[[str], str], citation: Callable[[str], str], bold: str
) -> str:
    def plain(piece: str) -> str:
        return re.sub(r"\S(.*\S)?", lambda x: escape(x[0]), piece)

    first, *rest = _MARKED.split(" ".join(text.split()))
    return plain(first) + "".join(
        (citation(key) if key else bold.format(f"{GAP}: {escape(what)}")) + plain(after)
        for key, what, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    )
