"""What a paper says of QAEval."""

from analysis.paper.contract import (
    EDITING,
    LABELLING,
    Erratum,
    Measure,
    MethodPaper,
    TableKind,
    TaskDescription,
)
from analysis.paper.prose.wording import cite
from manyvoices.inference.number_formats import THREE_PLACES
from manyvoices.scoring.qa.scores import MODEL, PEOPLE, measure_titles

PAPER = MethodPaper(
    tasks={
        "qa_choose": TaskDescription(
            "mark the noun phrases of each reference summary, as the answers that QAEval asks for "
            f"{cite('deutsch2021towards')}",
            EDITING,
        ),
        "qa_write": TaskDescription(
            "write a question for each answer that was marked in a reference, or to say that no "
            "good one can be written",
            EDITING,
        ),
        "qa_answer": TaskDescription(
            "mark the words of a system's summary that answer a question, or to say that none do, "
            "without being shown the system's name, the reference or the expected answer",
            EDITING,
        ),
        "qa_verify": TaskDescription(
            "say whether an answer from a summary means the same as the expected answer", LABELLING
        ),
    },
    measures={
        **{measure: Measure(name, "qa") for measure, name in measure_titles(PEOPLE).items()},
        **{measure: Measure(name, "qa_model") for measure, name in measure_titles(MODEL).items()},
    },
    tables={
        "qa": TableKind("QAEval scores, from annotators' answers", "System"),
        "qa_model": TableKind("QAEval scores, from a model's answers", "System"),
    },
    rounding={"qa_.*": THREE_PLACES},
    scoring={
        r"qa_(model_)?f1\|": f"Summaries were scored by QAEval {cite('deutsch2021towards')}. Each "
        "answer from a summary was compared with the expected one by exact match and token F1 "
        f"{cite('rajpurkar2016squad')}, and no answer scored 0. Scores were averaged over a "
        "reference's questions, then over references, then over documents.",
        r"qa_(model_)?verdict\|": "By verdict, an answer is correct if a majority of its "
        "annotators said so.",
        r"qa_.*\|chosen:model": "Expected answers that a model had chosen were used.",
        r"qa_.*\|written:model": "Questions that a model had written were used.",
        r"qa_.*\|answered:model": "A model answered the questions, and the scores from its answers "
        "are reported apart from any that rest on annotators' answers.",
        r"qa_.*\|verified:model": "A model verified answers, and its verdicts are reported apart "
        "from any by annotators.",
    },
    errata=[Erratum("qa_model_", "a question that the model failed on is left out for all")],
)
