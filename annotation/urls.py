from django.urls import URLPattern, URLResolver, include, path

from annotation.views import (
    adding,
    browsing,
    builder,
    ingesting,
    managing,
    outputs,
    running,
    starting,
    studies,
    trial,
    work,
)

_join = [
    path("next/", work.next_task, name="next"),
    path("", work.join, name="join"),
    path("instructions/<int:protocol>/", work.instructions, name="instructions"),
    path("media/<str:name>", work.media, name="join_media"),
]
_stage = [
    path("", builder.edit, name="builder"),
    path("versions/", builder.versions, name="versions"),
    path("try/", trial.page, name="trial"),
    path("try/next/", trial.next_task, name="trial_next"),
    path("add/", adding.files, name="add_items"),
    path("add/<int:upload_id>/", adding.columns, name="columns"),
    path("advance/", running.advance, name="advance"),
    path("state/", running.change_state, name="change_state"),
    path("pilot/", running.pilot, name="pilot"),
    path("per-item/", running.per_item, name="per_item"),
]
_study: list[URLPattern | URLResolver] = [
    path("", studies.study_page, name="study"),
    path("stages/<slug:stage_key>/", include(_stage)),
    path("items/", browsing.items, name="items"),
    path("items/<int:item_id>/", browsing.item, name="item"),
    path("judgements/", browsing.judgements, name="judgements"),
    path("judgements/<int:judgement_id>/", browsing.judgement, name="judgement"),
    path("ingest/", ingesting.ingest, name="ingest"),
    path("ingest/<int:job_id>/", ingesting.outcome, name="ingested"),
    path("outputs/", outputs.outputs, name="outputs"),
    path("systems/<int:system_id>/remove/", running.remove, name="remove_system"),
    path("simulate/", running.simulate, name="simulate"),
    path("manage/", managing.manage, name="manage"),
    path("clone/", managing.clone, name="clone"),
    path("study.zip", managing.study_file, name="study_file"),
    path("archive/", managing.archive, name="archive"),
    path("delete/", managing.delete, name="delete"),
]

urlpatterns = [
    path("join/<slug:token>/", include(_join)),
    path("", studies.study_list, name="studies"),
    path("new/", starting.new_study, name="new_study"),
    path("rebuild/", starting.rebuild, name="rebuild"),
    path("import/", ingesting.import_study, name="import_study"),
    path("studies/<slug:key>/", include(_study)),
]
