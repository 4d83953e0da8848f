from django.urls import include, path

from manyvoices import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("", include("projects.urls")),
    path("", include("annotation.urls")),
    path("", include("annotation.paying.urls")),
    path("", include("analysis.urls")),
    path("api/", include("manyvoices.api.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
