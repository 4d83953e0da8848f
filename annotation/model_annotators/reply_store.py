"""Keeps a run's replies with their labels, and finds the requests that have none yet."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Max

from annotation.model_annotators import runs
from annotation.model_annotators.requests import ModelRequest, RequestBuilder
from annotation.models import Item, Judgement, Reply, Run
from manyvoices.errors import InputError
from manyvoices.text.strings import made_storable
from projects.database.transactions import CHUNK, write_transaction
from projects.model_servers.client import Completion


class ReplyStore:
    def __init__(self, run: Run, builder: RequestBuilder) -> None:
        self.run, self.builder, self.count = run, builder, run.replies.count()

    def unsent(self) -> Iterator[list[ModelRequest]]:
        """Copies the replies that earlier runs got, and yields the other requests in batches."""
        samples = range(self.run.round.per_item)
        for batch in self._batches():
            had = set(self.run.replies.filter(item__in=batch).values_list("item", "sample"))
            wanted = [(x, n) for x in batch for n in samples if (x.pk, n) not in had]
            requests = [self.builder.request(item, sample) for item, sample in wanted]
            known = self._earlier_replies(requests)
            found = [(x, known.get((x.item.pk, x.digest))) for x in requests]
            self.save([(x, completion) for x, completion in found if completion], reused=True)
            yield [x for x, completion in found if not completion]

    def _batches(self) -> Iterator[list[Item]]:
        """Starts at the last item with a reply, and then returns to the start to fill gaps."""
        run, size = self.run, max(CHUNK // self.run.round.per_item, 1)
        middle = (run.replies.aggregate(last=Max("item"))["last"] or 1) - 1
        for after, last in ((middle, run.last_item), (0, middle)):
            while batch := [x for x in runs.batch_after(run, after, size) if x.pk <= last]:
                yield batch
                after = batch[-1].pk

    def _earlier_replies(
        self, requests: Sequence[ModelRequest]
    ) -> dict[tuple[int, str], Completion]:
        """Digests are compared in Python, because the database would try each with every item."""
        wanted = {(x.item.pk, x.digest) for x in requests}
        paid = Reply.objects.filter(item__in={item for item, _ in wanted}, reused=False)
        rows = paid.order_by("-pk").values_list("item", "digest", "raw", "failure").iterator()
        return {
            (item, digest): Completion(raw, failure)
            for item, digest, raw, failure in rows
            if (item, digest) in wanted
        }

    def save(
        self, answered: Sequence[tuple[ModelRequest, Completion]], reused: bool = False
    ) -> list[Reply]:
        if not answered:
            return []
        replies, labels = [], []
        # It filters by item alone, so that the database does not walk through all the run's labels.
        of_items = Judgement.objects.filter(item__in={request.item.pk for request, _ in answered})
        rows = of_items.values_list("item", "annotator")
        given = Counter(item for item, who in rows if who == self.run.annotator_id)
        for request, completion in answered:
            item, failure = request.item, completion.failure
            try:
                if not failure:
                    answer = self.builder.prompter.read(
                        item.record, request.layout, completion.text
                    )
                    labels.append((item.pk, given[item.pk], answer))
                    given[item.pk] += 1
            except InputError as error:
                failure = made_storable(str(error)[:1000])
            replies.append(
                Reply(
                    run=self.run,
                    item=item,
                    sample=request.sample,
                    digest=request.digest if completion.final else "",
                    prompt=request.prompt,
                    raw=completion.text,
                    failure=failure,
                    reused=reused,
                    tokens_in=completion.tokens_in,
                    tokens_out=completion.tokens_out,
                )
            )
        with write_transaction():
            Reply.objects.bulk_create(replies)
            if labels:
                runs.store_labels(self.run, labels)
        self.count += len(replies)
        return replies
