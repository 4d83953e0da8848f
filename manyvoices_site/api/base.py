"""The base class of the API's views, and the decorator that describes a route for OpenAPI."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response

from annotation.models import Stage
from annotation.stages.progress import progress_of
from annotation.views.page_context import stage_or_404
from manyvoices_site.api import bodies, serializers
from projects.models import Membership
from projects.views.access import Role, membership

F = TypeVar("F", bound=Callable[..., Any])


def route(name: str, summary: str, gives: Any, takes: Any = None, **more: Any) -> Callable[[F], F]:
    """`takes` is the request's serializer, and `gives` the response's, or several by status."""
    replies = (gives if isinstance(gives, dict) else {200: gives}) | {"4XX": serializers.Errors}
    return extend_schema(
        operation_id=name, summary=summary, responses=replies, request=takes, **more
    )


class ApiView(GenericAPIView[Any]):
    member: Membership | None = None

    def require_member(self, role: Role | None = None) -> Membership:
        self.member = membership(self.request, self.kwargs["key"], role)
        return self.member

    def stage(self) -> Stage:
        return stage_or_404(self.require_member(), self.kwargs["stage_key"])

    def validated_body(self, serializer: type[bodies.RequestSerializer]) -> dict[str, Any]:
        sent = serializer(data=self.request.data)
        sent.is_valid(raise_exception=True)
        return dict(sent.validated_data)

    def reply(
        self,
        serializer: type[serializers.ResponseSerializer],
        value: Any,
        status: int = 200,
        **more: Any,
    ) -> Response:
        context = {"request": self.request, "member": self.member, **more}
        return Response(
            serializer(value, many=isinstance(value, list), context=context).data, status
        )

    def page(
        self, serializer: type[serializers.ResponseSerializer], rows: QuerySet[Any]
    ) -> Response:
        return self.get_paginated_response(
            self.reply(serializer, self.paginate_queryset(rows)).data
        )

    def study_reply(self, member: Membership, notes: list[str] | None = None) -> Response:
        """Only a study that was just created has `notes`."""
        self.member = member
        member.progress = progress_of(member.study.stages.all())  # type: ignore[attr-defined]
        if notes is None:
            return self.reply(serializers.StudyOut, member)
        return self.reply(serializers.CreatedStudy, member, 201, notes=notes)

    def stage_reply(self, stage: Stage, notes: list[str] | None = None) -> Response:
        [progress] = progress_of(Stage.objects.filter(pk=stage.pk))
        serializer = serializers.StageOut if notes is None else serializers.ChangedStage
        return self.reply(serializer, progress, notes=notes)
