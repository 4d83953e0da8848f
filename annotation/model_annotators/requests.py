"""The requests of a run: one for each sample of each item."""

import base64
import json
from dataclasses import dataclass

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
    # The user's message, as `annotation.tasktypes.prompting` has it.
    prompt: list[JSON]
    digest: str
    attempts: int = 0


def brief_for(stage: Stage, protocol: Protocol) -> JSON:
    """The schema is text, because PostgreSQL would reorder its properties."""
    task = stage.task_type_under(protocol)
    prompter = Promptable.of(task).prompter()
    if any(kind == "audio" and name in task.columns for name, kind in stage.columns):
        raise InputError(NO_SOUND)
    schema = json.dumps(prompter.schema(), ensure_ascii=False, indent=2)
    return {"system": prompter.system(protocol.instructions), "schema": schema}


class RequestBuilder:
    def __init__(
        self,
        stage: Stage,
        protocol: Protocol,
        brief: JSON,
        server: ModelServer,
        model: str,
        settings: JSON,
    ) -> None:
        self._study_id, self._system = stage.study_id, brief["system"]
        self.prompter = Promptable.of(stage.task_type_under(protocol)).prompter()
        self._same: JSON = {
            "model": model,
            "temperature": float(settings.get("temperature", 0)),
            server.length_field: settings.get("max_tokens", self.prompter.max_tokens),
        }
        if server.response_format != "text":
            self._same["response_format"] = {"type": server.response_format}
        if server.response_format == "json_schema":
            schema = {"name": "answer", "schema": json.loads(brief["schema"])}
            self._same["response_format"]["json_schema"] = schema
        self._digest = digest([server.url, self._same, self._system])

    def request(self, item: Item, sample: int) -> ModelRequest:
        """A picture's name is a hash of its content, and stands for it in the digest."""
        layout = self.prompter.layout(item.record, sample)
        prompt = self.prompter.message(item.record, layout)
        return ModelRequest(item, sample, layout, prompt, digest([self._digest, prompt, sample]))

    def body(self, request: ModelRequest) -> JSON:
        """Text alone goes as a string, which every server takes."""
        content: str | list[JSON] = "".join(x.get("text", "") for x in request.prompt)
        if any("image" in x for x in request.prompt):
            content = [self._part(x, request.item) for x in request.prompt]
        system = {"role": "system", "content": self._system}
        return self._same | {"messages": [system, {"role": "user", "content": content}]}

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
