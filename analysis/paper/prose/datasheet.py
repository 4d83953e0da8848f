"""The Human Evaluation Datasheet 3.0, as far as the record can fill it."""

from collections import Counter
from collections.abc import Iterator

from analysis.paper.exported_stage import ExportedStage, by_stage, exported_stages
from analysis.paper.prose import crowd, study, tasks
from analysis.paper.prose.criteria import criteria
from analysis.paper.prose.question_form import FormEntry, render_form
from analysis.paper.prose.wording import gap, paragraph, quote, series
from analysis.paper.sources import PaperSources
from manyvoices.text.strings import counted


def files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    parts = [
        ("Section 1: Paper and resources", _paper(sources)),
        (
            "Section 2: Systems",
            [_for_authors("2.1–2.5", "the systems' inputs, outputs, task and languages")],
        ),
        ("Section 3.1: Sample", _sample(sources)),
        ("Section 3.2: Evaluators", _evaluators(sources)),
        ("Section 3.3: Design", _design(sources)),
        *(x for stage in exported_stages(sources) if stage.begun for x in criteria(stage)),
        ("Section 5: Ethics", _ethics(sources)),
    ]
    about = "Section 4 is repeated for each question."
    yield (
        "paper/datasheet.md",
        render_form(sources, "Human Evaluation Datasheet 3.0", about, parts),
    )


def _for_authors(number: str, what: str) -> FormEntry:
    return number, f"{what[0].upper()}{what[1:]}", [gap(what)]


def _paper(sources: PaperSources) -> list[FormEntry]:
    url, authors = sources.study["url"], series(sources.study["authors"])
    return [
        _for_authors("1.1", "the paper, and which of its experiments this is"),
        ("1.2", "Where the resources are", [url or gap("where the data are published")]),
        ("1.3", "Whom to contact", [paragraph(authors and f"{authors}.", gap("a contact"))]),
    ]


def _sample(sources: PaperSources) -> list[FormEntry]:
    return [
        ("3.1.1", "Items for each system", by_stage(sources, _items)),
        _for_authors("3.1.2", "how the items were sampled"),
        _for_authors("3.1.3", "the statistical power of the sample"),
    ]


def _items(stage: ExportedStage) -> str:
    sizes = Counter(row["system"] for row in stage.rows("outputs"))
    systems = series(f"{quote(name)} ({n:,})" for name, n in sizes.items())
    return paragraph(
        f"{counted(stage.facts['per_item']['items'], stage.task_type.item_noun)} had judgements.",
        systems and f"The record has outputs of {systems}.",
    )


def _evaluators(sources: PaperSources) -> list[FormEntry]:
    def of_people(stage: ExportedStage, text: str, what: str, otherwise: str = "") -> str:
        if stage.simulated:
            return "Not applicable to simulated annotators."
        return paragraph(
            text or (otherwise if stage.worked_here else ""), crowd.unknown(stage, what)
        )

    def paid(stage: ExportedStage) -> str:
        return of_people(stage, crowd.pay(stage), "payment")

    def recruited(stage: ExportedStage) -> str:
        text = paragraph(crowd.recruitment(stage), crowd.screening(stage), crowd.consent(stage))
        return of_people(stage, text, "recruitment")

    def trained(stage: ExportedStage) -> str:
        none = "The record has no practice or test, beyond the instructions."
        return of_people(stage, crowd.training(stage), "training", none)

    ties = gap("their expertise, and whether they are authors or known to the authors")
    return [
        ("3.2.1", "How many evaluators", by_stage(sources, tasks.judgements)),
        ("3.2.2", "What kind of evaluators, and their pay", [*by_stage(sources, paid), ties]),
        ("3.2.3", "How they were recruited", by_stage(sources, recruited)),
        ("3.2.4", "Their training and practice", by_stage(sources, trained)),
        (
            "3.2.5",
            "What else is known of them",
            study.attributes(sources) or [gap("the evaluators' other traits")],
        ),
    ]


def _design(sources: PaperSources) -> list[FormEntry]:
    def here(text: str, what: str) -> list[str]:
        def describe(stage: ExportedStage) -> str:
            if stage.simulated:
                return "Not applicable: a program gave the answers."
            minutes = counted(stage.about["lease_minutes"], "minute")
            known = text.format(minutes=minutes) if stage.worked_here else ""
            return paragraph(known, crowd.unknown(stage, what))

        return by_stage(sources, describe)

    def checked(stage: ExportedStage) -> str:
        valid = "Each answer was checked automatically for its form before it was stored."
        return paragraph(
            valid if stage.worked_here else "",
            crowd.checks(stage),
            crowd.unknown(stage, "quality assurance"),
        )

    excluded = "An exclusion, of an evaluator or of a single evaluation, is the team's decision."
    shown = "One task at a time, with the texts in instructions.md."
    timing = "People could skip a task or stop. A task was held for them for {minutes}."
    feedback = "People could report a problem with any item, and leave a comment at the end."
    return [
        _for_authors("3.3.1", "whether the experiment was preregistered"),
        (
            "3.3.2",
            "How the answers were collected",
            here(f"In a web browser, with {study.PROGRAM}.", "the medium"),
        ),
        (
            "3.3.3",
            "Quality assurance",
            [*by_stage(sources, checked), paragraph(excluded, study.exclusions(sources))],
        ),
        ("3.3.4", "What evaluators saw", [*here(shown, "the interface"), gap("a screenshot")]),
        ("3.3.5", "Their freedom over when to work", here(timing, "any limits on time")),
        ("3.3.6", "Their chance to ask or give feedback", here(feedback, "questions and feedback")),
        _for_authors("3.3.7–3.3.8", "the conditions in which evaluators worked"),
    ]


def _ethics(sources: PaperSources) -> list[FormEntry]:
    return [
        ("5.1", "Approval by an ethics board", [study.ethics(sources)]),
        _for_authors("5.2", "whether the items or answers hold personal data"),
        _for_authors("5.3", "whether they hold data of a special category"),
        _for_authors("5.4", "any assessments of impact"),
    ]
