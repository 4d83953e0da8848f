"""Keeps a run's replies with their labels, and finds the requests that are still to be sent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Max

from annotation.model_annotators import runs
from annotation.model_annotators.requests import ModelRequest, RequestBuilder
from annotation.models import Item, Judgement, Reply, Run
from manyvoices.errors import InputError
from manyvoices.text.strings import made_storable
from projects.database.transactions import CHUNK, write_transaction
from projects.model_servers.completions import CUT_OFF, CUT_OFF_THINKING, Completion
from projects.model_servers.dialects import Sent


@dataclass(frozen=True)
class Exchange:
    request: ModelRequest
    completion: Completion
    # None for a reply that is copied from a run of version 0.1.0, which did not record it.
    sent: Sent | None


class ReplyStore:
    def __init__(self, run: Run, builder: RequestBuilder) -> None:
        self.run, self.builder = run, builder
        current = run.current_replies
        due = current.exclude(failure="").filter(pk__lte=run.retry_through)
        # The failed replies that are to be asked for again, by item and sample.
        self._due = {(item, n): pk for item, n, pk in due.values_list("item", "sample", "pk")}
        self.count = current.count() - len(self._due)

    def is_asked_again(self, request: ModelRequest) -> bool:
        return (request.item.pk, request.sample) in self._due

    def unsent(self) -> Iterator[list[ModelRequest]]:
        """Copies the replies that earlier runs got, and yields the other requests in batches."""
        samples = range(self.run.round.per_item)
        for batch in self._batches():
            replies = self.run.current_replies.filter(item__in=batch)
            had = {x for x in replies.values_list("item", "sample") if x not in self._due}
            wanted = [(x, n) for x in batch for n in samples if (x.pk, n) not in had]
            requests = [self.builder.request(item, sample) for item, sample in wanted]
            copies = self._earlier_replies(requests)
            self.save(list(copies.values()), reused=True)
            yield [x for x in requests if (x.item.pk, x.sample) not in copies]

    def _batches(self) -> Iterator[list[Item]]:
        """Starts at the last item with a reply, and then returns to the start to fill gaps."""
        run, size = self.run, max(CHUNK // self.run.round.per_item, 1)
        middle = (run.current_replies.aggregate(last=Max("item"))["last"] or 1) - 1
        for after, last in ((middle, run.last_item), (0, middle)):
            while batch := [x for x in runs.batch_after(run, after, size) if x.pk <= last]:
                yield batch
                after = batch[-1].pk

    def _earlier_replies(self, requests: Sequence[ModelRequest]) -> dict[tuple[int, int], Exchange]:
        """Digests are compared in Python, because the database would try each with every item."""
        wanted = {(x.item.pk, self.builder.digest(x)): x for x in requests}
        items = {item for item, _ in wanted}
        paid = Reply.objects.filter(item__in=items, reused=False, replaced=False).defer("prompt")
        found: dict[tuple[int, int], Exchange] = {}
        # The earliest reply is taken, unless it failed and a later one did not.
        for reply in sorted(filter(self._is_reusable, paid), key=lambda x: (bool(x.failure), x.pk)):
            if request := wanted.get((reply.item_id, reply.digest)):
                copy = Exchange(request, Completion(reply.raw, reply.failure), reply.sent)
                found.setdefault((reply.item_id, request.sample), copy)
        return found

    def _is_reusable(self, reply: Reply) -> bool:
        if not reply.failure:
            return True
        if self.run.retry_through:
            return False
        # Version 0.1.0 gave no room to think, and took thinking for a part of the answer.
        completion = Completion(reply.raw)
        lacked_room = reply.failure == CUT_OFF and not completion.text
        if reply.sent is None:
            return not (lacked_room or completion.text != reply.raw)
        at_tasks_limit = reply.sent["max_tokens"] == self.builder.shared.max_tokens
        gets_room = at_tasks_limit and not self.builder.shared.exact_limit
        return not (reply.failure == CUT_OFF_THINKING and gets_room)

    def save(self, exchanges: Sequence[Exchange], reused: bool = False) -> list[Reply]:
        if not exchanges:
            return []
        replies, labels = [], []
        # It filters by item alone, so that the database does not walk through all the run's labels.
        of_items = Judgement.objects.filter(item__in={x.request.item.pk for x in exchanges})
        rows = of_items.values_list("item", "annotator")
        given = Counter(item for item, who in rows if who == self.run.annotator_id)
        for exchange in exchanges:
            replies.append(reply := self._reply(exchange, reused=reused))
            item, layout = exchange.request.item, exchange.request.layout
            try:
                if not reply.failure:
                    answer = self.builder.prompter.read(
                        item.record, layout, exchange.completion.text
                    )
                    labels.append((item.pk, given[item.pk], answer))
                    given[item.pk] += 1
            except InputError as error:
                reply.failure = made_storable(str(error)[:1000])
        places = [(x.item_id, x.sample) for x in replies]
        with write_transaction():
            if replaced := [self._due.pop(x) for x in places if x in self._due]:
                Reply.objects.filter(pk__in=replaced).update(replaced=True)
            Reply.objects.bulk_create(replies)
            if labels:
                runs.store_labels(self.run, labels)
            self._record_settings([x.sent for x in exchanges if x.sent and x.completion.final])
        self.count += len(replies)
        return replies

    def save_replaced(self, exchange: Exchange) -> None:
        """Keeps a reply that was paid for, but whose request is being sent again."""
        with write_transaction():
            self._reply(exchange, replaced=True).save()

    def _record_settings(self, taken: Sequence[Sent]) -> None:
        settings = {**taken[-1], "asked": self.builder.asked} if taken else self.run.settings
        if settings != self.run.settings:
            self.run.settings = settings
            self.run.save(update_fields=["settings"])

    def _reply(self, exchange: Exchange, **flags: bool) -> Reply:
        request, completion = exchange.request, exchange.completion
        return Reply(
            run=self.run,
            item=request.item,
            sample=request.sample,
            digest=self.builder.digest(request) if completion.final else "",
            prompt=request.prompt,
            sent=exchange.sent,
            raw=completion.raw,
            failure=completion.failure,
            tokens_in=completion.tokens_in,
            tokens_out=completion.tokens_out,
            **flags,
        )
