"""What each measure is called in a paper, and which table it goes in."""

from collections.abc import Iterable

from analysis.report import agreement
from manyvoices.inference.common_items import OWN_ITEMS
from manyvoices.inference.rounding import split_role
from manyvoices.records import JSON
from manyvoices.results import setting_of
from manyvoices.scoring.qa import scores
from manyvoices.stats.codes import ORDERED
from methods.pyramids.report.chain import NAMES

# Each kind of table: its caption, what its rows are, and its measures. In the paper's order.
KINDS: dict[str, tuple[str, str, dict[str, str]]] = {
    "means": ("Mean answers, with each item weighing the same", "Question", {"mean": "Mean"}),
    "answers": (
        "Answers, with each item weighing the same",
        "Option",
        {"share": "Share", "mean_rank": "Mean rank"},
    ),
    "prevalence": (
        "Each code's share of the corpus",
        "Code",
        {
            "prevalence": "Estimate",
            "prevalence_people": "Sealed sample",
            "prevalence_uncorrected": "Model-labelled",
        },
    ),
    "systems": (
        "Scores of the systems",
        "System",
        {
            "kl": "KL ↓",
            "kl_rescaled": "Rescaled KL ↓",
            "spearman": "Spearman, means",
            "pairwise_accuracy": "Pairwise accuracy",
            "pairwise_f1": "Pairwise F1",
            "disagreement_spearman": "Spearman, spreads",
            **NAMES,
        },
    ),
    "ranked": (
        "Scores of the systems' ranked answers",
        "System",
        {"max_answers": "Max Answers", "max_incorrect": "Max Incorrect"},
    ),
    "own-items": (
        "Scores of systems on all of their own items, which do not compare",
        "System",
        {},
    ),
    "grouped": (
        "Scores on groups of items, where a group is right only if all its items are",
        "Answered by",
        {"group_accuracy": "Groups right", "item_accuracy": "Items right", "positive_f1": "F1"},
    ),
    "answer-only": (
        "Accuracy with the question hidden",
        "Answered by",
        {
            "answer_only_accuracy": "Accuracy",
            "p_answer_only": "p",
            "commonest_gold_share": "Commonest answer",
            "giveaway_share": "Items given away",
        },
    ),
    "qa": ("QAEval scores, from annotators' answers", "System", scores.names(scores.PEOPLE)),
    "qa_model": ("QAEval scores, from a model's answers", "System", scores.names(scores.MODEL)),
    "references": (
        "Scores against the references",
        "System",
        {"precision": "Precision", "recall": "Recall", "f0.5": "F0.5"},
    ),
    "closest": (
        "Scores against the closest golds",
        "System",
        {
            "closest_precision": "Precision",
            "closest_recall": "Recall",
            "closest_f0.5": "F0.5",
            "f0.5_gain": "Gain in F0.5",
        },
    ),
    "ratings": (
        "Ratings of the systems",
        "System",
        {
            "rating": "Rating",
            "rank": "Rank",
            "rating_controlled": "Style controlled",
            "elo": "Elo",
            "elo_separability": "Weighted Elo",
        },
    ),
    "styles": (
        "The log-odds of a win that one standard deviation of a difference in style adds",
        "Style",
        {"style_coefficient": "Coefficient"},
    ),
    "judges": (
        "Biases of those who judged the pairs",
        "Judge",
        {
            "left_share": "Left wins",
            "longer_share": "Longer wins",
            "judge_agreement": "Agreement",
            "order_consistency": "Same in both orders",
        },
    ),
    "separability": (
        "Separability of the inputs",
        "Measure",
        {
            "separability": "Separability",
            "consistency": "Rating consistency",
            "separability_spearman": "Spearman between them",
        },
    ),
    "games": (
        "Scores in the word-grouping games",
        "Player",
        {"group_f1": "Group F1", "topic_achieved": "Topic achieved"},
    ),
    "difficulty": (
        "Difficulty of the games, and the scores that chance gives",
        "Games",
        {"group_count": "Groups", "embedding_ari": "Embedding ARI", "overlap": "Overlap"},
    ),
    "by-subject": ("Further results, by what they are of", "Subject", {}),
    "pairs": ("Paired differences between systems", "Pair", {}),
    "alignment": (
        "The share of a metric's links that join words of the same content unit",
        "Metric",
        {"rouge1_same_unit": "ROUGE-1", "bertscore_same_unit": "BERTScore"},
    ),
    "metrics": (
        "Automatic metrics against the annotators' scores",
        "Metric",
        {"correlation": "Correlation", "misorder_rate": "Misordered"},
    ),
    "metric-pairs": (
        "Differences between metrics' correlations, with one-sided p",
        "Pair",
        {
            "correlation_difference": "Difference",
            "permutation_p": "Permutation",
            "permutation_p_holm": "Permutation, Holm",
            "williams_p": "Williams",
            "williams_p_holm": "Williams, Holm",
        },
    ),
    "models": ("Micro-averaged F1 of models on the sealed sample", "Run", {"f1": "F1"}),
    "codes": (
        "Krippendorff's alpha among the coders, on each code",
        "Code",
        {
            "f1_code": "Model's F1",
            "alpha_code": "Alpha, blind",
            "alpha_code_assisted": "Alpha, assisted",
        },
    ),
    "versions": ("Krippendorff's alpha on each code, by version of the codebook", "Code", {}),
    "suggestions": (
        "The effects of a model's suggestions, which chance showed or withheld",
        "Measure",
        {
            "seconds_blind": "Seconds, blind",
            "seconds_assisted": "Seconds, assisted",
            "speed_up": "Speed-up",
            "f1_blind": "F1 with others, blind",
            "f1_assisted": "F1 with others, assisted",
            "f1_loss": "Loss in F1",
            "suggestion_f1_assisted": "F1 with suggestion, shown",
            "suggestion_f1_blind": "F1 with suggestion, withheld",
            "sway": "Sway",
        },
    ),
    "substitution": (
        "Whether a model may stand in for an annotator",
        "Run",
        {"winning_rate": "Winning rate", "advantage": "Advantage probability"},
    ),
    "others": ("Further results", "Measure", {}),
    "agreement": (
        "Agreement between annotators",
        "Coefficient",
        {
            **agreement.NAMES,
            "gwet_ac": "Gwet's AC1",
            "adjusted_rand": "Adjusted Rand index",
            "unit_f1": "F1 of content units",
            "span_f1": "F1 of marked spans",
            "corrector_f1": "F1 of edits",
        },
    ),
    "groups": ("Agreement and answers within groups of annotators", "Group", {}),
    "attributes": (
        "Differences between groups of annotators, with p from permuting the annotators",
        "Attribute",
        {
            "alpha_between_groups": "Alpha between groups",
            "p_groups_lean": "p, answers differ",
            "p_groups_agree": "p, agreement within",
        },
    ),
}
# What a caption adds for a measure that has a value in its table.
REMARKS = {
    "kl": "KL is the divergence from the distribution of answers, and lower is closer.",
    "kl_rescaled": "Rescaled KL first scales each system's counts to a total of 20, so that it "
    "does not depend on the number of answers.",
    "f1_code": "The model's F1 is measured on the sealed sample.",
    "p_answer_only": "The p is one-sided, against chance.",
    "judge_agreement": "Agreement is with a person's vote.",
    "rating": "The rating is Bradley and Terry's, and a rank respects the intervals.",
    "elo": "Elo takes the votes in the order cast.",
    "consistency": "Consistency is that of a person's ratings of one input.",
}
# The kinds of table and figure that never rest on a model's labels.
_OF_PEOPLE = {"means", "answers", "agreement", "groups", "attributes", "versions", "settling"}
_OF_PEOPLE |= {"ratings", "styles", "wins", "consistency"}
SELECTED = "Only the most separable inputs were judged."
_KNOWN = {x: (kind, name) for kind, (*_, own) in KINDS.items() for x, name in own.items()}
_GOLDS = {"references": " against references", "closest": " against closest golds"}


