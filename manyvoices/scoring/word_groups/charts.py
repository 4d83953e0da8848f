from manyvoices.interval_charts import IntervalChart

GROUP_F1_CHART = IntervalChart(
    "Group F1", legend=("Group F1", "Chance", ""), mark="{}_baseline", baseline=""
)
