"""Plants marked personal values wherever a study takes text, and searches files for them."""

import html
import io
import json
import re
import zipfile
from dataclasses import dataclass, field
from urllib.parse import unquote

import pyarrow.parquet

from annotation.crowd import exclusions, links, pool
from annotation.models import Judgement, Stage
from annotation.payments import bonuses
from projects.models import Annotator, Study
from tests.support.exports import contents
from tests.support.studies import Person, annotator

# The ids under which people come. The last does not look like any platform's.
WORKERS = ["5f3a9c0e1b2d4e6f7a8b9c0d", "60c1d2e3f4a5b6c7d8e9f0a1", "quixoticzebrafinch"]
SESSION, INVITED, CODE = "64ab12cd34ef56ab78cd90ef", "Planted Invitee", "C1A2B3X9"
# The names that imported files give to annotators.
IMPORTED = ["A2X9Z0QWERTY1", "Planted O'Coder", "zq7", "Xylo"]
# A label, which results and figures repeat.
OPTION = f"As {WORKERS[1]} said"
# In a column that annotators do not see and that no result needs.
PRIVATE = "plantedprivatecell"


@dataclass
class Planted:
    """`marks` has each value that must not get out, with the field that it was first put in."""

    marks: dict[str, str] = field(default_factory=dict)

    def text(self, where):
        """A text for one field. Its address, number and unknown id are in no other field."""
        n = len(self.marks)
        address, phone, stranger = (
            f"mark{n}@post.example",
            f"7946 {n:04}",
            f"7e5b1a9d3c8f2e6a4b0d{n:04}",
        )
        self.marks |= dict.fromkeys([address, phone, stranger], where)
        self.marks[f"mark{n} @"] = where  # As a tokeniser leaves it.
        known = f"myid{WORKERS[0].upper()} {WORKERS[1]}@email.prolific.com ID-{WORKERS[2]}"
        return (
            f"{known} {address} +44 20 {phone} x{stranger}x {CODE.lower()} {INVITED} {IMPORTED[0]}"
        )


def plant(lead, client, run, write):
    """Makes the study `study`, whose owner is `lead`. `client` is signed in as them."""
    planted = Planted()
    text = planted.text
    # Half of an id is a leak too, as where a page has shortened a text.
    ids = [*WORKERS, *(x[:12] for x in WORKERS), SESSION, INVITED, CODE, *IMPORTED]
    planted.marks |= dict.fromkeys(ids, "an id")
    _load(run, write, text)
    stages = {x.key: x for x in Stage.objects.all()}
    links.invite(stages["form"], [INVITED])
    for stage in stages.values():
        planted.marks |= dict.fromkeys([stage.token, stage.exit_code], "a link or code")
    _work(stages, run, write, text)
    _lead(stages["form"], lead, client, text)
    labels = "".join(f"t{n},{x},{n * k % 3}\n" for n in range(8) for k, x in enumerate(IMPORTED))
    run(
        "ingest",
        write("labels.csv", f"item,annotator,label\n{labels}"),
        "--study",
        "study",
        "--stage",
        "imported",
    )
    wrong = Judgement.objects.filter(annotator__pseudonym=IMPORTED[3]).first()
    exclusions.exclude_judgement(wrong, f"{IMPORTED[3]} copied it from {IMPORTED[2]}.")
    Annotator.objects.update(attributes={"town": text("an attribute")})
    Study.objects.update(description=text("the description"))
    run("report", "study")
    return planted


def _load(run, write, text):
    write("form.csv", f"id,text,source\ni1,{text('an item')},{PRIVATE}\ni2,Two,\ni3,Three,\n")
    write("asked.csv", f"id,question,source\nq1,Why?,{PRIVATE} {text('a private column')}\n")
    write("o.csv", f"input,system,output,source\nHi,a,{text('an output')},{PRIVATE}\nHi,b,Ho,\n")
    write("s.csv", f"id,source,origin\ns1,She have it.,{PRIVATE}\n")
    questions = [{"key": "score", "kind": "scale", "max": 3}, {"key": "why", "kind": "text"}]
    questions += [{"key": "pick", "kind": "choice", "options": [OPTION, "other"]}]
    form = {"type": "form", "items": "form.csv", "show": ["text"], "questions": questions}
    form |= {"questionnaire": [{"key": "town", "kind": "text", "prompt": "Town"}]}
    form |= {"instructions": text("the instructions"), "about": text("the first page")}
    form |= {"completion_code": CODE, "reward": "1.50", "currency": "GBP", "minutes": 5}
    coding = {"type": "codebook", "items": "form.csv", "show": ["text"], "codes": ["bus", "car"]}
    stages = {
        "form": form | {"links": ["prolific"]},
        "answers": {"type": "collect", "items": "asked.csv"},
        "groups": {"type": "cluster", "from": "answers", "pregroup": False},
        "matches": {"type": "match", "from": "groups"},
        "coding": coding,
        "outputs": {"type": "outputs", "items": "o.csv"},
        "pairs": {"type": "pairwise", "from": "outputs"},
        "fixes": {"type": "correction", "items": "s.csv", "per_item": 3},
    }
    study = {"study": "study", "stages": [{"key": key} | x for key, x in stages.items()]}
    run("load", write("study.yaml", json.dumps(study)), "--open")
    run("advance", "study", "pairs")


