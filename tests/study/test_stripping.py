"""A file is sent without its metadata, and decodes to the same pixels and samples."""

import base64
from fractions import Fraction
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import ExifTags, ImageOps, ImageSequence
from tagged_files import (
    PROFILE,
    SECRET,
    noise,
    opened,
    write_picture,
    write_recording,
)

from frft_engine.study.stimuli import documents, pictures, recordings

ANIMATED = {"save_all": True, "append_images": [noise(1), noise(2)], "duration": 70, "loop": 3}
ANIMATED["orientation"] = 1


def as_seen(content):
    with opened(content) as image:
        frames = [
            (ImageOps.exif_transpose(frame).convert("RGBA"), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(image)
        ]
        return [(each.size, each.tobytes(), ms) for each, ms in frames], image.info.get("loop")


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("jpg", {}),
        ("jpg", {"progressive": True, "restart_marker_blocks": 1}),
        ("jpg", {"format": "webp"}),  # as browsers save them
        *((suffix, more) for suffix in ("png", "webp", "gif", "avif") for more in ({}, ANIMATED)),
    ],
)
def test_a_picture(tmp_path, suffix, options):
    path = write_picture(tmp_path / f"a.{suffix}", **options)
    sent = pictures.stripped(path)
    assert SECRET.encode() in path.read_bytes()
    assert SECRET.encode() not in sent
    assert as_seen(sent) == as_seen(path.read_bytes())
    with opened(sent) as image:
        assert SECRET not in str(image.info)
        assert image.getexif().keys() <= {ExifTags.Base.Orientation}
        assert image.info.get("icc_profile") == (None if suffix == "gif" else PROFILE)


def test_a_jpeg_loses_the_pictures_after_its_end_and_keeps_its_inks(tmp_path):
    noise().save(tmp_path / "a.jpg", "mpo", save_all=True, append_images=[noise(1)])
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-500])
    pictures.check(tmp_path / "a.jpg")
    assert pictures.stripped(tmp_path / "a.jpg").count(b"\xff\xd8\xff") == 1
    noise().convert("CMYK").save(tmp_path / "b.jpg")
    whole = (tmp_path / "b.jpg").read_bytes()
    for content in whole, whole[:-2]:  # browsers do without the marker at its end
        (tmp_path / "b.jpg").write_bytes(content)
        assert pictures.stripped(tmp_path / "b.jpg") == whole


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis"])
def test_a_drawing(tmp_path, encoding):
    photo = base64.b64encode(write_picture(tmp_path / "a.jpg").read_bytes()).decode()
    (tmp_path / "a.svg").write_text(
        f"""<?xml version="1.0" encoding="{encoding}"?><!-- {SECRET} -->
        <svg xmlns="http://www.w3.org/2000/svg" xmlns:editor="urn:editor" editor:name="{SECRET}"
          xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 9 9"
          id="{SECRET}" data-name="{SECRET}" content="{SECRET}"><g id="leaf"/><use href="#leaf"/>
        <metadata><p>{SECRET}</p></metadata><editor:view by="{SECRET}"/>
        <text><title>{SECRET}</title>桜</text><image xlink:href="data:img/jpeg;base64,{photo}"/>
        </svg>""",
        encoding,
    )
    sent = pictures.stripped(tmp_path / "a.svg")
    root = ElementTree.fromstring(sent)
    assert ("".join(root.itertext()).strip(), root.attrib) == ("桜", {"viewBox": "0 0 9 9"})
    assert root.find("{*}g").get("id") == "leaf"
    (address,) = root.find("{*}image").attrib.values()
    assert base64.b64decode(address.partition(",")[2]) == pictures.stripped(tmp_path / "a.jpg")
    assert SECRET.encode() not in sent


def as_played(path):
    """Each track's samples or pixels, and by how much each picture is turned."""
    tracks, turns = {}, set()
    with av.open(str(path)) as file:
        for frame in file.decode():
            tracks.setdefault(type(frame), []).append(frame.to_ndarray().ravel())
            turns.add(getattr(frame, "rotation", 0))
    return {name: np.concatenate(parts).tobytes() for name, parts in tracks.items()}, turns


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.wav", ["pcm_s16le"]),
        ("a.flac", ["flac"]),
        ("a.mp3", ["mp3"]),
        ("a.m4a", ["aac"]),
        ("a.opus", ["libopus"]),
        ("a.webm", ["libopus"]),
        ("a.webm", ["libopus", "libvpx"]),
        ("a.mp4", ["aac", "h264", 90]),
        ("a.mov", ["pcm_s16le", "h264", 90]),
    ],
)
def test_a_recording(tmp_path, name, codecs):
    path, sent = write_recording(tmp_path / name, *codecs), tmp_path / "sent"
    recordings.strip(path, sent)
    assert SECRET.encode() in path.read_bytes()
    assert SECRET.encode() not in sent.read_bytes()
    with av.open(str(sent)) as file:
        assert "location" not in str(file.metadata).lower()
    assert as_played(sent) == as_played(path)
    assert (90 in as_played(sent)[1]) == (90 in codecs)
    assert recordings.medium(path) == ("video" if codecs[1:] else "audio")


@pytest.mark.parametrize(("codec", "tag"), [("h264", "avc1"), ("hevc", "hvc1")])
def test_a_video_keeps_its_tag_and_shape_and_loses_the_notes_among_its_frames(tmp_path, codec, tag):
    plain, path = write_recording(tmp_path / "a.mp4", "aac", codec), tmp_path / "b.mp4"
    message = bytes([5, 22]) + b"0123456789abcdef" + SECRET.encode() + b"\x80"
    unit = (b"\x06" if codec == "h264" else b"\x4e\x01") + message
    with av.open(str(plain)) as source, av.open(str(path), "w") as file:
        track = file.add_stream_from_template(source.streams.video[0], opaque=True)
        track.codec_context.codec_tag, track.codec_context.sample_aspect_ratio = tag, Fraction(2)
        for old in filter(lambda packet: packet.size, source.demux(video=0)):
            new = av.Packet(len(unit).to_bytes(4) + unit + bytes(old))
            new.stream, new.pts, new.dts, new.time_base = track, old.pts, old.dts, old.time_base
            new.duration, new.is_keyframe = old.duration, old.is_keyframe
            file.mux(new)
    recordings.strip(path, sent := tmp_path / "sent")
    assert (SECRET.encode() in path.read_bytes(), SECRET.encode() in sent.read_bytes()) == (1, 0)
    assert as_played(sent) == as_played(path)
    with av.open(str(sent)) as file:
        video = file.streams.video[0]
        assert (video.codec_context.codec_tag, video.sample_aspect_ratio) == (tag, 2)


def test_markdown_is_set_but_runs_and_fetches_nothing():
    html = documents.markdown_as_html(
        "# Trees\n<script>1</script> [a *link*](https://a.org) ![<b>me](me.png)\n\n|a|\n|-:|\n|1|"
    )
    assert "<h1>Trees</h1>" in html
    assert "&lt;script&gt;1&lt;/script&gt; <u>a <em>link</em></u> [&lt;b&gt;me]" in html
    assert "<td>1</td>" in html
