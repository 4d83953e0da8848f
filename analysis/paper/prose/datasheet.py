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


def files(material: PaperSources) -> Iterator[tuple[str, str]]:
    parts = [
        ("Section 1: Paper and resources", _paper(material)),
        (
            "Section 2: Systems",
            [_left("2.1–2.5", "the systems' inputs, outputs, task and languages")],
        ),
        ("Section 3.1: Sample", _sample(material)),
        ("Section 3.2: Evaluators", _evaluators(material)),
        ("Section 3.3: Design", _design(material)),
        *(x for stage in exported_stages(material) if stage.begun for x in criteria(stage)),
        ("Section 5: Ethics", _ethics(material)),
    ]
    about = "Section 4 is repeated for each question."
    yield (
        "paper/datasheet.md",
        render_form(material, "Human Evaluation Datasheet 3.0", about, parts),
    )


def _left(number: str, what: str) -> FormEntry:
    return number, f"{what[0].upper()}{what[1:]}", [gap(what)]


def _paper(material: PaperSources) -> list[FormEntry]:
    url, authors = material.study["url"], series(material.study["authors"])
    return [
        _left("1.1", "the paper, and which of its experiments this is"),
        ("1.2", "Where the resources are", [url or gap("where the data are published")]),
        ("1.3", "Whom to contact", [paragraph(authors and f"{authors}.", gap("a contact"))]),
    ]


def _sample(material: PaperSources) -> list[FormEntry]:
    return [
        ("3.1.1", "Items for each system", by_stage(material, _items)),
        _left("3.1.2", "how the items were sampled"),
        _left("3.1.3", "the statistical power of the sample"),
    ]


def _items(stage: ExportedStage) -> str:
    sizes = Counter(x["system"] for x in stage.rows("outputs"))
    systems = series(f"{quote(name)} ({n:,})" for name, n in sizes.items())
    return paragraph(
        f"{counted(stage.facts['per_item']['items'], stage.kind.item_noun)} had judgements.",
        systems and f"The record has outputs of {systems}.",
    )


def _evaluators(material: PaperSources) -> list[FormEntry]:
    def of_people(stage: ExportedStage, told: str, what: str, otherwise: str = "") -> str:
        if stage.simulated:
            return "Not applicable to simulated annotators."
        return paragraph(told or otherwise * stage.live, crowd.unknown(stage, what))

    def paid(stage: ExportedStage) -> str:
        return of_people(stage, crowd.pay(stage), "payment")

    def recruited(stage: ExportedStage) -> str:
        told = paragraph(crowd.recruitment(stage), crowd.screening(stage), crowd.consent(stage))
        return of_people(stage, told, "recruitment")

    def trained(stage: ExportedStage) -> str:
        none = "The record has no practice or test, beyond the instructions."
        return of_people(stage, crowd.training(stage), "training", none)

    ties = gap("their expertise, and whether they are authors or known to the authors")
    return [
        ("3.2.1", "How many evaluators", by_stage(material, tasks.judgements)),
        ("3.2.2", "What kind of evaluators, and their pay", [*by_stage(material, paid), ties]),
        ("3.2.3", "How they were recruited", by_stage(material, recruited)),
        ("3.2.4", "Their training and practice", by_stage(material, trained)),
        (
            "3.2.5",
            "What else is known of them",
            study.attributes(material) or [gap("the evaluators' other traits")],
        ),
    ]


def _design(material: PaperSources) -> list[FormEntry]:
    def here(told: str, what: str) -> list[str]:
        def tell(stage: ExportedStage) -> str:
            if stage.simulated:
                return "Not applicable: a program gave the answers."
            minutes = counted(stage.about["lease_minutes"], "minute")
            return paragraph(told.format(minutes=minutes) * stage.live, crowd.unknown(stage, what))

        return by_stage(material, tell)

    def checked(stage: ExportedStage) -> str:
        valid = "Each answer was checked automatically for its form before it was stored."
        return paragraph(
            valid * stage.live, crowd.checks(stage), crowd.unknown(stage, "quality assurance")
        )

    excluded = "An exclusion, of an evaluator or of a single evaluation, is the team's decision."
    shown = "One task at a time, with the texts in instructions.md."
    timing = "People could skip a task or stop. A task was held for them for {minutes}."
    feedback = "People could report a problem with any item, and leave a comment at the end."
    return [
        _left("3.3.1", "whether the experiment was preregistered"),
        (
            "3.3.2",
            "How the answers were collected",
            here(f"In a web browser, with {study.PROGRAM}.", "the medium"),
        ),
        (
            "3.3.3",
            "Quality assurance",
            [*by_stage(material, checked), paragraph(excluded, study.exclusions(material))],
        ),
        ("3.3.4", "What evaluators saw", [*here(shown, "the interface"), gap("a screenshot")]),
        ("3.3.5", "Their freedom over when to work", here(timing, "any limits on time")),
        ("3.3.6", "Their chance to ask or give feedback", here(feedback, "questions and feedback")),
        _left("3.3.7–3.3.8", "the conditions in which evaluators worked"),
    ]


def _ethics(material: PaperSources) -> list[FormEntry]:
    return [
        ("5.1", "Approval by an ethics board", [study.ethics(material)]),
        _left("5.2", "whether the items or answers hold personal data"),
        _left("5.3", "whether they hold data of a special category"),
        _left("5.4", "any assessments of impact"),
    ]
