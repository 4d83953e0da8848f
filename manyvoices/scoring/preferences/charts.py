from manyvoices.interval_charts import IntervalChart

RATINGS_CHART = IntervalChart("Bradley–Terry rating", unbounded=True)
