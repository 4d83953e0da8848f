"""Applies what the user said about the labels to each question of a batch."""

from manyvoices.importers.batch import LEVELS, ImportBatch
from manyvoices.importers.labels import LabelCounts
from manyvoices.importers.options import LEFT_OUT, ImportOptions
from manyvoices.importers.word_scales import WordScale


def apply_options(batch: ImportBatch, options: ImportOptions) -> None:
    batch.options = options
    batch.questions = {x: y for x, y in batch.questions.items() if options.kinds.get(x) != LEFT_OUT}
    labelled = [x for x, asked in batch.questions.items() if asked.kind not in ("spans", "text")]
    orders = dict.fromkeys(_in_words(batch, labelled, options), options.order) | dict(
        options.orders
    )
    scales = dict.fromkeys(_in_numbers(batch, labelled, options), options.scale) | dict(
        options.scales
    )
    for name, asked in batch.questions.items():
        if asked.kind == "spans":
            continue
        kind = options.kinds.get(name) or (LEVELS.get(options.level) if name in labelled else "")
        if order := orders.get(name):
            asked.order, kind = order, kind or "scale"
        elif ends := scales.get(name):
            asked.ends, kind = (ends[0], ends[1]), kind or "scale"
        if kind:
            asked.kind, asked.chosen = kind, True


def labels_of(batch: ImportBatch, question: str) -> LabelCounts:
    given = (x.values[question] for x in batch.judgements if question in x.values)
    return LabelCounts(given, batch.number)


def _in_words(batch: ImportBatch, names: list[str], options: ImportOptions) -> list[str]:
    """The questions that have some of the order's words. If none has, the first is at fault."""
    if not options.order:
        return []
    scale = WordScale.of(options.order)
    cells = {
        name: [x for x in labels_of(batch, name).filled if isinstance(x, str)] for name in names
    }
    return [x for x in names if any(map(scale.point, cells[x]))] or names[:1]


def _in_numbers(batch: ImportBatch, names: list[str], options: ImportOptions) -> list[str]:
    """The questions whose labels are numbers, apart from any that is a plain 0 or 1."""
    if not options.scale:
        return []
    labels = {name: labels_of(batch, name) for name in names}
    numeric = [x for x in names if len(labels[x].numbers) >= max(len(labels[x].words), 1)]
    rated = [x for x in numeric if not set(labels[x].numbers.values()) <= {0, 1}]
    return rated or numeric or ([] if options.order else names[:1])
