"""What Prolific's API answers, under one set of names. Money is in minor units."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, BeforeValidator, Field

ID = r"[A-Za-z0-9_-]{1,200}"


def spelled(status: str) -> str:
    """AWAITING REVIEW, AWAITING_REVIEW and TIMED-OUT become `awaiting review` and `timed out`."""
    return re.sub(r"[^a-z]+", " ", status.lower()).strip()[:32]


Id = Annotated[str, Field(pattern=f"^{ID}$")]
Status = Annotated[str, AfterValidator(spelled)]
Text = Annotated[str, BeforeValidator(lambda x: x or "")]
# Fees can leave a fraction of a penny.
Minor = Annotated[int, BeforeValidator(lambda x: round(x) if isinstance(x, Decimal) else x)]


class Code(BaseModel):
    code: Text = ""


class Study(BaseModel):
    id: Id
    name: Text = ""
    status: Status
    reward: Minor
    places: int = Field(validation_alias="total_available_places")
    minutes: Decimal | None = Field(None, validation_alias="estimated_completion_time")
    url: Text = Field("", validation_alias="external_study_url")
    signed: bool | None = Field(None, validation_alias="is_external_study_url_secure")
    codes: list[Code] | None = Field(None, validation_alias="completion_codes")


class Submission(BaseModel):
    """A list and a single submission use different names for the same things."""

    id: Id
    participant: str = Field(validation_alias=AliasChoices("participant_id", "participant"))
    status: Status
    code: Text = Field("", validation_alias=AliasChoices("study_code", "entered_code"))
    started_at: datetime | None = None
    bonus_payments: Annotated[list[Minor], BeforeValidator(lambda x: x or [])] = []


class Page(BaseModel):
    results: list[Submission]
    count: int | None = Field(None, validation_alias=AliasPath("meta", "count"))
    links: dict[str, Any] | None = Field(None, validation_alias="_links")
    next: Text = Field("", validation_alias=AliasPath("_links", "next", "href"))


class Prepared(BaseModel):
    id: Id
    total: Minor = Field(validation_alias="total_amount")
