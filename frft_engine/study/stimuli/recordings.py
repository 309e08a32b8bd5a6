"""A sound or a video without its metadata. Its packets go into a new file, and are not recoded.

Tags, chapters, cover art, subtitles and tracks of data, such as a camera's GPS, stay behind. So do
the notes that cameras and encoders put among a video's frames.
"""

from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from frft_engine.study.stimuli.base import suffix

# FFmpeg's readers for the formats that browsers play. Others could be playlists, which open files.
READERS = {"format_whitelist": "aac,flac,matroska,mov,mp3,ogg,wav", "protocol_whitelist": "file"}
WEBM_CODECS = {"vp8", "vp9", "av1", "vorbis", "opus"}
# By codec: the byte of its set-up that gives the size of a unit's length, and how a unit starts
# that holds an SEI message of "unregistered user data".
USER_DATA = {"h264": (4, (b"\x06\x05",)), "hevc": (21, (b"\x4e\x01\x05", b"\x50\x01\x05"))}


def medium(path: Path) -> str:
    """audio or video, whatever the suffix: browsers save their recordings of sound as video.

    The page cannot find this out, because to it such a file looks like one with an unknown codec.
    """
    with _opened(path) as source:
        return "video" if any(track.type == "video" for track in _tracks(source)) else "audio"


def strip(path: Path, target: Path) -> None:
    with _opened(path) as source:
        tracks = _tracks(source)
        writer = _writer(source, tracks, path)
        options = {"fflags": "+bitexact"}  # so that every server makes the same bytes
        if writer in ("mov", "mp4"):
            options["movflags"] = "+faststart"  # the index first, so that it plays as it loads
        with av.open(str(target), "w", writer, options=options) as output:
            copies = {track: _copy_of(track, output) for track in tracks}
            for packet in source.demux(tracks):
                if packet.size:  # an empty one marks the end
                    kept = _without_user_data(packet)
                    kept.stream = copies[packet.stream]
                    output.mux(kept)


def _copy_of(track: Stream, output: OutputContainer) -> Stream:
    """PyAV's copy lacks some of what a player goes by."""
    copy = output.add_stream_from_template(track, opaque=True)
    copy.disposition = track.disposition
    if isinstance(track, VideoStream) and isinstance(copy, VideoStream):
        if track.codec_context.codec_tag == "hvc1":  # Safari plays HEVC under no other tag
            copy.codec_context.codec_tag = "hvc1"
        if track.sample_aspect_ratio:
            copy.codec_context.sample_aspect_ratio = track.sample_aspect_ratio
        if "alpha_mode" in map(str.lower, track.metadata):  # a WebM's transparency
            copy.metadata["alpha_mode"] = "1"
    return copy


def _without_user_data(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    """A frame of H.264 or HEVC is a row of units, each after its length. Some are free notes."""
    codec = packet.stream.codec_context
    if codec.name not in USER_DATA or not codec.extradata:
        return packet
    at_length_size, starts = USER_DATA[codec.name]
    size = 1 + codec.extradata[at_length_size] % 4  # of a length, in bytes
    data, at, units = bytes(packet), 0, []
    while at < len(data):
        end = at + size + int.from_bytes(data[at : at + size])
        if not data.startswith(starts, at + size):
            units.append(data[at:end])
        at = end
    if sum(map(len, units)) == len(data):
        return packet
    kept = av.Packet(b"".join(units))
    for name in "pts", "dts", "duration", "time_base", "is_keyframe":
        setattr(kept, name, getattr(packet, name))
    return kept


def _opened(path: Path) -> InputContainer:
    return av.open(str(path.absolute()), options=READERS, metadata_errors="ignore")


def _tracks(source: InputContainer) -> list[Stream]:
    """Those that are played. An iPhone adds one of spatial sound, in a codec that FFmpeg lacks."""
    videos = [
        each for each in source.streams.video if Disposition.attached_pic not in each.disposition
    ]
    sounds = [each for each in source.streams.audio if each.codec_context]
    tracks: list[Stream] = [*videos, *sounds]
    if not tracks or not tracks[0].codec_context:
        raise ValueError("it has no picture or sound that can be read")
    return tracks


def _writer(source: InputContainer, tracks: list[Stream], path: Path) -> str:
    """FFmpeg's name for writing the format that it has read."""
    match reader := source.format.name.partition(",")[0]:
        case "mov":
            return "mov" if suffix(path) == ".mov" else "mp4"
        case "matroska":  # Chrome records H.264 in it, and calls that WebM
            codecs = {track.codec_context.codec.canonical_name for track in tracks}
            return "webm" if codecs <= WEBM_CODECS else "matroska"
        case "aac":
            return "adts"
    return reader
