from annotation.models.assisting import Pick, Reply, Review, Run, Vector
from annotation.models.crowd import Consent, Exclusion, Link, Remark, Ruling, Terms, Visit
from annotation.models.pay import Bonus, Listing, Payment
from annotation.models.stored import Snapshot, System, Upload
from annotation.models.work import (
    Enrolment,
    Item,
    Judgement,
    Lease,
    Protocol,
    Round,
    Stage,
    Task,
    new_code,
    new_token,
    seconds_taken,
)

__all__ = [
    "Bonus",
    "Consent",
    "Enrolment",
    "Exclusion",
    "Item",
    "Judgement",
    "Lease",
    "Link",
    "Listing",
    "Payment",
    "Pick",
    "Protocol",
    "Remark",
    "Reply",
    "Review",
    "Round",
    "Ruling",
    "Run",
    "Snapshot",
    "Stage",
    "System",
    "Task",
    "Terms",
    "Upload",
    "Vector",
    "Visit",
    "new_code",
    "new_token",
    "seconds_taken",
]
