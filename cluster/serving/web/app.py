"""The web application: the API, its errors, the pages, and the tasks that follow the run."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader

import league.reporting.html
from cluster.serving.web.backend import Backend
from cluster.serving.web.guards import Guards
from cluster.serving.web.limits import Refusal
from cluster.serving.web.roster import Roster
from cluster.serving.web.routes import routes
from cluster.serving.web.workers import Workers
from games.errors import RulesError, StateError, UserError
from games.plugins.watchdog import Stuck
from league.reporting.tables import run_name
from league.secrets import redact
from league.storage.run import Run

_FOLLOW_SECONDS = 2
_OWN, _SHARED = Path(__file__).with_name("static"), Path(league.reporting.html.__file__).parent
_ASSETS = {"page.css": _OWN, "page.js": _OWN, "review.js": _OWN, "board.css": _SHARED, "board.js": _SHARED}
_PAGE = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}

log = logging.getLogger("selfplay")


def create_app(run: Run, token: str | None, levels: int, simulations: int) -> FastAPI:
    workers = Workers(run)
    roster = Roster(run, list(workers.backend.baselines), simulations)
    roster.refresh()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = asyncio.create_task(_follow(roster)), asyncio.create_task(_prepare(roster, workers, levels))
        yield
        for task in tasks:
            task.cancel()
        workers.close()

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(title="selfplay serve", version="1", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.include_router(routes(run_name(run), roster, workers))
    app.add_middleware(Guards, token=token)
    for kind in (Refusal, UserError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)

    @app.get("/healthz")
    async def health() -> dict[str, str | int]:
        """It answers while searches run, and needs no token."""
        return {"status": "ok", "generation": roster.now.generation}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_OWN / "page.html", headers=_PAGE)

    @app.get("/docs", include_in_schema=False)
    async def documentation() -> HTMLResponse:
        return HTMLResponse(_templates().get_template("api.html").render(app.openapi()), headers=_PAGE)

    @app.get("/static/{name}", include_in_schema=False)
    async def asset(name: str) -> FileResponse:
        if name not in _ASSETS:
            raise Refusal(404, "no such file")
        return FileResponse(_ASSETS[name] / name, headers={"Cache-Control": "no-cache"})

    return app


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, Refusal):
        status, detail = error.status, error.reason
    elif isinstance(error, RequestValidationError):
        status, detail = 422, _describe(error)
    elif isinstance(error, RulesError | StateError | Stuck):  # they list moves, which may be secret
        log.error("%s: %s", request.url.path, error)
        status, detail = 500, "the game's rules or a player failed; the server's log says how"
    else:
        status, detail = 422, redact(str(error))
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def _describe(error: RequestValidationError) -> str:
    if isinstance(error.body, bytes):
        return "send a JSON object, with the header `Content-Type: application/json`"
    if (first := error.errors()[0])["type"] == "json_invalid":
        return f"the body is not JSON, from character {first['loc'][1]} on"
    problems = [
        f"{'.'.join(map(str, each['loc'][1:2] or ['body']))}: {each['msg']}" for each in error.errors()
    ]
    return "; ".join(list(dict.fromkeys(problems))[:5])


async def _follow(roster: Roster) -> None:
    told = ""
    while True:
        await asyncio.sleep(_FOLLOW_SECONDS)
        try:
            await asyncio.to_thread(roster.refresh)
        except (UserError, OSError) as error:
            if told != (told := str(error)):
                log.warning("the run cannot be read, so its players stay as they were: %s", error)


async def _prepare(roster: Roster, workers: Workers, levels: int) -> None:
    """What would make a first request slow, and then the levels."""
    roster.levels = None if levels else {}
    while not roster.now.names:
        await asyncio.sleep(_FOLLOW_SECONDS)
    try:
        await workers.call(Backend.warm_up, roster.resolve("champion"))
        names = await workers.levels(levels) if levels else []
    except Exception as error:  # the other players are served all the same
        log.warning("there are no levels, since the champion could not be played: %s", error)
        names = []
    roster.levels = {f"level-{number}": name for number, name in enumerate(names, 1)}


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("cluster.serving.web", "static"), autoescape=True)
