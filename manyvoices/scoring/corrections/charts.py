from manyvoices.interval_charts import IntervalChart

F_CHART = IntervalChart(
    "F0.5 (higher is better)", legend=("References", "References", "Doing nothing")
)
