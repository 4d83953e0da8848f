from django.urls import path

from methods.pyramids import views

urlpatterns = [
    path(
        "results/<slug:stage_key>/<int:number>/alignment/", views.alignment_page, name="alignment"
    ),
    path("ducview.zip", views.ducview, name="ducview"),
]
