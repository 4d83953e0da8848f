"""The metrics that score each candidate, by family. A family's code is loaded when it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from manyvoices.progress import ProgressReporter
from manyvoices.text_metrics.scores import CandidateScores, References

USUAL = ("rouge", "bleu", "chrf")
EXTRA = "It needs the models extra (pip install '.[models]')"


@dataclass(frozen=True)
class Metric:
    title: str
    about: str
    # A module of this package, and its function.
    code: tuple[str, str]
    needs: str = ""

    @property
    def installed(self) -> bool:
        """False if it needs the extra and that is missing. A download may still be to come."""
        return not self.needs.startswith(EXTRA) or all(map(find_spec, ("torch", "transformers")))

    def score(
        self,
        candidates: Sequence[str],
        references: References,
        feedback: ProgressReporter,
        model: str | None = None,
    ) -> list[CandidateScores]:
        """`references` has those of each candidate. Families that use no model ignore `model`."""
        module, name = self.code
        function = getattr(import_module(f"manyvoices.text_metrics.{module}"), name)
        return list(function(candidates, references, feedback, model))


METRICS = {
    "rouge": Metric(
        "ROUGE",
        "Words, pairs of words and subsequences shared with a reference, in any script.",
        ("rouge", "score"),
    ),
    "bleu": Metric(
        "BLEU",
        "The share of the text's runs of one to four words that a reference has, by sacreBLEU.",
        ("bleu_chrf", "bleu"),
    ),
    "chrf": Metric(
        "chrF",
        "Runs of one to six characters shared with a reference, by sacreBLEU.",
        ("bleu_chrf", "chrf"),
    ),
    "embedding": Metric(
        "Embedding similarity",
        "The cosine between the embeddings of the text and of its nearest reference.",
        ("embedding", "score"),
        "It downloads the embedding model (90 MB) on first use.",
    ),
    "bertscore": Metric(
        "BERTScore",
        "Each token's likeness, in its context, to the nearest token of the other text.",
        ("bertscore", "score"),
        f"{EXTRA}, and downloads its model on first use (1.4 GB for the default).",
    ),
    "perplexity": Metric(
        "Perplexity",
        "How unexpected a language model finds the text. It uses no reference; lower is better.",
        ("perplexity", "score"),
        f"{EXTRA}, and downloads its model on first use (550 MB for the default).",
    ),
}
