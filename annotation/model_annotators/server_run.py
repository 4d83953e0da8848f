"""Sends a run's requests to a model server. Threads are used only to wait for replies."""

import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from threading import Thread

from django.db.models import F

from annotation.model_annotators import runs
from annotation.model_annotators.reply_store import ReplyStore
from annotation.model_annotators.requests import ModelRequest, RequestBuilder
from annotation.models import Run
from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.strings import counted
from projects.database.transactions import write_transaction
from projects.model_servers.client import ChatClient, Completion, ServerUnavailable
from projects.model_servers.servers import client_for
from projects.models import ModelServer

# A run stops after this many replies in a row with no label, or items in a row with no reply.
MAX_FAILURES = 20
MAX_UNANSWERED = 5
# A waiting run checks this often whether it has been stopped.
POLL_SECONDS = 0.5


def label_items(run: Run, feedback: ProgressReporter) -> bool:
    """Returns whether every item has been dealt with."""
    # A lead may stop and resume the run while this still waits for the last replies.
    while runs.is_running(run):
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


class _RequestLoop:
    """Asks once, with retries, for every sample that has no reply."""

    def __init__(
        self, run: Run, server: ModelServer, client: ChatClient, feedback: ProgressReporter
    ) -> None:
        self.run, self.client, self.feedback = run, client, feedback
        self.builder = RequestBuilder(
            run.stage, run.protocol, run.brief, server, run.model, run.settings
        )
        self.replies, self.concurrency = ReplyStore(run, self.builder), server.concurrency
        self.outcomes: SimpleQueue[tuple[ModelRequest, Completion | Exception]] = SimpleQueue()
        self.in_flight = 0
        # Each retry has the time when it is due. Retries count towards the concurrency, so that a
        # busy server gets no new requests.
        self.retries: list[tuple[float, ModelRequest]] = []
        self.failures = 0
        # The items that were given up since the last reply. Their other samples are not asked for.
        self.unanswered: set[int] = set()
        # Whether any request was given up, and the latest fault.
        self.gave_up, self.fault = False, ""
        self.error: Exception | None = None
        self.capped = False

    def execute(self) -> bool:
        try:
            ended = self._ask(self.replies.unsent())
        finally:
            while self.in_flight:
                self._receive(POLL_SECONDS)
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
                if not self._wait_until_open(self.concurrency - 1):
                    return False
                if request.item.pk not in self.unanswered and not self._send(request):
                    return False
            if not runs.is_running(self.run):
                return False
        return self._wait_until_open(0)

    def _wait_until_open(self, most: int) -> bool:
        """Waits until at most this many requests are open, and returns whether to go on."""
        while not self.error and self.in_flight + len(self.retries) > most:
            self.retries.sort(key=lambda each: each[0])
            pause = self.retries[0][0] - time.monotonic() if self.retries else POLL_SECONDS
            if pause <= 0:
                if not self._send(self.retries.pop(0)[1]):
                    return False
            elif self._receive(min(pause, POLL_SECONDS)):
                if not (self.retries or self.failures):
                    self.feedback.give_way()
            elif not runs.is_running(self.run):
                return False
        return not self.error

    def _send(self, request: ModelRequest) -> bool:
        """Counts the request on disk before sending it, so that the cap holds after a crash."""
        server_of(self.run)
        body = self.builder.body(request)
        with write_transaction():
            if not runs.is_running(self.run):
                return False
            room = Run.objects.filter(pk=self.run.pk, requests__lt=F("cap"))
            self.capped = not room.update(requests=F("requests") + 1)
        if not self.capped:
            request.attempts += 1
            Thread(target=self._call_server, args=[request, body], daemon=True).start()
            self.in_flight += 1
        return not self.capped

    def _call_server(self, request: ModelRequest, body: JSON) -> None:
        try:
            self.outcomes.put((request, self.client.complete(body)))
        except Exception as error:
            self.outcomes.put((request, error))

    def _receive(self, seconds: float) -> bool:
        """Handles the outcomes that arrive within this time. Returns whether any was a reply."""
        try:
            outcomes = [self.outcomes.get(timeout=seconds)]
        except Empty:
            return False
        outcomes += [self.outcomes.get() for _ in range(self.outcomes.qsize())]
        self.in_flight -= len(outcomes)
        answered = [(x, outcome) for x, outcome in outcomes if isinstance(outcome, Completion)]
        for reply in self.replies.save(answered):
            self.unanswered.clear()
            self.failures = self.failures + 1 if reply.failure else 0
            if self.failures >= MAX_FAILURES:
                cause = f"{MAX_FAILURES} replies in a row gave no label. {reply.failure}"
                self.error = self.error or InputError(cause)
        for request, fault in outcomes:
            if isinstance(fault, ServerUnavailable):
                self._retry(request, fault)
            elif isinstance(fault, Exception):
                self.error = self.error or fault
        self._report_progress()
        return bool(answered)

    def _retry(self, request: ModelRequest, fault: ServerUnavailable) -> None:
        self.fault = str(fault)
        if (wait := fault.wait(request.attempts)) is not None:
            self.retries.append((time.monotonic() + wait, request))
            return
        self.gave_up = True
        self.unanswered.add(request.item.pk)
        if len(self.unanswered) >= MAX_UNANSWERED:
            cause = f"{MAX_UNANSWERED} items in a row got no reply. {fault}"
            self.error = self.error or InputError(cause)

    def _report_progress(self) -> None:
        total = self.run.item_count * self.run.round.per_item
        self.feedback.progress(f"Asking {self.run.model}", self.replies.count, total)
