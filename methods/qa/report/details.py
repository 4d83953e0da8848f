"""What a document's page shows: the questions and answers behind its scores."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from statistics import fmean

from manyvoices.records import JSON
from manyvoices.scoring.qa.scores import CHECKS, MODEL
from manyvoices.summaries.documents import reference_letter
from methods.qa.probes import PEOPLE, Probe
from methods.qa.report.answers import ChainAnswers, ScoredAnswers


def document_details(chain: ChainAnswers, by_answerer: Sequence[ScoredAnswers]) -> list[JSON]:
    answers = defaultdict[Hashable, list[JSON]](list)
    for scored in by_answerer:
        for reply in (x for x in scored.replies if x.answer is not None):
            answers[reply.question].append(
                {"system": reply.system, "text": reply.answer, "by_model": scored.answerer == MODEL}
                | {check: reply.value(check) for check in CHECKS}
            )
    questions = defaultdict[tuple[str, int], list[JSON]](list)
    for probe in chain.questions or sorted(chain.written):
        questions[probe.document, probe.number].append(_question(chain, probe, answers[probe]))

    details, judged = [], any("judge" in x.results for x in by_answerer)
    for item in chain.root.items:
        references = [
            {"name": reference_letter(n), "text": text, "questions": questions[item.key, n]}
            for n, text in enumerate(item.fields["references"])
        ]
        count = sum(len(x["questions"]) for x in references)
        first = by_answerer[0].results["f1"] if by_answerer else []
        values = [x.parts[item.key] for x in first if item.key in x.parts]
        mean = fmean(values) if values else None
        details.append(
            {"id": item.key, "text": "".join(item.fields["references"][:1])}
            | {"references": references, "questions": count, "mean": mean, "order": [count, mean]}
            | {"systems": _systems(chain, item.key, by_answerer), "judged": judged}
        )
    return details


def _question(chain: ChainAnswers, probe: Probe, answers: list[JSON]) -> JSON:
    return {
        "text": probe.question,
        "expected": probe.expected,
        "chosen_by_model": chain.chosen[replace(probe, question="")] != PEOPLE,
        "written_by_model": chain.written[probe] != PEOPLE,
        "answers": sorted(answers, key=lambda x: x["system"]),
    }


def _systems(
    chain: ChainAnswers, document: str, by_answerer: Sequence[ScoredAnswers]
) -> list[JSON]:
    scores = defaultdict[str | None, list[JSON]](list)
    for scored in by_answerer:
        results, by_model = scored.results, scored.answerer == MODEL
        for system in zip(*results.values(), strict=True):
            own = zip(results, system, strict=True)
            if values := [(CHECKS[k], x.parts[document]) for k, x in own if document in x.parts]:
                scores[system[0].subject].append({"by_model": by_model, "all": values})
    return [
        {"name": name, "text": texts[document], "scores": scores[name]}
        for name, texts in chain.root.systems.items()
        if document in texts
    ]
