"""Requests to Figma. The token goes to the API's host and nowhere else."""

import os
import re
import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, HTTPMessage
from typing import IO
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from learnt.base.errors import LearntError

TOKEN = "FIGMA_TOKEN"
_API = "https://api.figma.com"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ATTEMPTS = 3
_LONGEST_WAIT = 60  # seconds; a spent monthly quota asks for days
_TIMEOUT = 120
_MOST_BYTES = 200_000_000
_NEW_TOKEN = f"Set {TOKEN} to a personal access token with the scope `file_content:read`."
COPY_LINK = "Select the frame in Figma, and use `Copy link to selection`."
_REFUSALS = {
    400: ("Figma rejected the request (400)", COPY_LINK),
    401: ("Figma refused the token (401)", _NEW_TOKEN),
    403: ("Figma refused the token (403): it is wrong, expired or has no access to the file", _NEW_TOKEN),
    404: ("Figma has no such file (404)", COPY_LINK),
}


class Api:
    def __init__(self, on_progress: Callable[[str], None]) -> None:
        self._on_progress = on_progress
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise LearntError(f"{TOKEN} is {'not a token' if self._token else 'not set'}", _NEW_TOKEN)
        self._address = (os.environ.get("LEARNT_FIGMA_API") or _API).rstrip("/")
        if not (_is_local(self._address) or self._address.startswith("https://")):
            raise LearntError("LEARNT_FIGMA_API is neither HTTPS nor on loopback", "Correct or unset it.")

    def get(self, path: str, **query: str) -> bytes:
        request = Request(f"{self._address}{path}?{urlencode(query)}", headers={"X-Figma-Token": self._token})
        attempt = 1
        while True:
            try:
                return _fetch(request, may_follow=lambda url: False)
            except HTTPError as error:
                error.close()
                self._wait_or_raise(error, attempt)
            attempt += 1

    def download(self, url: str) -> bytes:
        """A rendered image. Its address is signed, and needs no token."""
        if not self._may_download(url):
            raise LearntError("Figma gave an image address that is not HTTPS", "Export the frame as a PNG.")
        try:
            return _fetch(Request(url), self._may_download)
        except HTTPError as error:
            error.close()
            raise LearntError(f"Figma's image could not be fetched ({error.code})", "Try again.") from None

    def _may_download(self, url: str) -> bool:
        return url.startswith("https://") or (_is_local(self._address) and _is_local(url))

    def _wait_or_raise(self, error: HTTPError, attempt: int) -> None:
        if error.code != HTTPStatus.TOO_MANY_REQUESTS:
            other = f"Figma answered with status {error.code}", "Try again, or export the frame as a PNG."
            raise LearntError(*_REFUSALS.get(error.code, other)) from None
        asked = error.headers.get("Retry-After", "").strip()
        seconds = int(asked) if re.fullmatch(r"[0-9]{1,12}", asked) else 5 * attempt
        if seconds > _LONGEST_WAIT or attempt == _ATTEMPTS:
            next_step = f"Try again in {seconds:,} s, or export the frame as a PNG."
            raise LearntError("Figma's rate limit is reached (429)", next_step) from None
        self._on_progress(f"Figma's rate limit: waiting {seconds} s")
        time.sleep(seconds)


class _Redirects(HTTPRedirectHandler):
    def __init__(self, may_follow: Callable[[str], bool]) -> None:
        self._may_follow = may_follow

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request | None:
        return Request(newurl) if self._may_follow(newurl) else None


def _fetch(request: Request, may_follow: Callable[[str], bool]) -> bytes:
    try:
        with build_opener(_Redirects(may_follow)).open(request, timeout=_TIMEOUT) as response:
            body: bytes = response.read(_MOST_BYTES + 1)
    except HTTPError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise LearntError(f"{request.host} could not be reached ({cause})", "Check the network.") from None
    if len(body) > _MOST_BYTES:
        raise LearntError("Figma's answer is too large", "Choose a smaller frame.")
    return body


def _is_local(url: str) -> bool:
    try:
        return url.startswith("http://") and urlsplit(url).hostname in _LOOPBACK
    except ValueError:
        return False
