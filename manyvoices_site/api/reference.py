"""The OpenAPI document, and a page drawn from it. Both are public, as they hold no data."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from projects.views.access import origin


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    site = origin(request) + reverse("studies").rstrip("/")
    return JsonResponse(document() | {"servers": [{"url": site}]})


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    operations = [
        operation
        | {"method": method.upper(), "path": path.removeprefix("/api/v1")}
        | {"query": [x for x in operation.get("parameters", []) if x["in"] == "query"]}
        | {"takes": _bodies(operation.get("requestBody", {}))}
        | {"gives": [(k, _bodies(x)) for k, x in operation["responses"].items() if k != "4XX"]}
        for path, methods in document()["paths"].items()
        for method, operation in methods.items()
    ]
    base = origin(request) + reverse("api_studies").removesuffix("/studies/")
    return render(request, "api/reference.html", {"operations": operations, "base": base})


@cache
def document() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]


def _bodies(part: dict[str, Any]) -> list[tuple[str, list[dict[str, Any]]]]:
    """The keys of the body, for each type of content. Forms that only repeat JSON are left out."""
    content = part.get("content", {})
    schemas = {str(x["schema"]): (kind, x["schema"]) for kind, x in reversed(content.items())}
    return [(kind, _keys(schema)) for kind, schema in reversed(schemas.values())]


def _keys(schema: dict[str, Any], prefix: str = "") -> list[dict[str, Any]]:
    schema = _resolved(schema)
    if schema.get("type") == "array":
        return _keys(schema["items"], f"{prefix.rstrip('.')}[].")
    keys = []
    for name, own in schema.get("properties", {}).items():
        required = name in schema.get("required", ())
        keys += [_resolved(own) | {"name": prefix + name, "needed": required}]
        keys += _keys(own, f"{prefix}{name}.")
    return keys


def _resolved(schema: dict[str, Any]) -> dict[str, Any]:
    reference = schema.get("allOf", [schema])[0].get("$ref", "")
    return dict(document()["components"]["schemas"].get(reference.rpartition("/")[2], {}) | schema)
