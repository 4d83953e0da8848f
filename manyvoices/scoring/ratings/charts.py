from manyvoices.interval_charts import IntervalChart

RATING_CHARTS = {
    "kl": IntervalChart("KL divergence (lower is closer)", lower_is_better=True),
    "kl_rescaled": IntervalChart(
        "Rescaled KL divergence (lower is closer)", lower_is_better=True, baseline="kl_baseline"
    ),
    "spearman": IntervalChart("Spearman correlation of means", chance=0.0),
    "pairwise_accuracy": IntervalChart("Pairwise accuracy", chance=0.5),
    "disagreement_spearman": IntervalChart("Spearman correlation of spreads", chance=0.0),
}
