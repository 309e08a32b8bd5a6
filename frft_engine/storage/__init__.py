"""Sessions as bytes and on disk. docs/storage.md describes the formats."""
