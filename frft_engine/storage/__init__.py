"""Where a session's log is kept: in a snapshot, a study file (SQLite) or PostgreSQL.

`homes` is the way in for both kinds of study. docs/storage.md describes the formats.
"""
