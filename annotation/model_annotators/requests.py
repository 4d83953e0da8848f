"""Builds a run's requests to a model server: one for each sample of each item."""

import base64
import json
from dataclasses import dataclass
from typing import TypedDict

from annotation.models import Item, Protocol, Stage
from annotation.tasktypes.capabilities import Promptable
from annotation.tasktypes.prompting import NO_SOUND
from manyvoices.errors import InputError, quoted
from manyvoices.files.media_types import content_type
from manyvoices.records import JSON
from manyvoices.text.strings import digest
from projects.models import ModelServer
from projects.storage.study_files import open_media


@dataclass
class ModelRequest:
    item: Item
    sample: int
    layout: JSON
    # The user's message, in the parts that `annotation.tasktypes.prompting` describes.
    prompt: list[JSON]
    digest: str
    attempts: int = 0


class Brief(TypedDict):
    """What every request of a run holds beside its item."""

    system: str
    # The reply's schema is kept as text, because PostgreSQL would reorder its properties.
    schema: str


def brief_for(stage: Stage, protocol: Protocol) -> Brief:
    task_type = stage.task_type_under(protocol)
    prompter = Promptable.of(task_type).prompter()
    if any(kind == "audio" and name in task_type.columns for name, kind in stage.columns):
        raise InputError(NO_SOUND)
    schema = json.dumps(prompter.schema(), ensure_ascii=False, indent=2)
    return {"system": prompter.system(protocol.instructions), "schema": schema}


class RequestBuilder:
    def __init__(
        self,
        stage: Stage,
        protocol: Protocol,
        brief: Brief,
        server: ModelServer,
        model: str,
        settings: JSON,
    ) -> None:
        self._study_id, self._system = stage.study_id, brief["system"]
        self.prompter = Promptable.of(stage.task_type_under(protocol)).prompter()
        self._shared_body: JSON = {
            "model": model,
            "temperature": float(settings.get("temperature", 0)),
            server.length_field: settings.get("max_tokens", self.prompter.max_tokens),
        }
        if server.response_format != "text":
            self._shared_body["response_format"] = {"type": server.response_format}
        if server.response_format == "json_schema":
            schema = {"name": "answer", "schema": json.loads(brief["schema"])}
            self._shared_body["response_format"]["json_schema"] = schema
        self._digest = digest([server.url, self._shared_body, self._system])

    def request(self, item: Item, sample: int) -> ModelRequest:
        """A picture's name is a hash of its content, and stands for it in the digest."""
        layout = self.prompter.layout(item.record, sample)
        prompt = self.prompter.message(item.record, layout)
        return ModelRequest(item, sample, layout, prompt, digest([self._digest, prompt, sample]))

    def body(self, request: ModelRequest) -> JSON:
        """A message with no picture is sent as a plain string, which every server accepts."""
        content: str | list[JSON] = "".join(x.get("text", "") for x in request.prompt)
        if any("image" in x for x in request.prompt):
            content = [self._part(x, request.item) for x in request.prompt]
        system = {"role": "system", "content": self._system}
        return self._shared_body | {"messages": [system, {"role": "user", "content": content}]}

    def _part(self, part: JSON, item: Item) -> JSON:
        if "text" in part:
            return {"type": "text"} | part
        try:
            with open_media(self._study_id, name := part["image"]) as file:
                url = f"data:{content_type(name)};base64,{base64.b64encode(file.read()).decode()}"
        except FileNotFoundError:
            raise InputError(
                f"The picture of {quoted(item.key)} is missing from storage."
            ) from None
        return {"type": "image_url", "image_url": {"url": url}}
