"""A session as bytes. docs/storage.md describes the format."""

import zlib
from collections import defaultdict
from hashlib import sha256

from frft_engine.errors import StorageError
from frft_engine.session import codec
from frft_engine.session.events import Event
from frft_engine.session.log import Log, Record

MAGIC = "frft_engine snapshot"
MAX_BYTES = 2**30  # once decompressed: some 30 million answers
SIGNATURE = codec.pack({"magic": MAGIC})[1:]  # what follows the first byte of every snapshot


def encode(record: Record) -> bytes:
    # A column of like values compresses several times better than rows do.
    rows: defaultdict[str, list[Event]] = defaultdict(list)
    for event in record.events:
        rows[type(event).__name__].append(event)
    codes = {kind: code for code, kind in enumerate(rows)}
    content = {
        "settings": vars(record.settings),
        "order": bytes(codes[type(event).__name__] for event in record.events),
        "events": [(kind, list(zip(*events, strict=True))) for kind, events in rows.items()],
        "cache": codec.encode_cache(record.cache),
    }
    body = zlib.compress(codec.pack(content))
    checksum = sha256(body).digest()
    return codec.pack({"magic": MAGIC, "format": codec.FORMAT, "checksum": checksum, "body": body})


def decode(data: bytes) -> Log:
    body = _verified_body(data)
    with codec.decoding("the snapshot"):
        content = codec.unpack(_decompress(body))
        settings = codec.decode_settings(content["settings"])
        kinds = [kind for kind, _ in content["events"]]
        rows = [list(zip(*columns, strict=True))[::-1] for _, columns in content["events"]]
        events = [codec.decode_event(kinds[code], rows[code].pop()) for code in content["order"]]
        if any(rows):
            raise ValueError("it has events that are in no order")
        return Log(Record(settings, events, codec.decode_cache(content["cache"], settings)))


def _verified_body(data: bytes) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise StorageError(f"a snapshot is bytes, not {type(data).__name__}; read the file first")
    if bytes(data[1 : 1 + len(SIGNATURE)]) != SIGNATURE:
        raise StorageError("this is not a snapshot of frft_engine, or its start is damaged")
    try:
        envelope = codec.unpack(data)
        codec.check_format("the snapshot", envelope["format"])
        body, checksum = envelope["body"], envelope["checksum"]
        intact = sha256(body).digest() == checksum
    except (ValueError, LookupError, TypeError):
        raise StorageError("the snapshot is cut short or damaged") from None
    if not intact:
        raise StorageError("the snapshot was altered or damaged: its checksum does not match")
    return bytes(body)


def _decompress(body: bytes) -> bytes:
    decompressor = zlib.decompressobj()
    try:
        content = decompressor.decompress(body, MAX_BYTES)
    except zlib.error as error:
        raise ValueError(error) from error
    if decompressor.unconsumed_tail:
        raise StorageError(f"the snapshot is past the limit of {MAX_BYTES:,} bytes decompressed")
    return content
