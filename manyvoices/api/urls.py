from django.urls import URLPattern, URLResolver, include, path

from manyvoices.api import reference, stages, studies

_stage = [
    path("", stages.Stage.as_view(), name="api_stage"),
    path("items/", stages.Items.as_view(), name="api_items"),
    path("items/<int:item_id>/", stages.Item.as_view(), name="api_item"),
    path("pilot/", stages.Pilot.as_view(), name="api_pilot"),
    path("advance/", stages.Advance.as_view(), name="api_advance"),
    path("state/", stages.State.as_view(), name="api_state"),
    path("judgements/", stages.Judgements.as_view(), name="api_judgements"),
    path("outputs/", stages.Outputs.as_view(), name="api_outputs"),
]
_study: list[URLPattern | URLResolver] = [
    path("", studies.Study.as_view(), name="api_study"),
    path("stages/<slug:stage_key>/", include(_stage)),
    path("results/", studies.Results.as_view(), name="api_results"),
    path("data.zip", studies.Data.as_view(), name="api_data"),
    path("exports/", studies.Exports.as_view(), name="api_exports"),
    path("exports/<int:job_id>/", studies.Export.as_view(), name="api_export"),
    path("exports/<int:job_id>/export.zip", studies.ExportFile.as_view(), name="api_exported"),
    path("study.zip", studies.StudyFile.as_view(), name="api_study_file"),
    path("clone/", studies.Clone.as_view(), name="api_clone"),
    path("jobs/<int:job_id>/", studies.Job.as_view(), name="api_job"),
]

urlpatterns = [
    path("", reference.reference, name="api_reference"),
    path("v1/openapi.json", reference.openapi, name="openapi"),
    path("v1/studies/", studies.Studies.as_view(), name="api_studies"),
    path("v1/studies/<slug:key>/", include(_study)),
    path("v1/recipes/", studies.Recipes.as_view(), name="api_recipes"),
    path("v1/task-types/", studies.TaskTypes.as_view(), name="api_task_types"),
]
