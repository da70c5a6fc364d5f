"""The web application: its files, its API, and the guards in front of both."""

import importlib.util
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from scrimmage.errors import InputError, ScrimmageError

from .api import Jobs, Reply, comparing, playing, watching
from .catalogue import Catalogue
from .comparison import Comparison
from .library import Library
from .lobby import Lobby
from .services import Services

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 16 << 10
HEADERS = {
    # Plotly styles its charts inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

log = logging.getLogger(__name__)


def _plotly() -> Path:
    """The chart library, from its installed package."""
    spec = importlib.util.find_spec("plotly")
    if not (spec and spec.origin):
        raise ScrimmageError("the plotly package is not installed")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def _refusal(request: Request) -> Response | None:
    """Another site may link to the page, but not call its API."""
    headers = request.headers
    own = f"http://{headers['host']}"
    elsewhere = request.url.path.startswith("/api") and headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if elsewhere or headers.get("origin", own) != own:
        return Reply({"error": "requests from other sites are refused"}, 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return Reply({"error": "a request must state its length, and the limit is 16 KiB"}, 413)
    return None


def create_app(
    library: Library, services: Services, lobby: Lobby, catalogue: Catalogue, comparison: Comparison, hosts: list[str]
) -> FastAPI:
    app, plotly = FastAPI(openapi_url=None), _plotly()

    @app.middleware("http")
    async def guard(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = _refusal(request) or await handle(request)
        except (ScrimmageError, OSError) as error:
            status = getattr(error, "http_status", 400 if isinstance(error, InputError) else 503)
            response = Reply({"error": library.worded(error)}, status)
        except Exception as error:
            log.exception("%s failed", request.url.path)
            response = Reply({"error": f"the server failed: {error!r}"}, 500)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return Reply({"error": f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}"}, 400)

    @app.get("/plotly.min.js")
    async def charts() -> Response:
        return FileResponse(plotly)

    job = Jobs()
    app.include_router(comparing(library, catalogue, comparison), prefix="/api")
    app.include_router(watching(library, services, job), prefix="/api")
    app.include_router(playing(lobby, services, job), prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    return app
