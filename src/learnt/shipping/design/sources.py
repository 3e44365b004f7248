"""The design: an image file, or a Figma frame with its layers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from learnt.base.errors import LearntError, UsageError
from learnt.safety.excerpt import shorten
from learnt.shipping.design import pictures
from learnt.shipping.design.comparing import Box
from learnt.shipping.design.figma_api import COPY_LINK, Api

_Reply = TypeVar("_Reply")

_LINK = re.compile(r"\w+://|(www\.)?figma\.com/", re.IGNORECASE)
_FILE = re.compile(
    r"(?:https?://)?(?:\w+\.)?figma\.com/(?:design|file|proto)/(\w+)(?:/branch/(\w+))?",
    re.ASCII | re.IGNORECASE,
)
_NODE = re.compile(r"[?&]node-id=(I?\d+[-:]\d+(?:;\d+[-:]\d+)*)(?:[&#]|$)", re.ASCII)
_TEXT_STYLES = ("fontFamily", "fontSize", "fontWeight", "lineHeightPx")


@dataclass(frozen=True)
class Part:
    """A layer of the design, or an element of the page. Its words are untrusted."""

    box: Box
    words: str


@dataclass(frozen=True)
class Design:
    picture: pictures.Picture
    layers: tuple[Part, ...] = ()


class _Node(Struct, rename="camel"):
    name: str = ""
    type: str = ""
    visible: bool = True
    characters: str = ""
    style: dict[str, object] = {}
    absolute_bounding_box: Box | None = None
    children: list["_Node"] = []


class _Subtree(Struct):
    document: _Node


class _Nodes(Struct):
    nodes: dict[str, _Subtree | None]


class _Images(Struct):
    images: dict[str, str | None]


def load(source: str, on_progress: Callable[[str], None]) -> Design:
    if not _LINK.match(source.strip()):
        return Design(pictures.read(Path(source)))
    key, node = frame_in(source)
    api = Api(on_progress)
    subtree = _decoded(api.get(f"/v1/files/{key}/nodes", ids=node), _Nodes).nodes.get(node)
    if subtree is None:
        raise LearntError(f"The Figma file has no node {node}", COPY_LINK)
    if (origin := subtree.document.absolute_bounding_box) is None:
        raise LearntError(f"Node {node} is not a frame", COPY_LINK)
    # Without absolute bounds, shadows and empty margins would change the picture's size.
    reply = api.get(f"/v1/images/{key}", ids=node, format="png", scale="1", use_absolute_bounds="true")
    if not (url := _decoded(reply, _Images).images.get(node)):
        raise LearntError(
            f"Figma could not render node {node}", "Choose a frame that is visible and not empty."
        )
    return Design(pictures.read(api.download(url), "Figma's image"), tuple(_layers(subtree.document, origin)))


def frame_in(link: str) -> tuple[str, str]:
    """The key of the file or its branch, and the node's id as the API spells it."""
    file, node = _FILE.match(link.strip()), _NODE.search(unquote(link.strip()))
    if not (file and node):
        raise UsageError("That is not a link to a Figma frame", COPY_LINK)
    return file[2] or file[1], node[1].replace("-", ":")


def _decoded(body: bytes, shape: type[_Reply]) -> _Reply:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeError):
        raise LearntError(
            "Figma's answer could not be read", "Try again, or export the frame as a PNG."
        ) from None


def _layers(node: _Node, origin: Box) -> Iterator[Part]:
    if not node.visible:
        return
    if box := node.absolute_bounding_box:
        text = [f'text "{shorten(node.characters, 200)}"'] if node.characters else []
        styles = [f"{name} {node.style[name]}" for name in _TEXT_STYLES if name in node.style]
        words = ", ".join([f'{node.type} "{shorten(node.name, 80)}"', *text, *styles])
        yield Part(Box(box.x - origin.x, box.y - origin.y, box.width, box.height), words)
    for child in node.children:
        yield from _layers(child, origin)
