"""A picture without its metadata: the author, the place, the camera, comments and previews.

Saving it again with Pillow would change the pixels of most formats. So the file is split into its
parts, and only those that a browser draws from are kept: the pixels, the colour profile and the
timing. Of Exif, the orientation stays.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image, ImageSequence

from frft_engine.study.stimuli import drawings
from frft_engine.study.stimuli.base import suffix

BROWSERS_DECODE = "PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF"  # by content, whatever the suffix
EXIF = b"Exif\0\0"  # in a JPEG, this comes before the tags


def check(path: Path) -> None:
    """Raise unless all of it can be decoded, and its metadata taken out."""
    stripped(path)
    if suffix(path) != ".svg":
        with Image.open(path) as image:
            image.draft(None, (1, 1))  # a JPEG is still read to its end, but much faster
            # A JPEG's further pictures are not sent, and editing its tags often breaks them.
            for frame in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
                frame.load()


def stripped(path: Path) -> bytes:
    if suffix(path) == ".svg":
        return drawings.stripped(path.read_bytes(), _bitmap)
    return _bitmap(path.read_bytes())


def _bitmap(data: bytes) -> bytes:
    with Image.open(io.BytesIO(data), formats=BROWSERS_DECODE) as image:
        orientation = _orientation(image.info.get("exif"))
        match image.format:
            case "JPEG" | "MPO":  # the second is a JPEG with more pictures after its end
                return _jpeg(data, orientation)
            case "PNG":
                return _png(data, orientation)
            case "WEBP":
                return _webp(data, orientation)
            case "GIF":
                return _gif(data)
            case "AVIF":
                return _avif(data)
    return data  # a BMP has none


def _orientation(exif: bytes | None) -> bytes:
    """Exif that holds only the orientation; nothing if the picture is upright."""
    old, new, tag = Image.Exif(), Image.Exif(), ExifTags.Base.Orientation
    try:
        old.load(exif or b"")
    except (SyntaxError, struct.error):  # browsers pass over damaged Exif too
        return b""
    if old.get(tag) not in range(2, 9):
        return b""
    new[tag] = old[tag]
    return new.tobytes().removeprefix(EXIF)


# JPEG (ITU-T T.81, annex B): segments that each start with a marker. Coded pixels follow each SOS.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
SOS, EOI, APP0, APP1, COMMENT = 0xDA, 0xD9, 0xE0, 0xE1, 0xFE
JPEG_COLOUR = b"ICC_PROFILE\0", b"Adobe"  # how the applications' segments about colour start


def _jpeg(data: bytes, orientation: bytes) -> bytes:
    def segment(marker: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    data += bytes([0xFF, EOI])  # which some files lack
    kept, end, is_in_scan = [data[:2]], 2, False
    if orientation:
        kept.append(segment(APP1, EXIF + orientation))
    while found := _MARKER.search(data, end):
        start, marker = found.start(), found[0][1]
        if is_in_scan:
            kept.append(data[end:start])
        if marker == EOI:  # phones put videos and depth maps after it
            return b"".join([*kept, found[0]])
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        body, is_in_scan = data[start + 4 : end], marker == SOS
        if marker == APP0 and body.startswith(b"JFIF\0"):
            kept.insert(1, segment(APP0, body[:12] + bytes(2)))  # with no preview
        elif marker < APP0 or (marker != COMMENT and body.startswith(JPEG_COLOUR)):
            kept.append(data[start:end])
    raise ValueError("the JPEG is cut short")


PNG_KEPT = b"IHDR PLTE IDAT tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI acTL fcTL fdAT".split()


def _png(data: bytes, orientation: bytes) -> bytes:
    def chunk(name: bytes, body: bytes = b"") -> bytes:
        return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)

    kept, at = [data[:8]], 8
    while at < len(data) and (name := data[at + 4 : at + 8]) != b"IEND":
        end = at + 12 + int.from_bytes(data[at : at + 4])
        if name in PNG_KEPT:
            kept.append(data[at:end])
        if name == b"IHDR" and orientation:
            kept.append(chunk(b"eXIf", orientation))
        at = end
    return b"".join([*kept, chunk(b"IEND")])


WEBP_KEPT = b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF"
HAS_EXIF, HAS_XMP = 8, 4  # flags in the chunk VP8X


def _webp(data: bytes, orientation: bytes) -> bytes:
    def chunk(name: bytes, body: bytes) -> bytes:
        return name + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)

    kept, at, end = [], 12, 8 + int.from_bytes(data[4:8], "little")
    while at < end:
        name, size = struct.unpack_from("<4sI", data, at)
        body = data[at + 8 : at + 8 + size]
        if name == b"VP8X":
            flags = body[0] & ~(HAS_XMP if orientation else HAS_XMP | HAS_EXIF)
            kept.append(chunk(name, bytes([flags]) + body[1:]))
        elif name in WEBP_KEPT:
            kept.append(chunk(name, body))
        at += 8 + size + size % 2
    if orientation:
        kept.append(chunk(b"EXIF", orientation))
    return chunk(b"RIFF", b"".join([b"WEBP", *kept]))


GIF_FRAME, GIF_END = b",", b";"
GIF_KEPT = GIF_FRAME, b"!\xf9", b"!\xff\x0bNETSCAPE", b"!\xff\x0bICCRGBG1"  # timing, loop, profile


def _gif(data: bytes) -> bytes:
    def palette_size(flags: int) -> int:
        return 3 << (1 + flags % 8) if flags & 0x80 else 0

    at = 13 + palette_size(data[10])
    kept = [data[:at]]
    while (start := at) < len(data) and not data.startswith(GIF_END, at):
        if not data[at]:  # padding
            at += 1
            continue
        at += 11 + palette_size(data[at + 9]) if data.startswith(GIF_FRAME, at) else 2
        while data[at]:  # each piece of a block starts with its length
            at += 1 + data[at]
        at += 1
        if data.startswith(GIF_KEPT, start):
            kept.append(data[start:at])
    return b"".join([*kept, GIF_END])


# AVIF (ISO 14496-12): nested boxes. In `meta`, `iinf` lists the file's items, and `iloc` says where
# their bytes are. Those must not move, so the metadata is overwritten where it is.
AVIF_METADATA = b"Exif", b"mime"  # types of item; the second is for XMP


def _avif(data: bytes) -> bytes:
    result = bytearray(data)
    for start, end in _find_metas(data, 0, len(data)):
        boxes = {name: (first, last) for name, first, last in _boxes(data, start + 4, end)}
        first, last = boxes[b"iinf"]
        unwanted = set()
        for _, entry, _ in _boxes(data, first + (8 if data[first] else 6), last):
            type_at = entry + (8 if data[entry] == 2 else 10)
            if data[type_at : type_at + 4] in AVIF_METADATA:
                unwanted.add(int.from_bytes(data[entry + 4 : type_at - 2]))
                result[type_at : type_at + 4] = b"free"  # which decoders pass over
        for item, is_in_idat, offset, length in _extents(data, boxes[b"iloc"][0]):
            if item in unwanted:
                offset += boxes[b"idat"][0] if is_in_idat else 0
                result[offset : offset + length] = bytes(len(data[offset : offset + length]))
    return bytes(result)


def _boxes(data: bytes, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each box's name, and where its content starts and ends."""
    while at + 8 <= end:
        size, name = struct.unpack_from(">I4s", data, at)
        last = at + size if size >= 8 else end  # only the last box is so large as to have no size
        yield name, at + 8, last
        at = last


def _find_metas(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The file's own `meta`, and that of an animation's track."""
    for name, first, last in _boxes(data, start, end):
        if name == b"meta":
            yield first, last
        elif name in (b"moov", b"trak"):
            yield from _find_metas(data, first, last)


def _extents(data: bytes, iloc: int) -> Iterator[tuple[int, bool, int, int]]:
    """For each run of an item's bytes: the item, whether it is in `idat`, its offset and length."""
    stream = io.BytesIO(data)
    stream.seek(iloc)

    def read(size: int) -> int:
        return int.from_bytes(stream.read(size))

    version = read(4) >> 24
    (offset_size, length_size), (base_size, index_size) = divmod(read(1), 16), divmod(read(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(read(id_size)):
        item, method, _, base = read(id_size), read(2 if version else 0), read(2), read(base_size)
        for _ in range(read(2)):
            read(index_size if version else 0)
            yield item, method == 1, base + read(offset_size), read(length_size)
