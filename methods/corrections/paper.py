"""What a paper says of corrections and closest gold references."""

from analysis.paper.contract import (
    EDITING,
    Erratum,
    Measure,
    MethodPaper,
    TableKind,
    TaskDescription,
)
from analysis.paper.prose.scoring import HOLM
from analysis.paper.prose.wording import cite
from manyvoices.inference.number_formats import THREE_PLACES

PAPER = MethodPaper(
    tasks={
        "correction": TaskDescription(
            "correct each source sentence with as few changes as possible", EDITING
        ),
        "closest": TaskDescription(
            "correct a system's output with as few changes as possible, which gives its closest "
            f"gold reference {cite('rozovskaya2021good')}",
            EDITING,
        ),
        "review": TaskDescription("accept or amend each correction", EDITING),
    },
    measures={
        "precision": Measure("Precision", "references"),
        "recall": Measure("Recall", "references"),
        "f0.5": Measure("F0.5", "references"),
        "closest_precision": Measure("Precision", "closest"),
        "closest_recall": Measure("Recall", "closest"),
        "closest_f0.5": Measure("F0.5", "closest"),
        "f0.5_gain": Measure("Gain in F0.5", "closest"),
        "corrector_f1": Measure("F1 of edits", "agreement"),
    },
    tables={
        "references": TableKind(
            "Scores against the references", "System", qualifier="against references"
        ),
        "closest": TableKind(
            "Scores against the closest golds", "System", qualifier="against closest golds"
        ),
    },
    baselines={"f0.5_baseline": "doing nothing", "f0.5_ceiling": "other references"},
    rounding={r"(closest_)?(precision|recall|f0\.5)(_gain)?": THREE_PLACES},
    scoring={
        r"f0\.5\|": "Systems were scored against the references by precision, recall and F0.5 over "
        f"edits, with MaxMatch {cite('dahlmeier2012better')}.",
        r"closest_f0\.5\|": "Each system was scored by precision, recall and F0.5 against its "
        "closest golds, which are the annotators' corrections of its output "
        f"{cite('rozovskaya2021good')}.",
        r"closest_f0\.5\|.*kept:right": "An edit that the corrector left standing counted as "
        "right.",
        r"closest_f0\.5\|.*unclear:wrong": "An output that most correctors could not understand "
        "counted as having no right edit.",
    },
    tests={
        r".*\|test:paired-jackknife\|correction:holm": "Systems' F0.5 was compared by paired "
        f"t-tests on a jackknife's variance, with {HOLM}.",
    },
    files={"m2/": "The corrections as M2."},
    errata=[
        Erratum(
            r".*\|scorer:maxmatch\|",
            "an edit that the corrector kept is right, outputs are tokenised as their sources are, "
            "a reference's edits count in their order, as in the official scorer, "
            "and systems are compared on the same sentences, those not understood included",
        )
    ],
)
