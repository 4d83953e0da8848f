"""The responses of Prolific's API as pydantic models. Money is in minor units, such as pence."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, BeforeValidator, Field

ID = r"[A-Za-z0-9_-]{1,200}"
SCREEN_OUT = "FIXED_SCREEN_OUT_PAYMENT"
AWAITING = "awaiting review"
PAID = ("approved", "partially approved")
# Prolific approves a submission that has awaited review for this long, whatever its code.
REVIEW_PERIOD = timedelta(days=21)


def normalise_status(status: str) -> str:
    """AWAITING REVIEW, AWAITING_REVIEW and TIMED-OUT become `awaiting review` and `timed out`."""
    return re.sub(r"[^a-z]+", " ", status.lower()).strip()[:32]


Id = Annotated[str, Field(pattern=f"^{ID}$")]
Status = Annotated[str, AfterValidator(normalise_status)]
Text = Annotated[str, BeforeValidator(lambda x: x or "")]
# Fees can leave a fraction of a penny.
MinorUnits = Annotated[int, BeforeValidator(lambda x: round(x) if isinstance(x, Decimal) else x)]
Time = Annotated[datetime, AfterValidator(lambda x: x if x.tzinfo else x.replace(tzinfo=UTC))]


class Action(BaseModel, extra="allow"):
    """Keeps unknown fields, as CompletionCode does, so that both can be sent back unchanged."""

    action: Text = ""
    return_reason: str | None = None
    fixed_screen_out_reward: MinorUnits | None = None
    slots: int | None = None


class CompletionCode(BaseModel, extra="allow"):
    code: Text = ""
    actions: Annotated[list[Action], BeforeValidator(lambda x: x or [])] = []

    def action(self, name: str) -> Action | None:
        return next((x for x in self.actions if x.action == name), None)


class ProlificStudy(BaseModel):
    id: Id
    name: Text = ""
    status: Status
    reward: MinorUnits
    places: int = Field(validation_alias="total_available_places")
    minutes: Decimal | None = Field(None, validation_alias="estimated_completion_time")
    url: Text = Field("", validation_alias="external_study_url")
    signed: bool | None = Field(None, validation_alias="is_external_study_url_secure")
    codes: list[CompletionCode] | None = Field(None, validation_alias="completion_codes")
    currency_code: Text = ""
    presentment_currency_code: Text = ""

    @property
    def currency(self) -> str:
        """The currency of the study's workspace. It is empty if Prolific did not name one."""
        return (self.currency_code or self.presentment_currency_code).upper()

    def code(self, code: str) -> CompletionCode | None:
        return next((x for x in self.codes or () if x.code == code), None)


class Submission(BaseModel):
    """A list and a single submission use different names for the same things."""

    id: Id
    participant: str = Field(validation_alias=AliasChoices("participant_id", "participant"))
    status: Status
    code: Text = Field("", validation_alias=AliasChoices("study_code", "entered_code"))
    started_at: Time | None = None
    completed_at: Time | None = None
    bonus_payments: Annotated[list[MinorUnits], BeforeValidator(lambda x: x or [])] = []

    @property
    def auto_approval(self) -> datetime | None:
        """When Prolific will approve the submission, unless somebody reviews it first."""
        since = self.completed_at or self.started_at
        return since + REVIEW_PERIOD if since and self.status == AWAITING else None


class ResultPage(BaseModel):
    results: list[Submission]
    count: int | None = Field(None, validation_alias=AliasPath("meta", "count"))
    links: dict[str, Any] | None = Field(None, validation_alias="_links")
    next: Text = Field("", validation_alias=AliasPath("_links", "next", "href"))


class BonusBatch(BaseModel):
    id: Id
    total: MinorUnits = Field(validation_alias="total_amount")
