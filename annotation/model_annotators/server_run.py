"""Sends a run's requests to a model server, several at once, and deals with what comes back."""

import time
from collections.abc import Iterator
from concurrent import futures
from dataclasses import dataclass

from django.db.models import F

from annotation.model_annotators import runs
from annotation.model_annotators.reply_store import Exchange, ReplyStore
from annotation.model_annotators.requests import ModelRequest, RequestBuilder
from annotation.models import Run
from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import counted, duration
from projects.database.transactions import write_transaction
from projects.model_servers.client import ChatClient, ServerUnavailable
from projects.model_servers.completions import Completion
from projects.model_servers.dialects import Negotiation
from projects.model_servers.servers import client_for, dialect_of, remember_dialect
from projects.models import ModelServer

# A run stops after this many replies in a row with no label, or items in a row with no reply.
MAX_FAILURES = 20
MAX_UNANSWERED = 5
# A waiting run checks this often whether it has been stopped, and then waits this much longer for
# the replies that are under way.
POLL_SECONDS = 0.2
GRACE_SECONDS = 1.0
# The first request to a model goes alone for this long, so that only one is refused.
HEAD_START_SECONDS = 1.0
# A run says for how long the server has been silent, once it is this long.
LONG_SILENCE_SECONDS = 5


def label_items(run: Run, feedback: ProgressReporter) -> bool:
    """Returns whether every item has been dealt with."""
    # A lead may stop and resume the run while this still waits for the last replies.
    while runs.is_running(run):
        run.refresh_from_db(fields=["retry_through"])
        server = server_of(run)
        with client_for(server) as client:
            if _RequestLoop(run, server, client, feedback).execute():
                return True
    return False


def server_of(run: Run) -> ModelServer:
    """Refuses a changed server, because the lead agreed to send the items to one address."""
    server = ModelServer.objects.filter(name=run.server).first()
    if server is None:
        raise InputError(f"The operator has removed the server {run.server}.")
    if server.url != run.address:
        raise InputError(f"The server {run.server} has another address now. Start a new run.")
    if run.model not in server.names:
        raise InputError(f"The server {run.server} no longer offers {quoted(run.model)}.")
    return server


@dataclass
class _Call:
    """A request on its way to a reply, through any retries and changes of dialect."""

    request: ModelRequest
    negotiation: Negotiation
    outages: int = 0
    # When it is next to be sent.
    due: float = 0


