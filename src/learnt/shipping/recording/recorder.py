"""From a script to files. Nothing is written until both are encoded."""

from dataclasses import dataclass
from pathlib import Path

from learnt.agents.headless.batch import OnProgress
from learnt.base.errors import LearntError
from learnt.base.files import write_atomically
from learnt.base.settings import Settings
from learnt.browser.launching import NoBrowserError, launched
from learnt.browser.serving import serving
from learnt.continuity.health.environment import environment_for
from learnt.shipping.recording import encoding, filming, framing, shelf
from learnt.shipping.recording.encoding import Frame
from learnt.shipping.recording.script import Script

_ISOLATES = dict.fromkeys((0x2068, 0x2069))


@dataclass(frozen=True)
class Recording:
    seconds: float
    captions: list[str]


def paths(script: Script, output: Path | None) -> list[Path]:
    return [(output or script.folder).absolute() / name for name in shelf.names(script.tree)]


def record(script: Script, settings: Settings, output: Path | None, on_progress: OnProgress) -> Recording:
    ffmpeg = encoding.find_ffmpeg()
    frames = _frames(script, settings, on_progress)
    on_progress("Encoding")
    files = paths(script, output)
    for path, content in zip(files, encoding.encode(ffmpeg, frames), strict=True):
        try:
            write_atomically(path, content)
        except OSError as error:
            raise LearntError(
                f"{path} cannot be written ({error.strerror})", "Choose another folder with `--output`."
            ) from None
    if output is None:
        shelf.drop_others(script.folder, script.tree)
    captions = [frame.caption.translate(_ISOLATES) for frame in frames if frame.caption]
    return Recording(round(sum(frame.seconds for frame in frames), 1), captions)


def _frames(script: Script, settings: Settings, on_progress: OnProgress) -> list[Frame]:
    qa, takes = settings.qa, []
    passwords: set[str] = set()
    with (
        serving(
            script.root, qa.start, environment=environment_for(script.root, ""), seconds=qa.timeout
        ) as url,
        launched(url, qa.browser) as browser,
    ):
        from playwright.sync_api import Error  # only now is it known to be installed

        try:
            for number, scene in enumerate(script.scenes, 1):
                on_progress(f"Playing check {number} of {len(script.scenes)}")
                seconds = qa.timeout + 2 * len(scene.steps)  # pictures take time too
                takes.append((scene, filming.film(browser, url, scene, seconds, passwords)))
            return list(framing.frames(browser, takes, passwords))
        except Error as error:
            cause = error.message.partition("\n")[0]
            raise NoBrowserError(f"The browser stopped ({cause})", "Try again.") from None
