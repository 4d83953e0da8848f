"""How results were computed, in sentences that are chosen by the results' signatures.

A sentence is written only if a result that has a value matches its pattern, so the paper
describes no method that gave none of its figures.
"""

import re
from collections.abc import Iterable, Sequence

from analysis.paper.prose.wording import cite
from manyvoices.records import JSON
from manyvoices.results import setting_of

_RATINGS = cite("hou2025leveraging")
_HOLM = f"Holm's correction {cite('holm1979simple')}"
_PYRAMID = cite("nenkova2004evaluating")
# By a pattern that the start of a signature matches. A signature begins with its measure.
SCORES = {
    r"kl\|.*clusters:": "Systems were scored by the KL divergence, in nats, between the "
    "annotators' distribution of answers over the groups and their own, averaged over questions "
    f"{cite('cheng2024every')}.",
    r"max_(answers|incorrect)@": "Systems' ranked answers were scored by Max Answers and Max "
    f"Incorrect {cite('boratko2020protoqa')}.",
    r"kl\|.*clusters:automatic": "Answers were grouped automatically.",
    r"kl\|.*matches:automatic": "At least one system's answers were matched to groups "
    "automatically.",
    r"kl\|.*level:": "Systems were scored by the KL divergence between the annotators' "
    f"distribution of answers to an item and their own, averaged over items {_RATINGS}.",
    r"kl_rescaled\|.*ranked_by:": "As the systems gave different numbers of answers, they were "
    "ranked by the divergence after each one's counts were scaled to a total of 20.",
    r"kl_rescaled\|.*ranked_by:none": "A system with fewer than five answers to the median item "
    "was not ranked.",
    r"spearman\|": "The order that a system gives the items was compared with that of the "
    f"annotators' means by Spearman's correlation {_RATINGS}.",
    r"pairwise_accuracy\|": "Pairwise accuracy is how often a system picks the item of two that "
    "the annotators rated higher.",
    r"disagreement_spearman\|": "The disagreement that a system predicts was correlated with the "
    "spread of the annotators' ratings.",
    r"group_accuracy\|": "A group of items counted as right only if all its items were "
    f"{cite('elazar2021back')}.",
    r"group_accuracy\|.*people:one-an-item": "The annotators' score is that expected from one of "
    "their answers to each item, drawn at random.",
    r"positive_f1\|": "F1 was taken on the affirmative answers within each group, and averaged "
    f"over groups {cite('zhou2019going')}.",
    r"p_answer_only\|": "Accuracy with the question hidden was tested against chance by moving the "
    "right answers among the options at random, those of a group together.",
    r"giveaway_share\|": "An item was taken to give itself away if more annotators got it right "
    "than guessing explains (one-sided binomial test, p at most 0.05, uncorrected).",
    r"pyramid_modified\|": "Summaries were given the original and the modified Pyramid score "
    f"{_PYRAMID}.",
    r"lite_pyramid\|": "A summary's lightweight score is the share of the content units that a "
    "majority found in it.",
    r"\w+_same_unit\|": "We measured the share of a metric's links between a summary and a "
    f"reference that join words of the same content unit {cite('deutsch2021understanding')}.",
    r"qa_(model_)?f1\|": f"Summaries were scored by QAEval {cite('deutsch2021towards')}. Each "
    "answer from a summary was compared with the expected one by exact match and token F1 "
    f"{cite('rajpurkar2016squad')}, and no answer scored 0. Scores were averaged over a "
    "reference's questions, then over references, then over documents.",
    r"qa_(model_)?verdict\|": "By verdict, an answer is correct if a majority of its annotators "
    "said so.",
    r"qa_.*\|chosen:model": "Expected answers that a model had chosen were used.",
    r"qa_.*\|written:model": "Questions that a model had written were used.",
    r"qa_.*\|answered:model": "A model answered the questions, and the scores from its answers are "
    "reported apart from any that rest on annotators' answers.",
    r"qa_.*\|verified:model": "A model verified answers, and its verdicts are reported apart from "
    "any by annotators.",
    r"f0\.5\|": "Systems were scored against the references by precision, recall and F0.5 over "
    f"edits, with MaxMatch {cite('dahlmeier2012better')}.",
    r"closest_f0\.5\|": "Each system was scored by precision, recall and F0.5 against its closest "
    f"golds, which are the annotators' corrections of its output {cite('rozovskaya2021good')}.",
    r"closest_f0\.5\|.*kept:right": "An edit that the corrector left standing counted as right.",
    r"closest_f0\.5\|.*unclear:wrong": "An output that most correctors could not understand "
    "counted as having no right edit.",
    r"rating\|": f"Systems were rated by the Bradley–Terry model {cite('bradley1952rank')}, with "
    "a tie as half a win and a mean of 1000.",
    r"rank\|": "A system's rank is one more than the number of systems whose interval lies wholly "
    f"above its own {cite('chiang2024chatbot')} and whose lead is significant after Bonferroni's "
    "correction for all pairs.",
    r"rating_controlled\|": "Style was controlled by adding the differences in style between two "
    "outputs to that model.",
    r"elo\|": "Elo ratings take the votes in the order in which they were cast.",
    r"separability\|": "An input's separability is the greater of two systems' self-alignments "
    f"less their cross-alignment {cite('ghosh2024compare')}.",
    r"judge_agreement\|": "A model's verdict on a pair was a tie unless it favoured one output "
    "over both orders. Pairs that it did not judge in both were left out.",
    r"prevalence\|.*method:ppi\+\+": "A code's prevalence was estimated from a model's labels, "
    f"corrected on the sealed sample by PPI++ {cite('angelopoulos2023ppi')}.",
    r"prevalence\|(?=.*run:chosen).*method:ppi": "We chose which of the runs to take labels from.",
    r"prevalence\|(?=.*missing:).*method:ppi": "The model gave some items no label, and the "
    "intervals were widened to allow for any labels that those could have had.",
    r"prevalence\|.*method:people": "A code's prevalence was estimated from the annotators' "
    "judgements of a sealed random sample alone.",
    r"prevalence\|.*method:all-coded": "A code's prevalence was taken as its share among all "
    "the items that annotators coded.",
    r"prevalence\|(?=.*missing:).*method:all-coded": "Nobody coded some items, and the intervals "
    "were widened to allow for any codes that those could have had.",
    r"winning_rate\|": "Whether a model could stand in for an annotator was judged by the "
    f"alternative annotator test {cite('calderon2025alternative')}.",
    r"winning_rate\|.*orders:both": "In that test, a verdict that changed with the order of the "
    "outputs matched no annotator.",
    r"group_f1\|.*over:attempted": "Each attempted group was matched to the true group that held "
    "most of its words, and the F1 of their words was averaged over groups, attempts and then "
    f"games {cite('guerrasolano2025think')}.",
    r"group_f1\|.*over:true": "For a tag, each true group with it was matched to an attempted one "
    "instead.",
    r"topic_achieved\|": "A name achieved the matched group's topic if the cosine of their "
    "embeddings reached the threshold in the results' signatures, which also name the model. "
    "Any language in which over a quarter of wrong topics would pass was left out of this measure.",
    r"embedding_ari\|": "A game's difficulty was measured by its number of groups and by the "
    f"adjusted Rand index {cite('hubert1985comparing')} of Ward's clustering of its words' "
    "embeddings.",
    r"overlap\|": "A game's overlap is that between its topics' candidates.",
    r"overlap\|candidates:(?!given\|)": "Where a game came with none, those were the words that "
    "the table listed under a topic, and those nearer to it than to their own.",
    r"correlation\|": "Automatic metrics were correlated with the annotators' scores "
    f"{cite('deutsch2021statistical')}.",
    r"correlation\|.*metric:uploaded": "At least one metric's scores were computed elsewhere.",
    r".*\|items:common-": "Where some systems lacked items, all were scored on the items that they "
    "had in common.",
    r".*\|items:own": "A system's score on all of its own items is given apart, as it compares "
    "with no other.",
}
# The same, for tests of significance.
TESTS = {
    r".*\|test:paired-t\|correction:holm": "Systems were compared by paired t-tests, "
    f"with {_HOLM}.",
    r".*\|test:paired-jackknife\|correction:holm": "Systems' F0.5 was compared by paired t-tests "
    f"on a jackknife's variance, with {_HOLM}.",
    r".*\|test:paired-.*\|random:items\+annotators": "Where the annotators are known, these tests "
    "treat both them and the items as samples.",
    r".*\|test:paired-(t|jackknife)\|": "No such p was taken to be below the least that a sign "
    "test could give on the items where two systems differ.",
    r"permutation_p\|": "Metrics' correlations were compared by one-sided permutation tests.",
    r"permutation_p\|.*swap:systems\|": "They swapped whole systems between the two metrics.",
    r"permutation_p\|.*swap:systems\+inputs": "They swapped whole systems and whole inputs in "
    "turn, and the larger p is reported.",
    r"williams_p\|": "Williams's test of two dependent correlations is also given.",
    r"p_groups_(lean|agree)\|": "Groups of annotators were compared by permuting annotators.",
}


def _sentences(wording: dict[str, str], results: Iterable[JSON]) -> list[str]:
    signatures = {x["signature"] for x in results if x["value"] is not None}
    return [text for rule, text in wording.items() if any(re.match(rule, x) for x in signatures)]


def scores(results: Sequence[JSON]) -> list[str]:
    """Each code's prevalence has a method of its own, so one study can have several."""
    shares = (x for x in results if x["measure"] == "prevalence" and x["value"] is not None)
    several = len({setting_of(x["signature"], "method") for x in shares}) > 1
    mixed = "The method of estimating prevalence differs by code, and each signature names it."
    return _sentences(SCORES, results) + [mixed] * several


def tests(results: Sequence[JSON]) -> list[str]:
    return _sentences(TESTS, results)
