from random import Random

from annotation.tasktypes.base import Answer, Hints, InvalidAnswer, TaskType
from annotation.tasktypes.capabilities import ReadsTable
from manyvoices.errors import InputError
from manyvoices.records import JSON, Coding, ItemRecord, Variable
from manyvoices.settings_schema import Settings
from manyvoices.text.strings import fold


class Guess(Answer):
    word: str


class ClozeTask(ReadsTable, TaskType[Settings, Guess]):
    settings_model, answer_model = Settings, Guess
    title = "Guess the missing word"
    purpose = "People fill the gap in a sentence."
    instructions = "Type the word that best fills the gap."
    columns = ("sentence", "word")

    def read_item(self, key: str, cells: dict[str, str]) -> ItemRecord:
        if "_" not in cells.get("sentence", "") or not cells.get("word"):
            raise InputError("needs a sentence with ___ for the gap, and the missing word.")
        # The second dictionary is private, so the word never reaches a browser.
        return ItemRecord(key, {"sentence": cells["sentence"]}, {"word": cells["word"]})

    def example(self) -> ItemRecord:
        return self.read_item("example", {"sentence": "She boiled the ___.", "word": "kettle"})

    def show(self, fields: JSON, layout: JSON) -> JSON:
        return fields

    def check(self, fields: JSON, answer: Guess) -> None:
        if len(answer.word.split()) != 1:
            raise InvalidAnswer("Type one word.")

    def variables(self) -> dict[str, Variable]:
        return {"word": Variable("The missing word", "nominal", shared=False)}

    def codings(self, item: ItemRecord, stored: JSON) -> list[Coding]:
        return [Coding("", "word", fold(stored["word"]), "nominal")]

    def simulate(self, item: ItemRecord, layout: JSON, hints: Hints, random: Random) -> JSON:
        return {"word": random.choice([item.private["word"], "thing"])}
