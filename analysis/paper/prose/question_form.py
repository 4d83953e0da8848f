"""Sets a form's numbered questions and their answers in Markdown."""

from collections.abc import Iterable, Sequence

from analysis.paper.prose.study import simulation
from analysis.paper.prose.wording import GAP, as_markdown, gap, quote
from analysis.paper.sources import PaperSources

# Its number, the question in our words, and the paragraphs that answer it.
FormEntry = tuple[str, str, Sequence[str]]


def render_form(
    material: PaperSources, title: str, about: str, parts: Iterable[tuple[str, list[FormEntry]]]
) -> str:
    opening = (
        f"For the study {quote(material.study['title'])}. {about} The numbers are the form's own, "
        f"and the questions are in our words. What the record cannot answer is marked {quote(GAP)}."
    )
    blocks = [f"# {title}", as_markdown(simulation(material)), as_markdown(opening)]
    for heading, entries in parts:
        blocks.append(f"## {as_markdown(heading)}")
        for number, question, answers in entries:
            said = [x for x in answers if x] or [gap("the record does not say")]
            blocks += [f"**{number}** {question}", *map(as_markdown, said)]
    return "\n\n".join(filter(None, blocks)) + "\n"
