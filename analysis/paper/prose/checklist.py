"""Answers to section D of the ACL Responsible NLP checklist, and to the items related to it."""

from collections.abc import Iterator

from analysis.paper.exported_stage import ExportedStage, by_stage, exported_stages
from analysis.paper.prose import crowd, study, tasks
from analysis.paper.prose.intervals import intervals
from analysis.paper.prose.models import models
from analysis.paper.prose.question_form import FormEntry, render_form
from analysis.paper.prose.wording import gap, paragraph
from analysis.paper.sources import PaperSources

NOBODY = "Not applicable: no person's judgement is in this study."


def files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    about = "On the form itself, a yes must name a section of the paper, and a no needs a reason."
    parts = [("D. Human annotators", _annotators(sources)), ("Related items", _related(sources))]
    yield "paper/checklist.md", render_form(sources, "Responsible NLP checklist", about, parts)


def _annotators(sources: PaperSources) -> list[FormEntry]:
    entries: list[FormEntry] = [
        (
            "D1",
            "Are the instructions given in full, with any warning of risks?",
            [*by_stage(sources, _instructions), gap("screenshots of the task")],
        ),
        (
            "D2",
            "How were people recruited and paid, and was the pay adequate?",
            [*by_stage(sources, _pay), gap("why the pay is fair where the annotators live")],
        ),
        (
            "D3",
            "Did people consent, knowing how their data would be used?",
            [*by_stage(sources, _consent), gap("how the use of the data was explained")],
        ),
        ("D4", "Did an ethics board approve or exempt the study?", [study.ethics(sources)]),
        (
            "D5",
            "Who were the annotators, and where do they live?",
            [
                *(study.attributes(sources) or ["The record has no attributes of annotators."]),
                gap("further demographics, geography, and whether any of it is protected data"),
            ],
        ),
    ]
    people = any(stage.worked_here or stage.has_imports for stage in exported_stages(sources))
    return entries if people else [(number, asked, [NOBODY]) for number, asked, _ in entries]


def _instructions(stage: ExportedStage) -> str:
    warned = any(terms.warning.strip() for terms in stage.all_terms)
    warning = "with the content warning" if warned else "and there was no content warning"
    return paragraph(
        f"Every version of the instructions is in instructions.md, {warning}."
        if stage.worked_here
        else "",
        crowd.unknown(stage, "the instructions and warnings that annotators saw"),
    )


def _pay(stage: ExportedStage) -> str:
    parts = (crowd.origin, crowd.recruitment, crowd.screening, crowd.time, crowd.pay)
    return paragraph(
        *(describe(stage) for describe in parts), crowd.unknown(stage, "recruitment and pay")
    )


def _consent(stage: ExportedStage) -> str:
    return paragraph(
        crowd.consent(stage),
        "The consent text is in instructions.md." if stage.facts["consents"] else "",
        crowd.unknown(stage, "whether and how consent was obtained"),
    )


def _related(sources: PaperSources) -> list[FormEntry]:
    about, licence = sources.study, sources.study["license"]
    masked = (
        "Text that looked like an e-mail address, a phone number or a platform's id was masked."
    )
    return [
        (
            "B2",
            "Under what licence or terms are the data?",
            [
                f"The data's licence is {licence}." if licence else gap("the data's licence"),
                gap("the terms of the material that was annotated"),
            ],
        ),
        (
            "B4",
            "Were the data checked for content that identifies or offends?",
            [
                paragraph(
                    "Annotators appear under pseudonyms that hold in this study only.",
                    masked if about["options"]["redact"] else "",
                    gap("how the items and free-text answers were checked"),
                )
            ],
        ),
        (
            "B5",
            "Are the data documented?",
            [
                f"The language of the annotators' pages was set to {about['language']}."
                if any(stage.worked_here for stage in exported_stages(sources))
                else "",
                gap("the domain and language of the items, and whom they represent"),
            ],
        ),
        (
            "B6",
            "How many data are there, and how are they split?",
            [*by_stage(sources, tasks.judgements), study.splits(sources)],
        ),
        (
            "C3",
            "Do the results have error bars, and of what kind?",
            [intervals(sources.analysis.results)],
        ),
        (
            "C4",
            "Which software was used, with which settings?",
            [
                f"{study.PROGRAM}. Each result's signature gives its settings, and manifest.json "
                "the versions of the libraries."
            ],
        ),
        (
            "E1",
            "Were AI assistants used?",
            [*by_stage(sources, models), gap("any use in research, programming or writing")],
        ),
    ]
