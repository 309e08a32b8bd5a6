"""NumPy's files."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frft_engine.errors import InputError
from frft_engine.formats import table


def array_of(data: bytes, name: str) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(io.BytesIO(data))
    except (ValueError, MemoryError) as error:  # a damaged header may claim any size
        raise InputError(f"{name} is not a NumPy array of numbers ({error})") from None


def rows_of_indexes(array: NDArray[Any], name: str) -> Iterator[list[str]]:
    if array.ndim != 2 or array.dtype.kind not in "iuf":
        raise InputError(
            f"{name} must hold rows of item indexes, not {array.dtype} of shape {array.shape}"
        )
    table.check_rows(len(array), name)
    is_index = (array >= 0) & (array < np.int64(2**31)) & (array == array.round())
    if (bad := ~is_index.all(axis=1)).any():
        row = bad.argmax()
        raise InputError(f"{name}, row {row + 1}: {array[row].tolist()} are not all item indexes")
    return (list(map(str, row.tolist())) for row in array.astype(int))
