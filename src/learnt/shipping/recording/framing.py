"""Draws captions and marks on a page of our own: the app is not touched, and any script is shaped."""

import base64
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from importlib.resources import files
from typing import TYPE_CHECKING

from learnt.shipping.recording.captions import caption, masked
from learnt.shipping.recording.encoding import Frame
from learnt.shipping.recording.filming import HEIGHT, WIDTH, Shot
from learnt.shipping.recording.script import Scene

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_CAPTION_HEIGHT = 112


def frames(
    browser: "Browser", takes: Sequence[tuple[Scene, list[Shot]]], passwords: Collection[str]
) -> Iterator[Frame]:
    with closing(browser.new_page(viewport={"width": WIDTH, "height": HEIGHT + _CAPTION_HEIGHT})) as page:
        page.set_content((files("learnt.shipping.recording") / "templates/frame.html").read_text("utf-8"))
        for scene, shots in takes:
            for shot in shots:
                words = caption(shot.step, shot.name, passwords, is_secret=shot.is_secret)
                texts = {
                    "title": masked(scene.title, passwords),
                    "count": f"Step {shot.number} of {len(scene.steps)}",
                    "caption": words,
                }
                picture, is_assertion = base64.b64encode(shot.picture).decode(), shot.step.is_assertion
                page.evaluate(
                    "each => show(each)",
                    {"picture": picture, "marks": shot.marks, "isAssertion": is_assertion, "texts": texts},
                )
                seconds = 2 if is_assertion else 0.8 if shot.is_result else 1.2
                yield Frame(page.screenshot(), seconds, "" if shot.is_result else words)
