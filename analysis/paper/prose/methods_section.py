"""A draft methods section, in Markdown and in LaTeX, and the works that it cites."""

from collections.abc import Iterator

from analysis.paper.exported_stage import ExportedStage, exported_stages
from analysis.paper.latex import PREAMBLE
from analysis.paper.prose import agreement, crowd, scoring, study, tasks
from analysis.paper.prose.intervals import intervals
from analysis.paper.prose.models import models
from analysis.paper.prose.references import bibliography
from analysis.paper.prose.wording import (
    as_latex,
    as_markdown,
    cited,
    gap,
    paragraph,
    quote,
    series,
)
from analysis.paper.sources import PaperSources
from annotation.tasktypes.material import MaterialTask


def files(material: PaperSources) -> Iterator[tuple[str, str]]:
    opening, parts = _opening(material), [x for x in _parts(material) if x[1]]
    markdown = [f"## {as_markdown(title)}\n\n{as_markdown(text)}" for title, text in parts]
    latex = [rf"\paragraph{{{as_latex(title)}}}" + f"\n{as_latex(text)}" for title, text in parts]
    yield "paper/methods.md", "\n\n".join(["# Methods", as_markdown(opening), *markdown]) + "\n"
    yield "paper/methods.tex", "\n\n".join([PREAMBLE, as_latex(opening), *latex]) + "\n"
    yield "paper/references.bib", bibliography(cited(paragraph(opening, *(x for _, x in parts))))


def _opening(material: PaperSources) -> str:
    stages = exported_stages(material)
    here = any(x.live or x.simulated for x in stages) and not any(x.foreign for x in stages)
    titles = series(quote(x.title) for x in stages)
    return paragraph(
        study.simulation(material),
        f"The study {quote(material.study['title'])} was {'run and ' * here}analysed with "
        f"{study.PROGRAM}.",
        f"It had {len(stages)} stages: {titles}." * (len(stages) > 1),
    )


def _parts(material: PaperSources) -> Iterator[tuple[str, str]]:
    stages = exported_stages(material)
    yield from ((x.title, _stage(x)) for x in stages)
    if any(x.live or x.foreign for x in stages):
        known = study.attributes(material)
        yield (
            "Annotators and ethics",
            paragraph(
                "Of everybody who gave any answer we know the following (people in brackets)."
                if known
                else gap("the annotators' demographics, and where they live"),
                *known,
                study.ethics(material),
            ),
        )
    if any(x.begun for x in stages):
        yield "Exclusions", study.exclusions(material)
    if results := [x for x in material.analysis.results if x["value"] is not None]:
        told = scoring.scores(material, results) + scoring.tests(material, results)
        yield "Analysis", paragraph(*told, agreement.further(material), intervals(results))


def _stage(stage: ExportedStage) -> str:
    if isinstance(stage.kind, MaterialTask):
        return tasks.items(stage)
    if not (stage.begun or stage.facts["model_labels"] or stage.facts["excluded"]):
        return paragraph("This stage has no judgements in its main round.", tasks.pilots(stage))
    told = (
        *(tasks.task, tasks.items, tasks.pilots, tasks.judgements, tasks.versions, crowd.origin),
        lambda x: crowd.unknown(x, "recruitment, consent, pay, instructions and checks"),
        *(crowd.recruitment, crowd.consent, crowd.screening, crowd.training, crowd.checks),
        *(crowd.time, crowd.pay, models, tasks.rulings, agreement.agreement),
    )
    return paragraph(*(tell(stage) for tell in told))
