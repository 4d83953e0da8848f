"""A crowd platform's link: its parameters, and a code and return address for each outcome."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal, Self
from urllib.parse import quote

from pydantic import AfterValidator, StringConstraints, model_validator

from manyvoices.errors import quoted
from manyvoices.settings_schema import Key, SettingConflict, Settings, WebAddress

Outcome = Literal["done", "no_consent", "screened_out", "failed_checks", "full", "left"]
OUTCOMES: dict[Outcome, str] = {
    "done": "Done",
    "no_consent": "No consent",
    "screened_out": "Screened out",
    "failed_checks": "Failed checks",
    "full": "Study full",
    "left": "Left early",
}


def _parameter(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{0,64}", name := name.strip()):
        raise ValueError("it should be at most 64 letters, digits, dots, hyphens or underscores")
    return name


Parameter = Annotated[str, AfterValidator(_parameter)]


@dataclass(frozen=True)
class Platform:
    name: str
    # The query parameters for the person, the platform's study and the submission, each with the
    # placeholder that the platform fills in. Connect has none, and appends the parameters itself.
    parameters: tuple[tuple[str, str], tuple[str, str], tuple[str, str]]
    # The return address for every outcome that has none of its own.
    url: str
    # The least pay for an hour, by currency.
    minimum: Mapping[str, Decimal]


_NONE = ("", "")
PLATFORMS = {
    "prolific": Platform(
        "Prolific",
        (
            ("PROLIFIC_PID", "{{%PROLIFIC_PID%}}"),
            ("STUDY_ID", "{{%STUDY_ID%}}"),
            ("SESSION_ID", "{{%SESSION_ID%}}"),
        ),
        "https://app.prolific.com/submissions/complete?cc={code}",
        {"GBP": Decimal(6), "USD": Decimal(8)},
    ),
    "connect": Platform(
        "CloudResearch Connect",
        (("participantId", ""), ("projectId", ""), ("assignmentId", "")),
        "",
        {"USD": Decimal("7.50")},
    ),
    "sona": Platform("Sona", (("survey_code", "%SURVEY_CODE%"), _NONE, _NONE), "", {}),
    "other": Platform("Another platform", (("id", ""), _NONE, _NONE), "", {}),
}


def _with_survey_code(url: str) -> str:
    """Puts `{id}` where Sona's address has XXXX, or a survey tool's placeholder."""
    if "webstudy_credit.aspx" not in url.lower():
        return url
    url, found = re.subn(r"(?<=[?&])survey_code=[^&#]*", "survey_code={id}", url)
    return url if found else f"{url}&survey_code={{id}}"


class Ending(Settings):
    code: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    # May hold {code}, {id} and {session}.
    url: Annotated[WebAddress, AfterValidator(_with_survey_code)] = ""


class LinkOptions(Settings):
    key: Key
    platform: Literal["prolific", "connect", "sona", "other"]
    # Left empty, these are the platform's usual names.
    id_parameter: Parameter = ""
    study_parameter: Parameter = ""
    session_parameter: Parameter = ""
    outcomes: dict[Outcome, Ending] = {}
    # Whether the address must bear Prolific's signature, and for which workspace.
    signed: bool = False
    workspace: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""

    @model_validator(mode="before")
    @classmethod
    def _key_from_platform(cls, value: object) -> object:
        values = value if isinstance(value, dict) else {"platform": value}
        return {"key": values.get("platform", "link")} | values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.signed and self.platform != "prolific":
            raise SettingConflict("only Prolific signs its links", "signed")
        names = list(filter(None, self.parameters))
        if len(set(names)) < len(names):
            raise SettingConflict("two parameters have the same name", "id_parameter")
        seen: set[str] = set()
        for outcome, ending in self.outcomes.items():
            if ending.code in seen:
                cause = f"two outcomes have the code {quoted(ending.code)}"
                raise SettingConflict(cause, "outcomes", outcome, "code")
            seen |= {ending.code} - {""}
            same = outcome != "done" and ending.url == self.outcomes.get("done", Ending()).url
            if same and ending.url and "{code}" not in ending.url and self.platform == "connect":
                cause = "Connect's address for completing must not be used for other outcomes"
                raise SettingConflict(cause, "outcomes", outcome, "url")
        return self

    @property
    def preset(self) -> Platform:
        return PLATFORMS[self.platform]

    @property
    def parameters(self) -> list[str]:
        """The parameters for the person, the study and the session. Only the first is required."""
        own = (self.id_parameter, self.study_parameter, self.session_parameter)
        return [name or usual for name, (usual, _) in zip(own, self.preset.parameters, strict=True)]

    @property
    def query(self) -> str:
        """The query string, with placeholders, of the address that the platform is given."""
        pairs = zip(self.parameters, self.preset.parameters, strict=True)
        query = "&".join(f"{name}={placeholder}" for name, (_, placeholder) in pairs if placeholder)
        return query and f"?{query}"

    def ending(self, outcome: Outcome, person: str, session: str) -> tuple[str, str]:
        """Returns the outcome's code, and the address to return to if there is one."""
        own = self.outcomes.get(outcome, Ending())
        return own.code, fill_url(own.url or self.preset.url, own.code, person, session)


def fill_url(url: str, code: str, person: str, session: str) -> str:
    values = {"code": code, "id": person, "session": session}
    return re.sub(r"\{(code|id|session)\}", lambda x: quote(values[x[1]], safe=""), url)
