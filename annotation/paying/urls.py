from django.urls import path

from annotation.views import paying, prolific
from projects.prolific.views import account

_STAGE = "studies/<slug:key>/stages/<slug:stage_key>"

urlpatterns = [
    path("account/prolific/", account, name="prolific_account"),
    path(f"{_STAGE}/pay/", paying.pay, name="pay"),
    path(f"{_STAGE}/links/<int:link_id>/prolific/", prolific.prolific, name="prolific"),
]
