"""Items' files with metadata in every place that their format has for it."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

SECRET = "SECRET"
XMP = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{SECRET}</x:xmpmeta>'.encode()
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TURNED = 6  # Exif's orientation for a quarter turn
SENTENCE = "The trees along a street cool it in summer, and their roots hold the bank in winter. "


def noise(seed=0, size=(48, 32)):
    shape = size[1], size[0], 3
    return Image.fromarray(np.random.default_rng(seed).integers(256, size=shape, dtype="u1"))


def write_picture(path, seed=0, orientation=TURNED, **options):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: orientation, ExifTags.Base.Artist: SECRET})
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = SECRET
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Author", SECRET)
    texts.add_text("Title", SECRET, zip=True)
    tags = {"exif": exif.tobytes(), "xmp": XMP, "comment": SECRET, "pnginfo": texts}
    noise(seed).save(path, icc_profile=PROFILE, **tags, **options)
    if path.suffix != ".avif":
        path.write_bytes(path.read_bytes() + SECRET.encode())  # as a phone appends a video
    return path


def write_recording(path, sound, picture=None, rotation=0):
    """Half a second in these codecs."""
    with av.open(str(path), "w") as file:
        file.metadata.update(title=SECRET, artist=SECRET, location="+48.85+002.35/")
        audio = file.add_stream(sound, 48_000, layout="mono")
        audio.metadata["title"] = SECRET
        if picture:
            # No smaller, or the encoder of HEVC corrupts its memory.
            video = file.add_stream(picture, 10, width=160, height=128, pix_fmt="yuv420p")
            video.set_display_rotation(rotation)
            for seed in range(5):
                file.mux(video.encode(av.VideoFrame.from_image(noise(seed))))
            file.mux(video.encode())
        tone = np.sin(np.arange(24_000, dtype="f4")[None] / 20)
        frame = av.AudioFrame.from_ndarray(tone, "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 48_000, 0, Fraction(1, 48_000)
        file.mux([*audio.encode(frame), *audio.encode()])
    return path


def write_pdf(path, *colours):
    """A page of each colour."""
    first, *others = (Image.new("RGB", (210, 297), colour) for colour in colours)
    first.save(path, save_all=True, append_images=others, author=SECRET, title=SECRET)
    return path


def write_essays(folder, count=3, words=400):
    folder.mkdir()
    paragraph = SENTENCE * (words // 4 // len(SENTENCE.split()) + 1)
    for number in range(count):
        text = "\n\n".join([f"Essay {number}", *[paragraph] * 4])
        (folder / f"pupil_{number}.txt").write_text(text)
    return folder


def opened(content):
    return Image.open(io.BytesIO(content))
