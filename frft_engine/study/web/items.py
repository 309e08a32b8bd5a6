"""The items as a page gets them.

Unless the design shows names, a study is blind. An item then goes by a number drawn from the
study's secret, since its place in the list would give away the alphabetical order of the names.
"""

from contextlib import suppress

from pydantic import BaseModel, Field

from frft_engine.common import streams
from frft_engine.engine import MAX_ITEMS
from frft_engine.study import metadata
from frft_engine.study.setup import Study
from frft_engine.study.stimuli import TEXT, Stimuli, documents, recordings, suffix

LONG_TEXT = 200  # characters; a longer text is read, where a shorter one is taken in at a glance


class Item(BaseModel):
    index: int = Field(description="Identifies it. With `show_names`, it is its place in the list.")
    name: str = Field(description="Without `show_names`, a hidden name is replaced by the index.")
    text: str = Field(description="What to show for the kind text.")
    kind: str = Field(description="text, colour (the name is #rrggbb), image, audio, video or pdf.")
    url: str | None = Field(
        default=None,
        description="Of the file, relative to the study's address. A PDF's gives a picture of its "
        "first page; add &page=2 for the second.",
    )
    pages: int | None = Field(default=None, description="Of a PDF.")
    html: str | None = Field(default=None, description="A Markdown text, set as safe HTML.")


def items_of(study: Study) -> list[Item]:
    """In the study's order. A URL holds its file's digest, so that it may be cached."""
    stimuli, shows_names = study.stimuli, study.design.show_names
    digests = dict(enumerate(metadata.stored(study.engine).get("digests", ())))
    items = []
    for index, number in enumerate(_numbers(study)):
        name, kind = stimuli.names[index], stimuli.medium(index)
        is_hidden = not shows_names and (stimuli.folder or name in stimuli.texts)
        label = str(number) if is_hidden else name
        item = Item(index=number, name=label, text=stimuli.texts.get(name, label), kind=kind)
        if kind == TEXT and stimuli.folder and suffix(name) == ".md":
            item.html = documents.markdown_as_html(item.text)
        elif kind == TEXT and name not in stimuli.texts:  # its name is all that there is to show
            item.name = item.text = name
        elif kind != TEXT and stimuli.folder:
            item.url = f"media/{number}?v={digests.get(index, '')}"
            _look_into_the_file(item, stimuli, index)
        items.append(item)
    return items


def has_long_texts(study: Study) -> bool:
    """If so, every item is set as a page, the short ones too."""
    stimuli = study.stimuli
    texts = map(stimuli.text, stimuli.names) if stimuli.kind == TEXT else ()
    return stimuli.has_documents or any(len(text) > LONG_TEXT for text in texts)


def _numbers(study: Study) -> list[int]:
    """An item keeps its number when others are added."""
    count = len(study.stimuli.names)
    if study.design.show_names:
        return list(range(count))
    rng = streams.item_numbers(int.from_bytes(metadata.secret(study.engine).encode()))
    return [int(number) for number in rng.permutation(MAX_ITEMS)[:count]]


def _look_into_the_file(item: Item, stimuli: Stimuli, index: int) -> None:
    with suppress(Exception):  # it is missing or damaged, which the start has dealt with
        if item.kind == "video":
            item.kind = recordings.medium(stimuli.file(index))
        elif item.kind == "pdf":
            item.pages = documents.count_pages(stimuli.file(index))
