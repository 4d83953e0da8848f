from django.urls import path

from annotation.views import settings, studies, uploads, work

urlpatterns = [
    path("join/<slug:token>/next/", work.next_task, name="next"),
    path("join/<slug:token>/", work.join, name="join"),
    path("join/<slug:token>/instructions/<int:protocol>/", work.instructions, name="instructions"),
    path("", studies.study_list, name="studies"),
    path("new/", uploads.new_study, name="new_study"),
    path("import/", uploads.import_study, name="import_study"),
    path("studies/<slug:key>/", studies.study_page, name="study"),
    path("studies/<slug:key>/ingest/", uploads.ingest, name="ingest"),
    path("studies/<slug:key>/outputs/", uploads.outputs, name="outputs"),
    path(
        "studies/<slug:key>/systems/<int:system_id>/remove/", studies.remove, name="remove_system"
    ),
    path("studies/<slug:key>/simulate/", studies.simulate, name="simulate"),
    path("studies/<slug:key>/stages/<slug:stage_key>/advance/", studies.advance, name="advance"),
    path("studies/<slug:key>/stages/<slug:stage_key>/", settings.stage_settings, name="settings"),
    path("studies/<slug:key>/stages/<slug:stage_key>/close/", studies.close, name="close"),
]
