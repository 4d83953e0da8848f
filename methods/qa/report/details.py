"""The questions and answers behind each document's scores, for its page."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from manyvoices.records import JSON
from manyvoices.results import Result
from manyvoices.scoring.qa.scores import CHECKS, MODEL, SummaryAnswer
from manyvoices.summaries.documents import reference_letter
from methods.qa.probes import PEOPLE, Probe
from methods.qa.report.answers import ChainAnswers

# Who answered, their answers, and by check each system's result.
Track = tuple[str, Sequence[SummaryAnswer], Mapping[str, Sequence[Result]]]


def document_details(work: ChainAnswers, tracks: Sequence[Track]) -> list[JSON]:
    answers = defaultdict[Hashable, list[JSON]](list)
    for answerer, replies, _ in tracks:
        for x in (x for x in replies if x.answer is not None):
            answers[x.question].append(
                {"system": x.system, "text": x.answer, "by_model": answerer == MODEL}
                | {check: x.value(check) for check in CHECKS}
            )
    questions = defaultdict[tuple[str, int], list[JSON]](list)
    for probe in work.questions or sorted(work.written):
        questions[probe.document, probe.number].append(_question(work, probe, answers[probe]))

    details, judged = [], any("judge" in results for *_, results in tracks)
    for item in work.root.items:
        references = [
            {"name": reference_letter(n), "text": text, "questions": questions[item.key, n]}
            for n, text in enumerate(item.fields["references"])
        ]
        count = sum(len(x["questions"]) for x in references)
        first = tracks[0][2]["f1"] if tracks else []
        values = [x.parts[item.key] for x in first if item.key in x.parts]
        mean = fmean(values) if values else None
        details.append(
            {"id": item.key, "text": "".join(item.fields["references"][:1])}
            | {"references": references, "questions": count, "mean": mean, "order": [count, mean]}
            | {"systems": _systems(work, item.key, tracks), "judged": judged}
        )
    return details


def _question(work: ChainAnswers, probe: Probe, answers: list[JSON]) -> JSON:
    return {
        "text": probe.question,
        "expected": probe.expected,
        "chosen_by_model": work.chosen[replace(probe, question="")] != PEOPLE,
        "written_by_model": work.written[probe] != PEOPLE,
        "answers": sorted(answers, key=lambda x: x["system"]),
    }


def _systems(work: ChainAnswers, document: str, tracks: Sequence[Track]) -> list[JSON]:
    scores = defaultdict[str | None, list[JSON]](list)
    for answerer, _, results in tracks:
        for system in zip(*results.values(), strict=True):
            own = zip(results, system, strict=True)
            if values := [(CHECKS[k], x.parts[document]) for k, x in own if document in x.parts]:
                scores[system[0].subject].append({"by_model": answerer == MODEL, "all": values})
    return [
        {"name": name, "text": texts[document], "scores": scores[name]}
        for name, texts in work.root.systems.items()
        if document in texts
    ]
