from django.urls import path

from methods.ratings import views

urlpatterns = [
    path("systems/", views.systems, name="systems"),
]
