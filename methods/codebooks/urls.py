from django.urls import include, path

from methods.codebooks.views import code, codebook, development, memos, sample

_codebook = [
    path("", codebook.overview, name="codebook"),
    path("code/", code.edit, name="code"),
    path("guidelines/", codebook.rules, name="rules"),
    path("memos/", memos.overview, name="memos"),
    path("sample/", sample.overview, name="sample"),
    path("develop/", development.develop, name="develop"),
]

urlpatterns = [path("stages/<slug:stage_key>/codebook/", include(_codebook))]
