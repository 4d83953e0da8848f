"""Sounds reach annotators and downloads without tags, also those that were stored with them."""

import base64
import io

import pytest

from annotation.models import Item
from projects.media.item_media import clean, stored_name
from projects.storage.study_files import store, study_folder
from tests.projects.sounds.samples import ENCODINGS, SECRET, sample
from tests.support.pages import unzipped, upload
from tests.support.studies import Person

DECODE = """async (text) => {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const player = new Audio(URL.createObjectURL(new Blob([bytes])));
  player.muted = true;
  await new Promise((resolve, reject) => {
    Object.assign(player, { onended: resolve, onerror: () => reject(player.error.message) });
    player.play().catch(reject);
  });
  const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer);
  return [...sound.getChannelData(0)];
}"""


def store_with_tags(stage, name):
    """Leaves the stage's item as the first release stored it."""
    stored = stored_name(sample(name), name.split(".")[1])
    store(f"{study_folder(stage.study_id)}/media/{stored}", io.BytesIO(sample(name)))
    Item.objects.update(media={"clip": stored})


@pytest.mark.parametrize("stored_earlier", [False, True])
@pytest.mark.parametrize("name", ["lame.mp3", "vorbis.ogg", "aac.m4a"])
def test_no_tag_or_file_name_reaches_an_annotator_nor_a_tag_a_download(
    lead, client, make_form, write, run, tmp_path, name, stored_earlier
):
    write("system-B.mp3", sample(name))
    stage = make_form("id,clip\ni1,system-B.mp3\n", show=[{"column": "clip", "as": "audio"}])
    if stored_earlier:
        store_with_tags(stage, name)
    bare, person = clean(sample(name))[0], Person(stage, None)
    assert SECRET not in bare
    assert SECRET.decode() not in str(person.post())
    address = f"{person.path}media/{Item.objects.get().media['clip']}"
    whole = person.client.get(address)
    assert (whole.getvalue(), int(whole["Content-Length"])) == (bare, len(bare))
    ranges = [f"bytes={at}-{at + 499}" for at in range(0, len(bare), 500)]
    parts = [person.client.get(address, headers={"Range": x}) for x in ranges]
    assert b"".join(part.content for part in parts) == bare
    assert parts[0]["Content-Range"] == f"bytes 0-499/{len(bare)}"

    person.give(score=1)
    for download in ("study.zip", "data.zip"):
        files = unzipped(client.get(f"/studies/study/{download}"))
        assert [content for path, content in files.items() if "media/" in path] == [bare]


def test_a_sound_that_was_stored_with_tags_is_still_the_same_item(lead, client, make_form, write):
    write("one.mp3", sample("lame.mp3"))
    table = "id,clip\ni1,one.mp3\n"
    store_with_tags(make_form(table, show=["clip"]), "lame.mp3")

    def add(name):
        files = [upload("items.csv", table), upload("one.mp3", sample(name))]
        return client.post("/api/v1/studies/study/stages/form/items/", {"files": files}).json()

    assert add("lame.mp3")["added"] == 0
    assert "another item with the id" in add("opus.ogg")["errors"][0]


def test_chromium_plays_each_sound_and_hears_the_same(visit):
    page = visit("about:blank")
    for name in ENCODINGS:
        tagged, bare = sample(name), clean(sample(name))[0]
        heard = [page.evaluate(DECODE, base64.b64encode(x).decode()) for x in (tagged, bare)]
        # With a tag at its end, Chromium does not trim an MP3's padding after the 0.3 seconds.
        assert heard[0][: len(heard[1])] == heard[1], name
        assert len(heard[1]) >= min(len(heard[0]), 4800), name
        assert max(heard[1]) > 0.05, name
