"""An SVG without its metadata. Editors write the file's name and its author all over one."""

import base64
import re
from collections.abc import Callable
from urllib.parse import unquote
from xml.etree import ElementTree

from bs4.dammit import UnicodeDammit

SVG, XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
STANDARD = "{http://www.w3.org/"  # other namespaces are editors' own
METADATA = f"{SVG}metadata", f"{SVG}title", f"{SVG}desc"
_EMBEDDED = re.compile(r"(data:(?:image|img)/(?!svg)[^,]*;base64,)(.*)", re.DOTALL)
# The first word of an id or an attribute that a link, a style or an animation refers to.
_REFERENCE = re.compile(r"(?<=[#\[])[\w-]+|(?<![\w-])[\w-]+(?=\.(?:begin|end|repeat))")
ElementTree.register_namespace("xlink", XLINK.strip("{}"))  # Safari knows it by no other prefix


def stripped(data: bytes, strip_bitmap: Callable[[bytes], bytes]) -> bytes:
    """`strip_bitmap` is for the pictures inside it. The parser drops comments by itself."""
    root = ElementTree.fromstring(UnicodeDammit(data).unicode_markup or "")
    if root.tag != f"{SVG}svg":
        raise ValueError("it is no drawing")
    referred = set(_REFERENCE.findall(unquote(ElementTree.tostring(root, "unicode"))))
    for element in root.iter():
        for child in element:
            if child.tag in METADATA or not child.tag.startswith(STANDARD):
                tail = child.tail  # which is its parent's text
                child.clear()
                child.tag, child.tail = f"{SVG}desc", tail
        for name, value in list(element.attrib.items()):
            if _is_metadata(name, value, referred):
                del element.attrib[name]
            elif embedded := _EMBEDDED.fullmatch(value):
                picture = strip_bitmap(base64.b64decode(embedded[2]))
                element.set(name, embedded[1] + base64.b64encode(picture).decode())
    return bytes(ElementTree.tostring(root, "utf-8"))


def _is_metadata(attribute: str, value: str, referred: set[str]) -> bool:
    if attribute == "id":
        word = re.match(r"[\w-]+", value)
        return word is not None and word[0] not in referred
    if attribute.startswith(("data-", "aria-")) or attribute == "content":  # draw.io's source
        return attribute not in referred
    return attribute.startswith("{") and not attribute.startswith(STANDARD)
