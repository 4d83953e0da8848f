"""Sends a run's requests. Each has a thread, which only waits for the server."""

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

# So many in a row stop a run: replies that give no label, and items that get no reply.
MAX_FAILURES = 20
MAX_UNANSWERED = 5
# How soon a run that is waiting notices a stop.
POLL_SECONDS = 0.5


def label_items(run: Run, feedback: ProgressReporter) -> bool:
    """Returns whether every item has been dealt with."""
    # A lead may stop it and resume it while this still waits for the last replies.
    while runs.is_running(run):
        server = server_of(run)
        with client_for(server) as client:
            if _RequestLoop(run, server, client, feedback).work():
                return True
    return False


def server_of(run: Run) -> ModelServer:
    """The lead agreed to send the items to one address."""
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
        self.composer = RequestBuilder(
            run.stage, run.protocol, run.brief, server, run.model, run.settings
        )
        self.ledger, self.concurrency = ReplyStore(run, self.composer), server.concurrency
        self.outcomes: SimpleQueue[tuple[ModelRequest, Completion | Exception]] = SimpleQueue()
        self.flying = 0
        # Retries, each with its time. They keep their places, so a busy server gets no others.
        self.waiting: list[tuple[float, ModelRequest]] = []
        self.failures = 0
        # Items given up since the last reply, whose other samples are not asked for.
        self.unanswered: set[int] = set()
        # Whether any request was given up, and the latest fault.
        self.gaps, self.fault = False, ""
        self.error: Exception | None = None
        self.capped = False

    def work(self) -> bool:
        try:
            ended = self._ask(self.ledger.unsent())
        finally:
            while self.flying:
                self._receive(POLL_SECONDS)
        if self.error:
            raise self.error
        if not runs.is_running(self.run):
            return False
        if ended and self.gaps:
            raise InputError(f"Some requests got no reply, and resuming asks again. {self.fault}")
        if self.capped:
            self.run.refresh_from_db(fields=["cap"])
            note = f"It reached its cap of {counted(self.run.cap, 'request')}."
            runs.stop(self.run, f"{note} {self.fault}".strip())
        return ended

    def _ask(self, batches: Iterator[list[ModelRequest]]) -> bool:
        """Returns whether it came to the end."""
        for batch in batches:
            self._report()
            for request in batch:
                if not self._settle(self.concurrency - 1):
                    return False
                if request.item.pk not in self.unanswered and not self._send(request):
                    return False
            if not runs.is_running(self.run):
                return False
        return self._settle(0)

    def _settle(self, most: int) -> bool:
        """Waits until only so many requests are open. Returns whether to go on."""
        while not self.error and self.flying + len(self.waiting) > most:
            self.waiting.sort(key=lambda each: each[0])
            pause = self.waiting[0][0] - time.monotonic() if self.waiting else POLL_SECONDS
            if pause <= 0:
                if not self._send(self.waiting.pop(0)[1]):
                    return False
            elif self._receive(min(pause, POLL_SECONDS)):
                if not (self.waiting or self.failures):
                    self.feedback.give_way()
            elif not runs.is_running(self.run):
                return False
        return not self.error

    def _send(self, request: ModelRequest) -> bool:
        """The request is counted on disk before it goes."""
        server_of(self.run)
        body = self.composer.body(request)
        with write_transaction():
            if not runs.is_running(self.run):
                return False
            room = Run.objects.filter(pk=self.run.pk, requests__lt=F("cap"))
            self.capped = not room.update(requests=F("requests") + 1)
        if not self.capped:
            request.attempts += 1
            Thread(target=self._fly, args=[request, body], daemon=True).start()
            self.flying += 1
        return not self.capped

    def _fly(self, request: ModelRequest, body: JSON) -> None:
        try:
            self.outcomes.put((request, self.client.complete(body)))
        except Exception as error:
            self.outcomes.put((request, error))

    def _receive(self, seconds: float) -> bool:
        """Deals with what has come, or comes in this time. Returns whether any was a reply."""
        try:
            outcomes = [self.outcomes.get(timeout=seconds)]
        except Empty:
            return False
        outcomes += [self.outcomes.get() for _ in range(self.outcomes.qsize())]
        self.flying -= len(outcomes)
        answered = [(x, said) for x, said in outcomes if isinstance(said, Completion)]
        for reply in self.ledger.save(answered):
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
        self._report()
        return bool(answered)

    def _retry(self, request: ModelRequest, fault: ServerUnavailable) -> None:
        self.fault = str(fault)
        if (wait := fault.wait(request.attempts)) is not None:
            self.waiting.append((time.monotonic() + wait, request))
            return
        self.gaps = True
        self.unanswered.add(request.item.pk)
        if len(self.unanswered) >= MAX_UNANSWERED:
            cause = f"{MAX_UNANSWERED} items in a row got no reply. {fault}"
            self.error = self.error or InputError(cause)

    def _report(self) -> None:
        total = self.run.item_count * self.run.round.per_item
        self.feedback.progress(f"Asking {self.run.model}", self.ledger.count, total)
