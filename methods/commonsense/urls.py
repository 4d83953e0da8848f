from django.urls import path

from methods.commonsense import views

urlpatterns = [
    path("pipelines/", views.rescoring, name="rescoring"),
    path("pipelines/validation/", views.validation, name="validation"),
]
