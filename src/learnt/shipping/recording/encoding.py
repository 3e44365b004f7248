"""Stills into an MP4 and a GIF, by the system's ffmpeg. No word or path of the user's reaches it."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base.errors import LearntError

_RATE = 5  # frames a second
_PATIENCE_SECONDS = 600
_VIDEO = ("-pix_fmt", "yuv420p", "-movflags", "+faststart", "out.mp4")
_PALETTE = "scale=960:-1:flags=lanczos,split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"


@dataclass(frozen=True)
class Frame:
    png: bytes
    seconds: float
    caption: str  # empty if it goes on from the frame before


def find_ffmpeg() -> str:
    if program := shutil.which("ffmpeg"):
        return str(Path(program).absolute())
    raise LearntError("ffmpeg was not found", "Install it, as with `apt` or `brew install ffmpeg`.")


def encode(ffmpeg: str, frames: Sequence[Frame]) -> tuple[bytes, bytes]:
    with TemporaryDirectory(prefix="learnt-record-") as name:
        folder, listing = Path(name), []
        for number, frame in enumerate(frames):
            (folder / f"{number}.png").write_bytes(frame.png)
            listing.append(f"file {number}.png\nduration {frame.seconds}\n")
        # The last duration counts only if a file follows it.
        (folder / "frames.txt").write_text("".join([*listing, f"file {len(frames) - 1}.png\n"]), "utf-8")
        length = f"{sum(frame.seconds for frame in frames):.1f}"
        _run(ffmpeg, folder, "-vf", f"fps={_RATE}", "-t", length, *_VIDEO)
        _run(ffmpeg, folder, "-vf", _PALETTE, "-final_delay", "10", "out.gif")
        return (folder / "out.mp4").read_bytes(), (folder / "out.gif").read_bytes()


def _run(ffmpeg: str, folder: Path, *output: str) -> None:
    command = [ffmpeg, "-nostdin", "-v", "error", "-f", "concat", "-i", "frames.txt", *output]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, timeout=_PATIENCE_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if done.returncode == 0:
            return
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0] or f"code {done.returncode}"
    raise LearntError(f"ffmpeg failed ({cause})", "Install a build that writes MP4 and GIF.")
