"""Short tagged tones from real encoders. To make them again, with ffmpeg on the path:

python -m tests.projects.sounds.samples
"""

import json
import subprocess
import tempfile
from pathlib import Path

FOLDER = Path(__file__).with_name("files")
SECRET = b"system-B"
COVER = "-map 2 -c:v copy -disposition:v attached_pic"
ENCODINGS = {
    "lame.mp3": f"-c:a libmp3lame -write_id3v1 1 {COVER}",
    "pcm.wav": f"-c:a pcm_u8 -write_bext 1 -metadata originator={SECRET.decode()}",
    "native.flac": f"-c:a flac -metadata_header_padding 20 {COVER}",
    "vorbis.ogg": "-c:a libvorbis",
    "opus.ogg": "-c:a libopus -b:a 12k",
    "flac.ogg": "-c:a flac",
    "aac.m4a": f"-c:a aac {COVER}",
    "faststart.m4a": "-c:a aac -movflags +faststart+use_metadata_tags",
    "fragmented.m4a": "-c:a aac -movflags +empty_moov -frag_duration 100000 -map_chapters -1",
    "opus.weba": "-c:a libopus -b:a 12k -f webm",
    "vorbis.weba": "-c:a libvorbis -f webm",
    "live.weba": "-c:a libopus -b:a 12k -f webm -live 1",
    "matroska.weba": "-c:a flac -f matroska",
}


def sample(name):
    return (FOLDER / name).read_bytes()


def packets(name):
    """The places and lengths of the audio in the tagged file, as ffprobe found them."""
    return json.loads((FOLDER / "packets.json").read_text())[name]


def _make(folder):
    from PIL import Image, PngImagePlugin

    secret, found = SECRET.decode(), {}
    (text := PngImagePlugin.PngInfo()).add_text("Comment", secret)
    Image.new("RGB", (2, 2)).save(folder / "cover.png", pnginfo=text)
    chapter = f"[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=200\ntitle={secret}\n"
    (folder / "tags").write_text(f";FFMETADATA1\ntitle={secret}\nartist={secret}\n{chapter}")
    inputs = "-f lavfi -i sine=440:r=16000:d=0.3 -i tags -i cover.png -map 0 -map_metadata 1"
    track = f"-metadata:s:a title={secret} -metadata:s:a handler_name={secret}"
    probe = "ffprobe -v error -select_streams a -show_entries packet=pos,size -of json"
    for name, options in ENCODINGS.items():
        command = f"ffmpeg -v error -y {inputs} {track} {options}"
        subprocess.run([*command.split(), FOLDER / name], cwd=folder, check=True)
        listed = json.loads(subprocess.check_output([*probe.split(), FOLDER / name]))["packets"]
        found[name] = [[int(x["pos"]), int(x["size"])] for x in listed]
    (FOLDER / "packets.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        _make(Path(temporary))