def kind_of(measure: str) -> str | None:
    """A measure may have a cut-off, as in `max_answers@3`."""
    if measure.endswith(OWN_ITEMS):
        return "own-items"
    return _KNOWN.get(measure.partition("@")[0], (None,))[0]


def may_rest_on_models(kind: str, results: Iterable[JSON] = ()) -> bool:
    """Whether a model's labels can be in a table or figure of this kind, with these results."""
    if kind in ("codes", "prevalence"):
        return any(setting(x, "model") for x in results)
    return kind not in _OF_PEOPLE


def name_of(result: JSON, with_role: bool = True) -> str:
    """A measure that is not listed is spelt out from its key."""
    measure = result["measure"].removesuffix(OWN_ITEMS)
    if measure in _KNOWN:
        if measure == "gwet_ac" and setting(result, "level") in ORDERED:
            return "Gwet's AC2, quadratic"
        return _KNOWN[measure][1]
    base, role = split_role(measure)
    base, at, cutoff = base.partition("@")
    kind, name = _KNOWN.get(base, ("", base.replace("_", " ").capitalize()))
    name += f" @{cutoff}" if at else ""
    if role in ("difference", "p"):
        return name + _GOLDS.get(kind, "")
    return f"{name.removesuffix(' ↓')} {role}" if role and with_role else name


def setting(result: JSON, name: str) -> str:
    return setting_of(result["signature"], name)
