from django.urls import include, path

from analysis.views import agreement, planning, results

_study = [
    path("results/", results.results, name="results"),
    path("results/<slug:stage_key>/<int:number>/", results.detail, name="detail"),
    path("results/<slug:stage_key>/chart.svg", results.chart, name="chart"),
    path("systems/", results.systems, name="systems"),
    path("agreement/", agreement.agreement, name="agreement"),
    path("agreement/<int:number>/<slug:chart>.svg", agreement.chart, name="agreement_chart"),
    path("agreement/table.csv", agreement.table, name="agreement_table"),
    path("agreement/gold/", agreement.gold, name="gold"),
    path("data.zip", results.download, name="download"),
]

urlpatterns = [
    path("studies/<slug:key>/", include(_study)),
    path("plan/", planning.plan, name="plan"),
]
