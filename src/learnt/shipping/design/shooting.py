"""A screenshot of the running app, with the elements that are on it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from learnt.base.errors import LearntError
from learnt.base.settings import Qa
from learnt.browser.launching import launched
from learnt.browser.serving import serving
from learnt.safety.excerpt import shorten
from learnt.shipping.design import pictures
from learnt.shipping.design.comparing import Box
from learnt.shipping.design.sources import Part

_SETTLING_MS = 5000
_ELEMENTS = """() => [...document.querySelectorAll("html, body, body *")].flatMap(element => {
  const box = element.getBoundingClientRect(), style = getComputedStyle(element);
  if (!box.width || !box.height || box.top > innerHeight || style.visibility === "hidden") return [];
  const id = element.getAttribute("id");
  const name = element.localName + (id ? "#" + id : "") + [...element.classList].map(c => "." + c).join("");
  const text = [...element.childNodes].filter(n => n.nodeType === 3).map(n => n.data).join(" ").trim();
  const type = text ? `, text "${text.slice(0, 120)}", color ${style.color}, font ${style.font}` : "";
  return [[box.x, box.y, box.width, box.height, `${name}, background ${style.backgroundColor}${type}`]];
}).slice(0, 5000)"""


class PageError(LearntError):
    pass


@dataclass(frozen=True)
class Shot:
    picture: pictures.Picture
    elements: tuple[Part, ...]


def shoot(root: Path, settings: Qa, path: str, like: pictures.Picture, log: Path) -> Shot:
    """The app is started anew each time, since not every server sees an edit."""
    with serving(root, settings.start, log=log) as url, launched(url, settings.browser) as browser:
        from playwright.sync_api import Error, TimeoutError

        try:
            height, width = like.shape[:2]
            page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
            page.set_default_timeout(settings.timeout * 1000)
            if (response := page.goto(url + path)) and not response.ok:
                raise PageError(
                    f"{path} answered with status {response.status}", "Check `--path` and the app."
                )
            with suppress(TimeoutError):  # a page that polls is never idle
                page.wait_for_load_state("networkidle", timeout=_SETTLING_MS)
            image, found = page.screenshot(animations="disabled"), page.evaluate(_ELEMENTS)
        except Error as error:
            cause = error.message.partition("\n")[0]
            raise PageError(f"{path} could not be shown ({cause})", "Check `--path` and the app.") from None
    elements = tuple(Part(Box(*box), shorten(words, 500)) for *box, words in found)
    return Shot(pictures.read(image, "The screenshot"), elements)
