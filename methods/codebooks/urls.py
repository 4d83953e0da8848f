from django.urls import path

from methods.codebooks.views import book, code, memos, sample

urlpatterns = [
    path("", book.overview, name="codebook"),
    path("code/", code.edit, name="code"),
    path("guidelines/", book.rules, name="rules"),
    path("memos/", memos.overview, name="memos"),
    path("sample/", sample.overview, name="sample"),
]
