"""Plays a scene, and takes pictures of the page around each step."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from learnt.base.errors import LearntError
from learnt.browser.playing import play
from learnt.browser.steps import Step
from learnt.shipping.recording.captions import masked
from learnt.shipping.recording.script import Scene

if TYPE_CHECKING:
    from playwright.sync_api import Browser, FloatRect, Locator, Page

WIDTH, HEIGHT = 1280, 720  # as in QA, so that the layout is the one that was checked
_MOST_MARKS = 12
_GLANCE_MILLISECONDS = 5000
_LEAVES_ITS_TARGET = ("fill", "select", "check", "hover")
_SECRET_FIELDS = "input:is([type=password], [autocomplete*=password], [name*=passw i], [id*=passw i])"
_DESCRIBE = """(element, secretFields) => {
  const words = node => node?.innerText?.trim();
  const label = element.labels?.[0]?.cloneNode(true);
  label?.querySelectorAll('select, textarea').forEach(each => each.remove());
  const isField = element.matches('input, select, textarea') || element.isContentEditable;
  const isButton = element.matches('input:is([type=submit], [type=button], [type=reset])');
  const name = element.ariaLabel || words(label) || (isButton && element.value)
    || (!isField && words(element))
    || ['placeholder', 'alt', 'title', 'name'].map(each => element.getAttribute(each)).find(Boolean);
  return [name || '', element.matches(secretFields)];
}"""


@dataclass(frozen=True)
class Shot:
    step: Step
    number: int
    picture: bytes = b""
    name: str = ""  # what the page calls the target
    is_secret: bool = False
    marks: list["FloatRect"] = field(default_factory=list)
    is_result: bool = False  # the second picture of an action


def film(browser: "Browser", url: str, scene: Scene, seconds: float, passwords: set[str]) -> list[Shot]:
    """Adds what is typed into password fields to `passwords`."""
    with closing(
        browser.new_context(accept_downloads=False, viewport={"width": WIDTH, "height": HEIGHT})
    ) as context:
        camera = _Camera(context.new_page(), passwords)
        played = play(camera.page, url, scene.steps, seconds, camera.after, camera.before)
    if problem := played.failure or (played.errors and f"The page reported: {played.errors[0]}"):
        raise LearntError(
            f"Nothing was recorded. {masked(problem, passwords)[:400]}", "Get `learnt qa` to pass first."
        )
    return camera.shots


class _Camera:
    def __init__(self, page: "Page", passwords: set[str]) -> None:
        self.page = page
        self.shots: list[Shot] = []
        self._passwords = passwords

    def before(self, number: int, step: Step) -> None:
        if step.do == "goto" or step.is_assertion:
            return
        target = self.page.locator(step.target or ":focus").first
        if step.target:
            target.wait_for()  # if it never comes, that is the step's failure
        self.shots.append(self._taken(self._described(Shot(step, number), target), target))

    def after(self, number: int, step: Step) -> None:
        if step.do == "goto":
            self.shots.append(self._taken(Shot(step, number), None))
        elif step.is_assertion:
            target = self._subject_of(step)
            self.shots.append(self._taken(self._described(Shot(step, number), target), target))
        else:
            target = self.page.locator(step.target) if step.do in _LEAVES_ITS_TARGET else None
            self.shots.append(self._taken(replace(self.shots[-1], is_result=True), target))

    def _subject_of(self, step: Step) -> "Locator | None":
        if step.do == "expect_text":
            words = self.page.locator(step.target or "body").get_by_text(step.value).locator("visible=true")
            if words.count():
                return words.first
        if not step.target:
            return None
        target = self.page.locator(step.target)
        return target if step.do == "expect_hidden" else target.locator("visible=true")

    def _described(self, shot: Shot, target: "Locator | None") -> Shot:
        name, is_secret = "", False
        if target and target.count():
            name, is_secret = target.first.evaluate(_DESCRIBE, _SECRET_FIELDS)
        elif shot.step.do == "expect_hidden":  # only its selector is left to name it
            name = " ".join(re.findall(r"[^\W_]+", re.sub(r"^\w+=", "", shot.step.target)))
        if is_secret and shot.step.do in ("fill", "expect_value") and shot.step.value.strip():
            self._passwords.add(shot.step.value)
        return replace(shot, name=name, is_secret=is_secret)

    def _taken(self, shot: Shot, target: "Locator | None") -> Shot:
        from playwright.sync_api import Error

        marks = []
        with suppress(Error):  # a target may go at any moment, and the picture is good without its mark
            if target and (shown := target.locator("visible=true").all()[:_MOST_MARKS]):
                shown[0].evaluate("each => each.scrollIntoViewIfNeeded?.()", timeout=_GLANCE_MILLISECONDS)
                marks = [box for each in shown if (box := each.bounding_box(timeout=_GLANCE_MILLISECONDS))]
        readable = [
            self.page.locator(f"{_SECRET_FIELDS}:not([type=password], [type=checkbox])"),
            *(self.page.get_by_text(re.compile(re.escape(each))) for each in self._passwords),
        ]
        picture = self.page.screenshot(mask=readable, mask_color="#555", animations="disabled")
        return replace(shot, picture=picture, marks=marks)
