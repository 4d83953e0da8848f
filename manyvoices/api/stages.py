"""The API's routes for one stage, its items and its judgements."""

from collections.abc import Sequence

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import rounds, searching, stages, uploads, withdrawing
from annotation.adding import add_items
from annotation.outputs import add_outputs
from manyvoices.api import shapes
from manyvoices.api.base import View, route
from projects.errors import InputError
from projects.feedback import Feedback
from projects.files.bundles import Archive
from projects.files.media import Media
from projects.files.source import MAX_BYTES, Source
from projects.transactions import writing

ROWS = {"type": "array", "items": {"type": "object", "required": ["id"]}}


def _filter(name: str, about: str, allowed: Sequence[str] | None = None) -> OpenApiParameter:
    return OpenApiParameter(name, description=about, enum=allowed)


class Stage(View):
    @route("read_stage", "Read a stage's progress and settings", shapes.StageOut)
    def get(self, request: Request, key: str, stage_key: str) -> Response:
        return self.stage_reply(self.stage())

    @route(
        "change_stage",
        "Change a stage's settings",
        shapes.ChangedStage,
        OpenApiTypes.OBJECT,
        description="Takes any of the keys in its `settings`. The others stay as they are.",
    )
    def patch(self, request: Request, key: str, stage_key: str) -> Response:
        stage, feedback = self.stage(), Feedback()
        if type(sent := request.data) is not dict:
            raise InputError("send a JSON object.")
        with writing():
            stages.lock(stage)
            settings = stages.read_settings(stage, stages.settings_of(stage) | sent)
            stages.configure(stage, *settings, feedback, "Changed through the API.")
        return self.stage_reply(stage, feedback.notes)


class Advance(View):
    @route(
        "advance_stage",
        "Open a stage to everybody",
        {200: shapes.StageOut, 202: shapes.JobOut},
        description="Ends a pilot. A stage that draws on another is opened by a job.",
    )
    def post(self, request: Request, key: str, stage_key: str) -> Response:
        if job := rounds.open_soon(stage := self.stage()):
            return self.reply(shapes.JobOut, job, 202)
        return self.stage_reply(stage)


class Pilot(View):
    @route("start_pilot", "Open a stage to a small pilot", shapes.StageOut, shapes.Pilot)
    def post(self, request: Request, key: str, stage_key: str) -> Response:
        rounds.start_pilot(stage := self.stage(), **self.taken(shapes.Pilot))
        return self.stage_reply(stage)


class State(View):
    @route("change_state", "Pause, resume or close a stage", shapes.StageOut, shapes.StateChange)
    def post(self, request: Request, key: str, stage_key: str) -> Response:
        stages.change_state(stage := self.stage(), **self.taken(shapes.StateChange))
        return self.stage_reply(stage)


class Items(View):
    @route(
        "list_items",
        "List a stage's items",
        shapes.ItemOut(many=True),
        parameters=[
            _filter("q", "Text in the id or any field."),
            _filter("state", "Finished items have all their judgements.", searching.ITEM_STATES),
        ],
    )
    def get(self, request: Request, key: str, stage_key: str) -> Response:
        return self.page(shapes.ItemOut, searching.find_items(self.stage(), request.query_params))

    @route(
        "add_items",
        "Add items",
        {201: shapes.Added},
        {"application/json": ROWS, "multipart/form-data": shapes.ItemFiles},
        description="Send files, or the table itself as the body. With any faulty row nothing is "
        "added. Rows that the stage already has are passed over, so sending again is safe.",
    )
    def post(self, request: Request, key: str, stage_key: str) -> Response:
        stage, feedback = self.stage(), Feedback()
        if request.content_type.startswith("multipart/"):
            with uploads.zipped(self.taken(shapes.ItemFiles)["files"]) as zips:
                delivery = uploads.sort_out(zips)
                table = delivery.table(stage.task_type)
                added = add_items(stage, table, Media(delivery.files), feedback)
        else:
            if len(body := request._request.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise InputError(f"the body is larger than {MAX_BYTES >> 20} MB.")
            table = stage.task_type.read_table(Source("the body", body))
            added = add_items(stage, table, Media(Archive("the request")), feedback)
        return self.reply(shapes.Added, {"added": added, "notes": feedback.notes}, 201)


class Item(View):
    @route("read_item", "Read an item", shapes.ItemOut)
    def get(self, request: Request, key: str, stage_key: str, item_id: int) -> Response:
        item = get_object_or_404(searching.find_items(self.stage(), {}), pk=item_id)
        return self.reply(shapes.ItemOut, item)

    @route("change_item", "Withdraw or restore an item", shapes.ItemOut, shapes.ItemChange)
    def put(self, request: Request, key: str, stage_key: str, item_id: int) -> Response:
        item = get_object_or_404(searching.find_items(self.stage(), {}), pk=item_id)
        values = self.taken(shapes.ItemChange)
        if values["withdrawn"]:
            withdrawing.withdraw(item, values["reason"])
        else:
            withdrawing.restore(item)
        return self.reply(shapes.ItemOut, item)


class Judgements(View):
    @route(
        "list_judgements",
        "List a stage's judgements, the earliest first",
        shapes.JudgementOut(many=True),
        parameters=[
            _filter("q", "Text in the answer, the item's id or the pseudonym."),
            _filter("item", "An item's id."),
            _filter("annotator", "A pseudonym."),
            _filter("status", "As in the export.", searching.STATUSES),
            _filter("round", "The round's purpose.", searching.ROUNDS),
            _filter("protocol", "A version's number."),
        ],
    )
    def get(self, request: Request, key: str, stage_key: str) -> Response:
        found = searching.find_judgements(self.stage(), request.query_params)
        # Joined, they would be read for every judgement before the page is cut.
        found = found.select_related(None).prefetch_related(*searching.BESIDE)
        return self.page(shapes.JudgementOut, found)


class Outputs(View):
    @route(
        "add_outputs",
        "Add systems' outputs to be scored",
        {201: shapes.Added},
        {"multipart/form-data": shapes.Outputs},
    )
    def post(self, request: Request, key: str, stage_key: str) -> Response:
        stage, values, feedback = self.stage(), self.taken(shapes.Outputs), Feedback()
        source, system = values["file"].source(), values.get("system")
        options = (system, stage.key, values["replace"], values["question"])
        names = add_outputs(stage.study, source, feedback, *options)
        return self.reply(shapes.Added, {"added": len(names), "notes": feedback.notes}, 201)
