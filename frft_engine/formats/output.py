"""Write a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from frft_engine.errors import InputError
from frft_engine.storage.address import is_address


def check_output(path: Path, *inputs: object) -> None:
    """For the start of long work, whose result must not be lost to a mistyped folder."""
    files = [each for each in inputs if isinstance(each, Path) and each.exists()]
    if path.exists() and any(map(path.samefile, files)):
        raise InputError(f"{path} is the input too; give the output another name")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def make_folder(path: Path) -> None:
    if is_address(str(path)):
        raise InputError("give a folder to write in, not an address; frft copy fills a database")
    path.mkdir(parents=True, exist_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    check_output(path)
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
