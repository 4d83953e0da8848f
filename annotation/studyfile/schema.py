"""The keys that a study file and its stages may have. Each task type adds its own settings."""

from typing import Any, Self

from pydantic import Field, model_validator

from annotation import languages
from annotation.design.credits import Credits
from annotation.design.options import StageOptions
from annotation.design.platforms import LinkOptions
from manyvoices.settings_schema import Key, OneOrMore, SettingConflict

FORMAT = 1


class StudyKeys(Credits):
    """The top-level keys of a study file."""

    # A file that names no format has format 1, even after later formats are added.
    format: int = 1
    study: Key
    title: str = ""
    description: str = ""
    language: languages.Code = "en"
    translations: str = ""
    stages: list[dict[str, Any]]


class StageKeys(StageOptions):
    """The keys of every stage. Any others are the settings of its task type."""

    key: Key
    type: str
    items: str = ""
    id_column: str = "id"
    media: str = ""
    source: str = Field("", alias="from")
    outputs: OneOrMore = []
    simulation: str = ""
    known: str = ""
    links: list[LinkOptions] = Field([], max_length=100)

    @model_validator(mode="after")
    def _distinct_links(self) -> Self:
        keys = [link.key for link in self.links]
        for number, key in enumerate(keys):
            if key in keys[:number]:
                raise SettingConflict(f"two links have the key {key!r}", "links", number)
        return self


FILE_KEYS = ("items", "media", "outputs", "simulation", "known")
