"""The server of a review: one page and one video, for one browser on this machine."""

import secrets
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, Gone, HTTPException, NotFound
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.utils import send_file

from sepose.errors import InputError

VIDEO = "video.mp4"
_LOOPBACK = "127.0.0.1"
_LONGEST_EDIT = 1 << 16
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FINISHED = "The review has ended, and every edit is saved. You can close this page."


class Editable(Protocol):
    """An edit that cannot be made raises `InputError`, and changes nothing."""

    def page(self) -> str: ...
    def add(self, line: str) -> None: ...
    def withdraw(self, line: str) -> None: ...
    def undo(self) -> None: ...


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: Any) -> None:
        pass


class Server:
    """Only whoever has `address` can see the page, and only that page can send an edit."""

    def __init__(self, review: Editable, video: Path | None) -> None:
        self._review, self._video, self._token = review, video, secrets.token_urlsafe(24)
        self._one_at_a_time, self._ended = threading.Lock(), False
        self._http = make_server(_LOOPBACK, 0, self, threaded=True, request_handler=_Quiet)
        self._host = f"{_LOOPBACK}:{self._http.port}"
        self.address = f"http://{self._host}/{self._token}/"

    def serve(self) -> None:
        """Until Finish or Ctrl-C, and then until an edit that is under way has been made."""
        self._http.serve_forever()
        with self._one_at_a_time:
            self._ended = True

    def __call__(self, environ: dict, start_response: Callable) -> Iterable[bytes]:
        request = Request(environ)
        request.max_content_length = _LONGEST_EDIT
        try:
            response = self._answer(request)
        except HTTPException as error:
            response = Response(error.description, error.code)
        except (InputError, OSError) as error:
            response = Response(str(error).encode(errors="replace"), 400)
        response.headers.update(_HEADERS)
        return response(environ, start_response)

    def _answer(self, request: Request) -> Response:
        token, _, name = request.path[1:].partition("/")
        # Another site can point its own name at this machine, but cannot then send our Host.
        ours = secrets.compare_digest(token.encode(), self._token.encode())
        if not ours or request.headers.get("Host") != self._host:
            raise Forbidden("Open the address that sepose review printed.")
        if request.method == "GET" and name == VIDEO and self._video:
            return send_file(self._video, request.environ, "video/mp4", conditional=True)
        if request.method == "POST" and request.origin != f"http://{self._host}":
            raise Forbidden("Edits are taken only from the page of this review.")
        line = request.get_data(as_text=True)
        with self._one_at_a_time:
            if self._ended:
                raise Gone("The review has ended, so that was not saved. Run sepose review again.")
            match request.method, name:
                case "GET", "":
                    pass
                case "POST", "add":
                    self._review.add(line)
                case "POST", "withdraw":
                    self._review.withdraw(line)
                case "POST", "undo":
                    self._review.undo()
                case "POST", "finish":
                    response = Response(_FINISHED)
                    response.call_on_close(self._http.shutdown)
                    return response
                case _:
                    raise NotFound("A review has only its page and its video.")
            return Response(self._review.page().encode(errors="replace"), mimetype="text/html")
