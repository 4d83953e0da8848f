"""Bonuses, payments, and the study on Prolific that a link belongs to."""

from django.db import models
from django.utils import timezone

from annotation.models.crowd import Link
from annotation.models.judgements import Enrolment
from annotation.models.work import Stage


class Listing(models.Model):
    """A link's study on Prolific. Its state and submissions are fetched when they are needed."""

    link = models.OneToOneField(Link, models.CASCADE, related_name="listing")
    outside_id = models.CharField(max_length=200)


class Payment(models.Model):
    """Anything that moves money. It is proposed, then confirmed, and sent at most once."""

    class Kind(models.TextChoices):
        PUBLISH = "publish"
        PLACES = "places"
        SLOTS = "slots"  # More people may be screened out and paid for it.
        APPROVE = "approve"
        BONUSES = "bonuses"
        BY_HAND = "by_hand"  # Bonuses that a lead paid elsewhere.

    class State(models.TextChoices):
        PROPOSED = "proposed"
        # It is set before sending, so that a crash leaves this state too.
        UNKNOWN = "unknown", "Outcome unknown"
        DONE = "done"
        FAILED = "failed", "Not paid"

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="payments")
    link = models.ForeignKey(Link, models.CASCADE, null=True, related_name="payments")
    kind = models.CharField(max_length=16, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.PROPOSED)
    # The number of places, screen-outs, submissions or people, and the amount for them all.
    count = models.PositiveIntegerField()
    amount = models.DecimalField(max_digits=15, decimal_places=2)
    # Known only where Prolific names it.
    fees = models.DecimalField(max_digits=15, decimal_places=2, null=True)
    currency = models.CharField(max_length=3)
    # What will be sent. It may hold outside ids, so it is emptied on sending.
    plan = models.JSONField(default=dict)
    actor = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]


class Bonus(models.Model):
    """Extra pay, which is due until it belongs to a payment. Its amount never changes."""

    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="bonuses")
    # Bonuses given together share this hash of the form, so sending it twice adds nothing.
    batch = models.CharField(max_length=64)
    amount = models.DecimalField(max_digits=9, decimal_places=2)
    currency = models.CharField(max_length=3)
    reason = models.TextField()
    # It raises the reward to an hourly rate, which a bonus for good work does not.
    top_up = models.BooleanField(default=False)
    payment = models.ForeignKey(Payment, models.SET_NULL, null=True, related_name="bonuses")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["batch", "enrolment"], name="one_bonus")]
