"""The address of a study in a PostgreSQL database. Its `str` and `repr` omit the password."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from frft_engine.common import checks
from frft_engine.common.errors import InputError

MAX_NAME_LENGTH = 200
FORM = "postgresql://user@host:port/database?name=study"
_HOST = r"(?:\[[^\]@/]*\]|[^@/?:,]*)(?::\d+)?"
# A password may not hold @ or /: libpq would read the rest as a host, and quote it in an error.
_ADDRESS = re.compile(
    r"(?i:postgres(?:ql)?)(?:\+\w+)?://(?:(?P<user>[^@/:?]*)(?P<password>:[^@/]*)?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<query>[^@]*))?"
)


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)  # of the database, for libpq
    database: str  # the same, with no password and no options
    name: str  # of the study; empty if none was given

    def __str__(self) -> str:
        return f"{self.database}?name={quote(self.name)}" if self.name else self.database


def parse(text: str, name: str | None) -> Address:
    """Parse a postgresql:// URL. Its `?name=`, if it has one, overrides `name`."""
    found = _ADDRESS.fullmatch(text.strip())
    if not found:
        raise InputError(
            f"a database's address is a string of the form {FORM}. A password follows the user "
            "after a colon; in it, write @ as %40 and / as %2F"
        )
    options = []
    for option in filter(None, (found["query"] or "").split("&")):
        if option.startswith("name="):
            name = unquote(option.removeprefix("name="))
        else:
            options.append(option)
    user, place = found["user"] or "", found["place"]
    login = "" if found["user"] is None else f"{user}{found['password'] or ''}@"
    url = f"postgresql://{login}{place}" + (f"?{'&'.join(options)}" if options else "")
    database = f"postgresql://{user}@{place}" if user else f"postgresql://{place}"
    return Address(url, database, "" if name is None else _checked(name))


def _checked(name: object) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(
            f"a study's name is 1 to {MAX_NAME_LENGTH} printable characters, "
            f"not {checks.quoted(name)}"
        )
    return name
