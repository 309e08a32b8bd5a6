"""Finding the items' pictures, and making them small."""

import numpy as np
import pytest
from PIL import Image

from frft_engine.common.errors import InputError
from frft_engine.report.pictures import find_pictures, unpictured
from frft_engine.report.thumbnails import decoded, thumbnails

RAMP = np.tile(np.linspace(0, 1, 200), (50, 1))


def shown(folder, *images, suffix=".tif"):
    paths = {str(k): folder / f"{k}{suffix}" for k in range(len(images))}
    for image, path in zip(images, paths.values(), strict=True):
        image.save(path)
    return [np.asarray(decoded(url).convert("RGBA"), int) for url in thumbnails(paths).values()]


@pytest.mark.parametrize(
    ("dtype", "white", "suffix"),
    [
        ("<u2", 65535, ".png"),
        (">u2", 65535, ".tif"),
        ("<u2", 4095, ".tif"),
        ("<i4", 2**31 - 1, ".tif"),
        ("<f4", 1, ".tif"),
        ("<f4", 255, ".tif"),
    ],
)
def test_deep_pictures_keep_their_greys_and_a_darker_one_stays_darker(
    tmp_path, dtype, white, suffix
):
    ramps = (Image.fromarray((RAMP * top).astype(dtype)) for top in (white, white / 2))
    full, half = shown(tmp_path, *ramps, suffix=suffix)
    assert full[0, :, 0] == pytest.approx(np.linspace(0, 255, 160), abs=5)
    assert half[0, :, 0] == pytest.approx(np.linspace(0, 127, 160), abs=5)


def test_cmyk_and_transparency(tmp_path):
    [cyan] = shown(tmp_path, Image.new("CMYK", (9, 9), (255, 0, 0, 0)), suffix=".jpg")
    assert cyan[4, 4] == pytest.approx([0, 255, 255, 255], abs=5)
    stripes = Image.fromarray(np.tile(np.uint8([0, 1]), (320, 160)))
    stripes.putpalette([0, 0, 0, 255, 0, 0])
    stripes.info["transparency"] = 0
    [blend] = shown(tmp_path, stripes, suffix=".png")
    assert blend[80, 80] == pytest.approx([255, 0, 0, 128], abs=5)


def test_a_damaged_picture_is_named(tmp_path):
    (tmp_path / "a.png").write_text("no picture")
    with pytest.raises(InputError, match=r"a\.png cannot be read as a picture"):
        thumbnails({"a": tmp_path / "a.png"})


def test_no_file_wins_in_silence(tmp_path):
    files = "a.png", "old/a.png", "old/b.png", "old/c.png", "new/c.png", "d.png", "old/d.png"
    for name in (*files, "e\u0301.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    items = ["a", "b", "c", "d.png", "old/d.png", "é", "f"]
    paths, notes = find_pictures(tmp_path, items)
    assert {item: path.relative_to(tmp_path).as_posix() for item, path in paths.items()} == {
        "a": "a.png",
        "b": "old/b.png",
        "d.png": "d.png",
        "old/d.png": "old/d.png",
        "é": "e\u0301.png",
    }
    assert [note.partition(": ")[2] for note in [*notes, *unpictured(items, paths)]] == [
        "a.png (not old/a.png)",
        "c (new/c.png, old/c.png)",
        "c, f",
    ]
