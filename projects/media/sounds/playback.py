"""Refuses a sound that annotators could not hear. The limits are those of Chromium."""

from manyvoices.errors import InputError
from projects.media.notes import Note
from projects.media.sounds import DAMAGED, NO_VIDEO, PARSING_ERRORS
from projects.media.sounds.tracks import VIDEO, Track, tracks

CODECS = ("PCM", "A-law", "µ-law", "MP3", "AAC", "FLAC", "Vorbis", "Opus")
LOWEST_RATE, HIGHEST_RATE, MOST_CHANNELS = 3000, 768_000, 8


def check_playable(content: bytes, extension: str, note: Note) -> None:
    """Takes a cleaned sound. Raises InputError with the cause alone."""
    try:
        found = tracks(content, extension)
    except PARSING_ERRORS:
        raise InputError(DAMAGED) from None
    if not (sounds := [track for track in found if track.codec != VIDEO]):
        raise InputError("is a video with no sound." if found else DAMAGED)
    _check_track(sounds[0])
    if any(track.follows and track._replace(follows=False) not in sounds for track in sounds):
        raise InputError(
            "joins clips of different codecs, sample rates or channels, and browsers stop after "
            "the first. Save it again as one clip."
        )
    if len(sounds) < len(found):
        note(NO_VIDEO)
    if sum(not track.follows for track in sounds) > 1:
        note("Of several sound tracks, only one is played.")


def _check_track(track: Track) -> None:
    if track.codec not in CODECS:
        raise InputError(
            f"is encoded as {track.codec}, which most browsers cannot play. Save it as FLAC, MP3 "
            "or 16-bit PCM WAV."
        )
    if track.rate and not LOWEST_RATE <= track.rate <= HIGHEST_RATE:
        raise InputError(
            f"has {track.rate:,.0f} samples a second, and browsers play {LOWEST_RATE:,} to "
            f"{HIGHEST_RATE:,}. Resample it."
        )
    if track.channels > MOST_CHANNELS:
        raise InputError(
            f"has {track.channels} channels, and browsers cannot be relied on to play more than "
            f"{MOST_CHANNELS}. Mix it down to stereo."
        )
