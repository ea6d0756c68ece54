"""The HTTP API. A route's docstring is its entry on the OpenAPI page."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter

from cluster.serving.web.backend import Backend
from cluster.serving.web.limits import Refusal
from cluster.serving.web.open_games import OpenGame, OpenGames
from cluster.serving.web.roster import Roster
from cluster.serving.web.schemas import (
    Listed,
    MoveAnswer,
    MoveRequest,
    NewGame,
    Play,
    Players,
    Problem,
    ReviewRequest,
    View,
)
from cluster.serving.web.workers import Workers
from games.errors import unknown
from league.reporting.annotation import Replay


def routes(name: str, roster: Roster, workers: Workers) -> APIRouter:
    api = APIRouter(prefix="/v1", responses={"4XX": {"model": Problem}})
    games, game = OpenGames(), workers.backend.game

    async def change(id: str, method: Callable[..., tuple[OpenGame, View]], *arguments: Any) -> View:
        async with games.changing(id) as slot:
            slot.game, view = await workers.call(method, slot.game, *arguments)
        return view

    @api.post("/move")
    async def move(request: MoveRequest) -> MoveAnswer:
        """A player's move after some moves, or in a position. The server remembers nothing of it."""
        return await workers.call(Backend.move, roster.resolve(request.player), request)

    @api.get("/players")
    async def players() -> Players:
        """Whom a request may name."""
        now, levels = roster.now, roster.levels
        return Players(
            run=name,
            game=game.name,
            seats=game.players,
            teams=list(map(list, game.teams)),
            champion=now.names.get("champion"),
            members=now.members,
            levels=None if levels is None else [Listed(name=key, note=who) for key, who in levels.items()],
            baselines=[Listed(name=baseline) for baseline in roster.baselines],
            simulations=roster.simulations * workers.backend.searches,
        )

    @api.post("/games", status_code=201)
    async def open_game(request: NewGame) -> View:
        """Start a game against a player. The server deals, and plays every other seat until your turn."""
        games.add(new := OpenGame(roster.resolve(request.player), request.seat))
        try:
            return await change(new.id, Backend.start)
        except BaseException:
            games.remove(new.id)
            raise

    @api.get("/games/{id}")
    async def view_game(id: str) -> View:
        """An open game, with only what your seat may see."""
        return await workers.call(Backend.view, games.get(id))

    @api.post("/games/{id}/moves")
    async def play(id: str, request: Play) -> View:
        """Make your move. The answer comes when it is your turn again, or the game is over."""
        return await change(id, Backend.play, request.move)

    @api.post("/games/{id}/undo")
    async def undo(id: str) -> View:
        """Take back your last move, and all that followed it."""
        return await change(id, Backend.undo)

    @api.get("/games/{id}/hint")
    async def hint(id: str) -> MoveAnswer:
        """What the champion would do in your place."""
        return await workers.call(Backend.hint, roster.resolve("champion"), games.get(id))

    @api.get("/games/{id}/review")
    async def review_game(id: str) -> Replay:
        """The game so far, move by move, with values and better moves."""
        return await workers.call(Backend.review_open, roster.rated_champion(), games.get(id))

    @api.delete("/games/{id}", status_code=204)
    async def close_game(id: str) -> None:
        """Close a game, which makes room for another."""
        games.remove(id)

    @api.post("/review")
    async def review(request: ReviewRequest) -> Replay:
        """Any game, move by move, with values and better moves."""
        return await workers.call(Backend.review, roster.rated_champion(), request)

    @api.get("/losses")
    async def losses(baseline: str) -> list[Replay]:
        """Of 40 new games against a baseline, one that the champion lost in each seat, if it lost any."""
        if baseline not in roster.baselines:
            raise Refusal(404, unknown("baseline", baseline[:200], roster.baselines))
        return await workers.call(Backend.losses, roster.rated_champion(), baseline)

    return api
