from manyvoices.interval_charts import IntervalChart

GROUPS_CHART = IntervalChart(
    "Share of groups with every item right", legend=("Score", "", "Chance")
)
