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


def files(material: PaperSources) -> Iterator[tuple[str, str]]:
    about = "On the form itself, a yes must name a section of the paper, and a no needs a reason."
    parts = [("D. Human annotators", _annotators(material)), ("Related items", _related(material))]
    yield "paper/checklist.md", render_form(material, "Responsible NLP checklist", about, parts)


def _annotators(material: PaperSources) -> list[FormEntry]:
    entries: list[FormEntry] = [
        (
            "D1",
            "Are the instructions given in full, with any warning of risks?",
            [*by_stage(material, _instructions), gap("screenshots of the task")],
        ),
        (
            "D2",
            "How were people recruited and paid, and was the pay adequate?",
            [*by_stage(material, _pay), gap("why the pay is fair where the annotators live")],
        ),
        (
            "D3",
            "Did people consent, knowing how their data would be used?",
            [*by_stage(material, _consent), gap("how the use of the data was explained")],
        ),
        ("D4", "Did an ethics board approve or exempt the study?", [study.ethics(material)]),
        (
            "D5",
            "Who were the annotators, and where do they live?",
            [
                *(study.attributes(material) or ["The record has no attributes of annotators."]),
                gap("further demographics, geography, and whether any of it is protected data"),
            ],
        ),
    ]
    people = any(x.live or x.foreign for x in exported_stages(material))
    return entries if people else [(number, asked, [NOBODY]) for number, asked, _ in entries]


def _instructions(stage: ExportedStage) -> str:
    warned = any(x.warning.strip() for x in stage.all_terms)
    warning = "with the content warning" if warned else "and there was no content warning"
    return paragraph(
        f"Every version of the instructions is in instructions.md, {warning}." * stage.live,
        crowd.unknown(stage, "the instructions and warnings that annotators saw"),
    )


def _pay(stage: ExportedStage) -> str:
    told = (crowd.origin, crowd.recruitment, crowd.screening, crowd.time, crowd.pay)
    return paragraph(*(tell(stage) for tell in told), crowd.unknown(stage, "recruitment and pay"))


def _consent(stage: ExportedStage) -> str:
    return paragraph(
        crowd.consent(stage),
        "The consent text is in instructions.md." * bool(stage.facts["consents"]),
        crowd.unknown(stage, "whether and how consent was obtained"),
    )


def _related(material: PaperSources) -> list[FormEntry]:
    about, licence = material.study, material.study["license"]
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
                    masked * about["options"]["redact"],
                    gap("how the items and free-text answers were checked"),
                )
            ],
        ),
        (
            "B5",
            "Are the data documented?",
            [
                f"The language of the annotators' pages was set to {about['language']}."
                * any(x.live for x in exported_stages(material)),
                gap("the domain and language of the items, and whom they represent"),
            ],
        ),
        (
            "B6",
            "How many data are there, and how are they split?",
            [*by_stage(material, tasks.judgements), study.splits(material)],
        ),
        (
            "C3",
            "Do the results have error bars, and of what kind?",
            [intervals(material.analysis.results)],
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
            [*by_stage(material, models), gap("any use in research, programming or writing")],
        ),
    ]
