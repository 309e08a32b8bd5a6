"""Packages that only some features need. Each is imported where it is used, after this check."""

from importlib.util import find_spec

from frft_engine.errors import FrftError

PACKAGES = {"PIL": "pillow", "psycopg": '"psycopg[binary]"', "sklearn": "scikit-learn"}


def require_extra(extra: str, *modules: str) -> None:
    if missing := [PACKAGES.get(name, name) for name in modules if find_spec(name) is None]:
        raise FrftError(
            f"this needs the {extra} extra, which is not installed: pip install {' '.join(missing)}"
        )
