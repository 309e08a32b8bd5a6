"""A snapshot: a session's settings, log and cache as bytes. docs/storage.md has the format."""

import zlib
from hashlib import sha256

from frft_engine.common.errors import StorageError
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.storage import cache, codec

MAGIC = "frft_engine snapshot"
MAX_BYTES = 2**30  # once decompressed: some 30 million answers
SIGNATURE = codec.pack({"magic": MAGIC})[1:]  # what follows the first byte of every snapshot


def encode(record: Record) -> bytes:
    # A column of like values compresses several times better than rows do.
    order, events = codec.encode_log(record.log)
    content = {
        "settings": codec.encode_settings(record.settings),
        "order": order,
        "events": events,
        "cache": cache.encode(record.memory),
    }
    body = zlib.compress(codec.pack(content))
    checksum = sha256(body).digest()
    return codec.pack({"magic": MAGIC, "format": codec.FORMAT, "checksum": checksum, "body": body})


def decode(data: bytes) -> Engine:
    body = _verified_body(data)
    with codec.decoding("the snapshot"):
        content = codec.unpack(_decompress(body))
        settings = codec.decode_settings(content["settings"])
        log = codec.decode_log(content["order"], content["events"], settings)
        return Engine(Record(settings, log, cache.decode(content["cache"], settings)))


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
