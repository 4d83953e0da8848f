from django.urls import path

from analysis import views

urlpatterns = [
    path("studies/<slug:key>/results/", views.results, name="results"),
    path("studies/<slug:key>/results/<slug:stage_key>/<int:number>/", views.detail, name="detail"),
    path("studies/<slug:key>/results/<slug:stage_key>/chart.svg", views.chart, name="chart"),
    path("studies/<slug:key>/data.zip", views.download, name="download"),
]
