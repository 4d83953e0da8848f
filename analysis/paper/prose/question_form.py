"""Renders the numbered questions of a checklist or a datasheet, with answers, in Markdown."""

from collections.abc import Iterable, Sequence

from analysis.paper.prose.study import simulation
from analysis.paper.prose.wording import GAP, as_markdown, gap, quote
from analysis.paper.sources import PaperSources

# A question's number, its wording, and the paragraphs that answer it.
FormEntry = tuple[str, str, Sequence[str]]


def render_form(
    sources: PaperSources, title: str, about: str, parts: Iterable[tuple[str, list[FormEntry]]]
) -> str:
    opening = (
        f"For the study {quote(sources.study['title'])}. {about} The numbers are the form's own, "
        f"and the questions are in our words. What the record cannot answer is marked {quote(GAP)}."
    )
    blocks = [f"# {title}", as_markdown(simulation(sources)), as_markdown(opening)]
    for heading, entries in parts:
        blocks.append(f"## {as_markdown(heading)}")
        for number, question, answers in entries:
            paragraphs = [x for x in answers if x] or [gap("the record does not say")]
            blocks += [f"**{number}** {question}", *map(as_markdown, paragraphs)]
    return "\n\n".join(filter(None, blocks)) + "\n"
