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
    def __init__(self, run: Run, composer: RequestBuilder) -> None:
        self.run, self.composer, self.count = run, composer, run.replies.count()

    def unsent(self) -> Iterator[list[ModelRequest]]:
        """Copies what earlier runs were told, and gives the other requests, batch by batch."""
        samples = range(self.run.round.per_item)
        for batch in self._batches():
            had = set(self.run.replies.filter(item__in=batch).values_list("item", "sample"))
            wanted = [(x, n) for x in batch for n in samples if (x.pk, n) not in had]
            requests = [self.composer.request(item, sample) for item, sample in wanted]
            known = self._known(requests)
            found = [(x, known.get((x.item.pk, x.digest))) for x in requests]
            self.save([(x, said) for x, said in found if said], reused=True)
            yield [x for x, said in found if not said]

    def _batches(self) -> Iterator[list[Item]]:
        """From the last item that has a reply to the end, then the earlier ones, for any gaps."""
        run, size = self.run, max(CHUNK // self.run.round.per_item, 1)
        middle = (run.replies.aggregate(last=Max("item"))["last"] or 1) - 1
        for after, last in ((middle, run.last_item), (0, middle)):
            while batch := [x for x in runs.batch_after(run, after, size) if x.pk <= last]:
                yield batch
                after = batch[-1].pk

    def _known(self, requests: Sequence[ModelRequest]) -> dict[tuple[int, str], Completion]:
        """Digests are compared here, as the database would try each with every item."""
        wanted = {(x.item.pk, x.digest) for x in requests}
        paid = Reply.objects.filter(item__in={item for item, _ in wanted}, reused=False)
        rows = paid.order_by("-pk").values_list("item", "digest", "raw", "failure").iterator()
        return {(x, y): Completion(raw, failure) for x, y, raw, failure in rows if (x, y) in wanted}

    def save(
        self, answered: Sequence[tuple[ModelRequest, Completion]], reused: bool = False
    ) -> list[Reply]:
        if not answered:
            return []
        replies, labels = [], []
        # By item alone, so that the database does not walk through all the run's labels.
        theirs = Judgement.objects.filter(item__in={request.item.pk for request, _ in answered})
        rows = theirs.values_list("item", "annotator")
        given = Counter(item for item, who in rows if who == self.run.annotator_id)
        for request, said in answered:
            item, failure = request.item, said.failure
            try:
                if not failure:
                    answer = self.composer.prompter.read(item.record, request.layout, said.text)
                    labels.append((item.pk, given[item.pk], answer))
                    given[item.pk] += 1
            except InputError as error:
                failure = made_storable(str(error)[:1000])
            replies.append(
                Reply(
                    run=self.run,
                    item=item,
                    sample=request.sample,
                    digest=request.digest if said.final else "",
                    prompt=request.prompt,
                    raw=said.text,
                    failure=failure,
                    reused=reused,
                    tokens_in=said.tokens_in,
                    tokens_out=said.tokens_out,
                )
            )
        with write_transaction():
            Reply.objects.bulk_create(replies)
            if labels:
                runs.store_labels(self.run, labels)
        self.count += len(replies)
        return replies