def _work(stages, run, write, text):
    for number, name in enumerate(WORKERS):
        person = Person(stages["form"], name, SESSION_ID=SESSION)
        person.post(questionnaire={"town": text("the questionnaire")})
        person.post(lease=person.post()["lease"], problem=text("a problem report"))
        while (task := person.post())["state"] == "task":
            answer = {"score": 1 + number, "why": text("an answer"), "pick": OPTION}
            person.post(lease=task["lease"], answer=answer)
        person.post(comment=text("a comment"))
        Person(stages["answers"], name).finish(f"{name} {WORKERS[0]} x{CODE}")
        proposal = {"label": f"By {WORKERS[0]}", "definition": text("a proposed code")}
        Person(stages["coding"], name).give(codes=["bus"], memo=text("a memo"), proposal=proposal)
        Person(stages["fixes"], name).give(text=f"She has it. {text('a correction')}")
    judge = Person(stages["pairs"], WORKERS[0])
    criterion = stages["pairs"].task_type.settings.criteria[0].key
    judge.give(choices={criterion: "tie"}, reason=text("the reason for a preference"))
    run("advance", "study", "groups")
    sorter = Person(Stage.objects.get(key="groups"), WORKERS[2])
    answers = [x["text"] for x in sorter.post()["shown"]["answers"]]
    sorter.give(clusters=[{"name": f"ID-{WORKERS[1]}", "answers": answers}])
    run("outputs", "study", write("p.csv", "system,item,answer\nm,q1,tea\n"), "--stage", "answers")
    run("advance", "study", "matches")


def _lead(stage, lead, client, text):
    pages, own = "/studies/study/", stage.round.judgements.filter(annotator=annotator(WORKERS[0]))
    first, second, third = own.order_by("item")
    sent = {
        f"stages/form/final/{first.item_id}/": {"use": first.pk, "note": text("a final answer")},
        f"judgements/{second.pk}/known/": {
            **{"use": "gold", "question": "score", "feedback": text("a known item's feedback")}
        },
        f"items/{third.item_id}/": {"reason": text("the reason for withdrawing an item")},
        f"judgements/{second.pk}/exclude/": {"reason": text("the reason for excluding an answer")},
    }
    for path, form in sent.items():
        assert client.post(pages + path, form).status_code == 302
    bonuses.give(stage, WORKERS[0], "0.50", text("a bonus's reason"), "batch")
    pool.save_entry(lead, annotator(WORKERS[0]).identity, text("a note in the pool"), [], False)
    exclusions.exclude_annotators(
        [annotator(WORKERS[2])], text("the reason for excluding a person")
    )


def texts_in(name, content):
    """A file's name and bytes, then what it holds once it is unpacked and unescaped."""
    yield name, name + content.decode(errors="replace")
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for each in archive.namelist():
            yield from texts_in(f"{name}/{each}", archive.read(each))
    elif content.startswith(b"PAR1"):
        yield name, str(pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist())
    else:
        yield name, unquote(html.unescape(content.decode(errors="replace"))).replace("\\", "")


def leaks(name, content, marks):
    """The marks that a file holds in any letter case, each with the place."""
    found = set()
    for place, text in texts_in(name, content):
        text = text.lower()
        # Three or four characters turn up by chance in compressed data and in random tokens.
        found |= {
            (place, x)
            for x in marks
            if x.lower() in text
            and (
                len(x) > 4
                or ("\ufffd" not in text and re.search(rf"(?<![\w+/]){x.lower()}\b", text))
            )
        }
    return sorted(found)


def leaks_in_folder(folder, marks):
    return [x for name, content in contents(folder).items() for x in leaks(name, content, marks)]
