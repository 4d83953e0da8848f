from django.urls import path

from methods.choices import views

urlpatterns = [
    path("results/<slug:stage_key>/giveaways.csv", views.giveaways, name="giveaways"),
]
