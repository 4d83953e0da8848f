from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from projects.views import accounts, jobs

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("setup/<slug:token>/", accounts.setup, name="setup"),
    path("enter/<slug:token>/", accounts.enter, name="enter"),
    path("studies/<slug:key>/jobs/<int:job_id>/", jobs.job_progress, name="job"),
]
