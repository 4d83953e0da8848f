"""`words`: a table of groups of words. A `grouping` stage makes its games from it."""

from collections import Counter
from collections.abc import Mapping

from annotation.tasktypes.material import MaterialTask
from manyvoices.errors import InputError, listed
from manyvoices.files.source import Source
from manyvoices.records import JSON, ItemRecord
from manyvoices.scoring.word_groups.groups import (
    HEADERS,
    NAMES,
    language_of,
    read_group,
    with_standard_columns,
)
from manyvoices.settings_schema import Settings
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Table
from manyvoices.text.strings import digest, fold


class WordsSettings(Settings):
    pass


class WordsTask(MaterialTask[WordsSettings]):
    settings_model = WordsSettings
    title = "Groups of words"
    purpose = "Holds groups of words, from which a later stage makes games."
    item_noun = "group"
    withheld = "a topic"
    items_help = (
        "It has a row for each group, with the columns topic and word1, word2 and so on, or words, "
        "joined by |. It may have language and tags too."
    )

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(NAMES)

    def read_table(self, source: Source, id_column: str = "id") -> Table:
        table = with_standard_columns(read_table(source, (id_column, *HEADERS)))
        if id_column in table.columns:
            return table
        seen, ids = Counter[str](), []
        for row in table:
            # The id is a hash, because ids are published even where the topic is withheld.
            content = [fold(row.cells.get(x, "")) for x in ("topic", "words")]
            stem = f"{language_of(row.cells)[:50]}/{digest(content)[:8]}"
            seen[stem] += 1
            ids.append(f"{stem}/{seen[stem]}" if seen[stem] > 1 else stem)
        return table.with_first_column(id_column, ids)

    def check_columns(self, kinds: Mapping[str, str]) -> None:
        for column, wanted in (("topic", "'topic'"), ("words", "'words', nor 'word1' and 'word2'")):
            if column not in kinds:
                found = listed((x for x in kinds if x != "id"), 20)  # `read_table` may add `id`.
                raise InputError(f"has no column {wanted}. Found {found}.")

    def read_item(self, key: str, cells: dict[str, str]) -> ItemRecord:
        """The topic and the words are the games' answers, and so are private."""
        group = read_group(cells)
        private: JSON = {name: cell for name, cell in cells.items() if name not in NAMES}
        private |= {"topic": group.topic, "words": group.words}
        return ItemRecord(key, {"language": language_of(cells), "tags": group.tags}, private)

    def group_of(self, item: ItemRecord) -> str:
        """A game may mix any groups of one language."""
        return str(item.fields["language"])

    def summary(self, item: ItemRecord) -> str:
        return f"{item.private.get('topic', '')}: {', '.join(item.private.get('words', ()))}"

    def readable_fields(self, item: ItemRecord) -> JSON:
        lists = {"words": item.private.get("words", ()), "tags": item.fields["tags"]}
        return item.fields | {name: ", ".join(own) for name, own in lists.items()}

    def example(self) -> ItemRecord:
        return self.read_item("", {"topic": "Fruit", "words": "fig | plum | pear"})