class _RequestLoop:
    """Asks once, with retries, for every sample that has no reply or is to be asked for again."""

    def __init__(
        self, run: Run, server: ModelServer, client: ChatClient, feedback: ProgressReporter
    ) -> None:
        self.run, self.server, self.client, self.feedback = run, server, client, feedback
        self.builder = RequestBuilder(
            run.stage, run.protocol, run.brief, server, run.model, run.settings
        )
        self.replies, self.dialect = ReplyStore(run, self.builder), dialect_of(server, run.model)
        self.in_flight: dict[futures.Future[Completion], _Call] = {}
        # Retries count towards the concurrency, so that a busy server gets no new requests.
        self.retries: list[_Call] = []
        self.last_heard = time.monotonic()
        self.failures = 0
        # The items that were given up since the last reply. Their other samples are not asked for.
        self.unanswered: set[int] = set()
        # Whether any request was given up, and the latest fault.
        self.gave_up, self.fault = False, ""
        self.error: Exception | None = None
        self.capped = False

    def execute(self) -> bool:
        self._follow_dialect()
        try:
            ended = not self.error and self._ask(self.replies.unsent())
            while self.in_flight and runs.is_running(self.run):
                self._receive(POLL_SECONDS)
        finally:
            deadline = time.monotonic() + GRACE_SECONDS
            while self.in_flight and (left := deadline - time.monotonic()) > 0:
                self._receive(left)
        if self.error:
            raise self.error
        if not runs.is_running(self.run):
            return False
        if ended and self.gave_up:
            raise InputError(f"Some requests got no reply, and resuming asks again. {self.fault}")
        if self.capped:
            self.run.refresh_from_db(fields=["cap"])
            note = f"It reached its cap of {counted(self.run.cap, 'request')}."
            runs.stop(self.run, f"{note} {self.fault}".strip())
        return ended

    def _ask(self, batches: Iterator[list[ModelRequest]]) -> bool:
        """Sends the requests, and returns whether it got through them all."""
        for batch in batches:
            self._report_progress()
            for request in batch:
                if not self._wait_for_room():
                    return False
                if request.item.pk in self.unanswered:
                    continue
                negotiation = Negotiation(self.builder.chat_request(request), self.dialect)
                if not self._send(_Call(request, negotiation)):
                    return False
            if not runs.is_running(self.run):
                return False
        return self._wait_for_room(for_all=True)

    def _wait_for_room(self, for_all: bool = False) -> bool:
        """Waits until another request may be sent, or none is open. Returns whether to go on."""
        while not self.error and len(self.in_flight) + len(self.retries) >= (
            1 if for_all or self._has_head_start() else self.server.concurrency
        ):
            self.retries.sort(key=lambda call: call.due)
            pause = self.retries[0].due - time.monotonic() if self.retries else POLL_SECONDS
            if pause <= 0:
                if not self._send(self.retries.pop(0)):
                    return False
            elif not self._receive(min(pause, POLL_SECONDS)) and not runs.is_running(self.run):
                return False
        return not self.error

    def _has_head_start(self) -> bool:
        is_new = self.run.model not in self.server.dialects
        return is_new and time.monotonic() - self.last_heard < HEAD_START_SECONDS

    def _send(self, call: _Call) -> bool:
        """Counts the request on disk before sending it, so that the cap holds after a crash."""
        server_of(self.run)
        with write_transaction():
            if not runs.is_running(self.run):
                return False
            room = Run.objects.filter(pk=self.run.pk, requests__lt=F("cap"))
            self.capped = not room.update(requests=F("requests") + 1)
        if self.capped:
            return False
        if call.negotiation.first != self.dialect:  # Another request has taught it more.
            call.negotiation = Negotiation(self.builder.chat_request(call.request), self.dialect)
        if not self.in_flight:
            self.last_heard = time.monotonic()
        self.in_flight[self.client.start(call.negotiation.body)] = call
        return True

    def _receive(self, seconds: float) -> bool:
        """Handles the outcomes that arrive within this time. Returns whether there were any."""
        if not self.in_flight:
            time.sleep(seconds)
        done = futures.wait(self.in_flight, seconds, futures.FIRST_COMPLETED).done
        calls = {each: self.in_flight.pop(each) for each in list(self.in_flight) if each in done}
        exchanges = []
        for outcome, call in calls.items():
            self.last_heard = time.monotonic()
            try:
                exchanges += self._settle(call, outcome.result())
            except ServerUnavailable as fault:
                self._retry(call, fault)
            except InputError as error:
                self.error = self.error or error
        self._save(exchanges)
        self._report_progress()
        return bool(done)

    def _settle(self, call: _Call, completion: Completion) -> list[Exchange]:
        """Returns the reply to keep, or nothing if the request is to be sent again."""
        negotiation = call.negotiation
        exchange = Exchange(call.request, completion, negotiation.sent)
        if negotiation.tries_again(completion):
            if completion.final:
                self.replies.save_replaced(exchange)
            self.retries.append(call)
            return []
        if completion.final and negotiation.first == self.dialect:
            self.dialect = negotiation.lesson(completion)
            remember_dialect(self.server, self.run.model, self.dialect)
            self._follow_dialect()
        if completion.final and negotiation.sent["temperature"] != self.builder.shared.temperature:
            # A run's labels are all at one temperature, or nothing true could be said of them.
            self.replies.save_replaced(exchange)
            self.retries.append(call)
            return []
        return [exchange]

    def _follow_dialect(self) -> None:
        """Goes on without a temperature that the model refuses, unless it has labelled with it."""
        if self.dialect.takes_temperature or self.builder.shared.temperature is None:
            return
        if self.run.round.judgements.exists():
            cause = f"{self.run.model} no longer takes the temperature that this run began with."
            self.error = self.error or InputError(f"{cause} Start a new run.")
        else:
            self.builder.drop_temperature()

    def _save(self, exchanges: list[Exchange]) -> None:
        # Requests that have failed before are no sign that the whole run is hopeless.
        is_fresh = [not self.replies.is_asked_again(x.request) for x in exchanges]
        for reply, counts in zip(self.replies.save(exchanges), is_fresh, strict=True):
            self.unanswered.clear()
            self.failures = self.failures + counts if reply.failure else 0
            if self.failures >= MAX_FAILURES:
                cause = f"{MAX_FAILURES} replies in a row gave no label. {reply.failure}"
                self.error = self.error or InputError(cause)

    def _retry(self, call: _Call, fault: ServerUnavailable) -> None:
        self.fault, call.outages = str(fault), call.outages + 1
        if (wait := fault.wait(call.outages)) is not None:
            call.due = time.monotonic() + wait
            self.retries.append(call)
            return
        self.gave_up = True
        self.unanswered.add(call.request.item.pk)
        if len(self.unanswered) >= MAX_UNANSWERED:
            cause = f"{MAX_UNANSWERED} items in a row got no reply. {fault}"
            self.error = self.error or InputError(cause)

    def _report_progress(self) -> None:
        now, step = time.monotonic(), f"Waiting for {self.run.model} on {self.run.server}"
        if not self.in_flight and (due := min((x.due for x in self.retries), default=0)) > now:
            step += f", to try again in {duration(round(due - now))}. {self.fault}"
        elif now - self.last_heard >= LONG_SILENCE_SECONDS:
            step += f", which has been silent for {duration(round(now - self.last_heard))}"
        total = self.run.item_count * self.run.round.per_item
        self.feedback.progress(step, self.replies.count, total)
