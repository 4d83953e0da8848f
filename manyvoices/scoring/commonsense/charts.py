from manyvoices.interval_charts import IntervalChart

DIVERGENCE_CHARTS = {
    measure: IntervalChart(
        f"{name} divergence from people (lower is closer)",
        lower_is_better=True,
        baseline="kl_baseline",
    )
    for measure, name in (("kl", "KL"), ("kl_rescaled", "Rescaled KL"))
}
PIPELINES_CHART = IntervalChart(
    "Spearman with people's scores", legend=("Diverse", "Centered", ""), mark="spearman_centered"
)
