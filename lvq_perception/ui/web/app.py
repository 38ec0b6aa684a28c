"""The page's routes, behind the guard and within limits."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import resources

from aiohttp import web

from lvq_perception.json_codec.outputs import Json, picture_to_json
from lvq_perception.json_codec.requests import LOOKUPS, MAX_MESSAGE_LENGTH
from lvq_perception.types import SECOND
from lvq_perception.ui.refusals import refusal_words
from lvq_perception.ui.web.access import Guard
from lvq_perception.ui.web.robot import WebRobot
from lvq_perception.ui.web.uploads import MAX_UPLOAD_BYTES, prepared_photo
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
MAX_OPEN_REQUESTS, _MAX_OPEN_UPLOADS = 64, 3
_BODY_SECONDS, _COOKIE_SECONDS = 120, 365 * 86400
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_SECRET = "This page needs its secret link. Run `lvq web --link` on the robot, and open that."
_NO_SECRET_PAGE = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Garden robot</title>
<h1>This page needs its secret link</h1>
<p>The link keeps strangers from seeing your garden, and from teaching your robot.</p>
<ol><li>On the robot, run <code>lvq web --link</code>, or ask whoever set it up to do so.</li>
<li>It prints a link and a QR code. Scan the code with this phone, or open the link.</li></ol>
<p>This browser then remembers it. If a link has stopped working, get a new one the same way.</p>
"""


class RefusalError(LvqError):
    """With the HTTP status that tells its kind."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def application(robot: WebRobot, guard: Guard, port: int) -> web.Application:
    """`port` names the cookie, so that two robots on one machine keep theirs apart."""
    routes = _Routes(robot)
    app = web.Application(middlewares=[_errors, _guarded(guard, f"lvq_secret_{port}")])
    app.router.add_get("/", routes.file)
    app.router.add_get("/static/{name}", routes.file)
    app.router.add_get("/api/status", routes.status)
    app.router.add_get("/api/classes", routes.classes)
    app.router.add_get("/api/frame", routes.frame)
    app.router.add_get("/api/lookup/{kind}", routes.look_up)
    app.router.add_post("/api/teach", routes.teach)
    app.router.add_post("/api/command", routes.command)
    app.router.add_post("/api/photo", routes.photo)
    return app


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Nothing of a request's address is logged, since it may hold the secret."""
    status, cause = 500, "Something went wrong on the robot. Try again. Its log has the cause."
    try:
        response = await handler(request)
    except Exception as error:
        if isinstance(error, LvqError):
            status, cause = getattr(error, "status", 400), str(error)
        elif isinstance(error, web.HTTPException):
            status, cause = error.status, error.reason
        elif not isinstance(error, ConnectionError):
            log.exception("a request failed")
        cause = refusal_words(cause)
        is_api = request.path.startswith("/api/")
        response = web.json_response({"error": cause}) if is_api else web.Response(text=cause)
        response.set_status(status)
    response.headers.update(_HEADERS)
    return response


def _guarded(guard: Guard, cookie: str) -> Callable[..., Awaitable[web.StreamResponse]]:
    room = asyncio.Semaphore(MAX_OPEN_REQUESTS)

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        if guard.is_foreign(request.headers):
            raise RefusalError(403, "use the address that `lvq web --link` prints")
        by_link = guard.admits(request.query.get("secret", ""))
        if not by_link and not guard.admits(request.cookies.get(cookie, "")):
            if request.path == "/":
                return web.Response(status=401, text=_NO_SECRET_PAGE, content_type="text/html")
            raise RefusalError(401, _NO_SECRET)
        if room.locked():
            raise RefusalError(429, "too many requests are open; try again in a moment")
        async with room:
            response = await handler(request)
        if guard.secret and request.path == "/":
            response.set_cookie(
                cookie, guard.secret, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax"
            )
        return response

    return guarded


class _Routes:
    def __init__(self, robot: WebRobot) -> None:
        self._robot = robot
        self._uploads, self._decoding = asyncio.Semaphore(_MAX_OPEN_UPLOADS), asyncio.Lock()
        folder = resources.files(__package__) / "static"
        self._files = {each.name: each.read_bytes() for each in folder.iterdir() if each.is_file()}

    async def file(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        if name not in self._files or (kind := _TYPES.get(name.rpartition(".")[2])) is None:
            raise web.HTTPNotFound
        return web.Response(body=self._files[name], content_type=kind, charset="utf-8")

    async def status(self, request: web.Request) -> web.Response:
        return web.json_response(self._robot.status())

    async def classes(self, request: web.Request) -> web.Response:
        return web.json_response(self._robot.classes(request.query.get("label")))

    async def frame(self, request: web.Request) -> web.Response:
        shown, camera = (_number(request.query.get(key, "0")) for key in ("shown", "camera"))
        return web.json_response(self._robot.frame(shown, camera == SECOND))

    async def look_up(self, request: web.Request) -> web.Response:
        if (kind := request.match_info["kind"]) not in LOOKUPS:
            raise web.HTTPNotFound
        given = {key: request.query[key] for key in LOOKUPS[kind].keys if key in request.query}
        fields = {key: text if key == "label" else _number(text) for key, text in given.items()}
        return web.json_response(await self._robot.look_up(kind, fields))

    async def teach(self, request: web.Request) -> web.Response:
        return web.json_response(await self._robot.teach(await _json(request)))

    async def command(self, request: web.Request) -> web.Response:
        return web.json_response(await self._robot.command(await _json(request)))

    async def photo(self, request: web.Request) -> web.Response:
        """The photo as the robot will see it, and its objects. Nothing is learnt yet."""
        if self._uploads.locked():
            raise RefusalError(429, "other photos are on their way; try again in a moment")
        async with self._uploads:
            upload = await _body(request, "application/octet-stream", MAX_UPLOAD_BYTES)
            async with self._decoding:  # A large photo takes some hundred megabytes.
                picture = picture_to_json(await asyncio.to_thread(prepared_photo, upload))
        found = await self._robot.look_up("detect", {"photo": picture})
        return web.json_response(found | {"picture": picture})


async def _body(request: web.Request, content_type: str, most: int) -> bytes:
    """No form can send either content type, and another site's script must ask first."""
    too_large = RefusalError(413, f"that is too large; the limit is {most / 2**20:.0f} MB")
    if (request.content_length or 0) > most:
        raise too_large
    if request.headers.get("Content-Type", "").partition(";")[0] != content_type:
        raise RefusalError(415, f"send this as {content_type}")
    try:
        return await asyncio.wait_for(request.clone(client_max_size=most).read(), _BODY_SECONDS)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except asyncio.TimeoutError:
        raise RefusalError(408, "that took too long to arrive; try again") from None


async def _json(request: web.Request) -> Json:
    body = await _body(request, "application/json", MAX_MESSAGE_LENGTH)
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(body), dict):
            return fields
    raise LvqError("the request is no JSON object")


def _number(text: str) -> float:
    with suppress(ValueError):
        if abs(number := float(text)) < 2**63:
            return number
    raise LvqError(f"{text[:20]!r} is no number")
