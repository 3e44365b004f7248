"""What stands before every route: the host, the token and the origin."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a form's Origin would be null
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(32)
        self.address = f"http://{HOST}:{port}/?token={self.token}"
        self._hosts = {f"{name}{'' if port == 80 else f':{port}'}" for name in (HOST, "localhost")}
        self._cookie = f"learnt-{port}"  # browsers do not keep ports apart

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if refusal := self._refusal(request):
            response: Response = PlainTextResponse(refusal, 403)
        else:
            response = await proceed(request)
            if "token" in request.query_params:
                response.set_cookie(self._cookie, self.token, httponly=True, samesite="strict")
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> str:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if host not in self._hosts:
            return "This dashboard answers only under its own address."
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            return "This dashboard takes no requests from other pages."
        given = request.query_params.get("token") or request.cookies.get(self._cookie, "")
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return "Open the whole address that `learnt ui` printed: it holds the token."
        return ""
