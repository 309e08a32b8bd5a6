import warnings

import pytest


@pytest.fixture(autouse=True)
def _quiet():
    """These tests look at `notes`, and those that are about warnings catch them."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


@pytest.fixture
def file(tmp_path):
    def write(content, name="answers.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
