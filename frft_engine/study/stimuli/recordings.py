"""A sound or a video without its metadata. Its packets go into a new file, and are not recoded.

Tags, chapters, cover art, subtitles and tracks of data, such as a camera's GPS, stay behind.
"""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from frft_engine.study.stimuli.base import suffix

# FFmpeg's readers for the formats that browsers play. Others could be playlists, which open files.
READERS = {"format_whitelist": "aac,flac,matroska,mov,mp3,ogg,wav", "protocol_whitelist": "file"}
WEBM_CODECS = {"vp8", "vp9", "av1", "vorbis", "opus"}


def medium(path: Path) -> str:
    """audio or video, whatever the suffix: browsers save their recordings of sound as video.

    The page cannot find this out, because to it such a file looks like one with an unknown codec.
    """
    with _opened(path) as source:
        return "video" if any(track.type == "video" for track in _tracks(source)) else "audio"


def strip(path: Path, target: Path) -> None:
    with _opened(path) as source:
        tracks, writer = _tracks(source), _writer(source, path)
        options = {"fflags": "+bitexact"}  # so that every server makes the same bytes
        if writer in ("mov", "mp4"):
            options["movflags"] = "+faststart"  # the index first, so that it plays as it loads
        with av.open(str(target), "w", writer, options=options) as output:
            copies = {each: output.add_stream_from_template(each, opaque=True) for each in tracks}
            for track, copy in copies.items():
                copy.disposition = track.disposition
            for packet in source.demux(tracks):
                if packet.size:  # an empty one marks the end
                    packet.stream = copies[packet.stream]
                    output.mux(packet)


def _opened(path: Path) -> InputContainer:
    return av.open(str(path.absolute()), options=READERS, metadata_errors="ignore")


def _tracks(source: InputContainer) -> list[Stream]:
    """Those that are played. An iPhone adds one of spatial sound, in a codec that FFmpeg lacks."""
    tracks: list[Stream] = [
        *(
            each
            for each in source.streams.video
            if Disposition.attached_pic not in each.disposition
        ),
        *(each for each in source.streams.audio if each.codec_context),
    ]
    if not tracks or not tracks[0].codec_context:
        raise ValueError("it has no picture or sound that can be read")
    return tracks


def _writer(source: InputContainer, path: Path) -> str:
    """FFmpeg's name for writing the format that it has read."""
    match reader := source.format.name.partition(",")[0]:
        case "mov":
            return "mov" if suffix(path) == ".mov" else "mp4"
        case "matroska":  # Chrome records H.264 in it, and calls that WebM
            codecs = {track.codec_context.codec.canonical_name for track in _tracks(source)}
            return "webm" if codecs <= WEBM_CODECS else "matroska"
        case "aac":
            return "adts"
    return reader
