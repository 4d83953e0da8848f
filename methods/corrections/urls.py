from django.urls import path

from methods.corrections import views

urlpatterns = [
    path("m2.zip", views.m2, name="m2"),
]
