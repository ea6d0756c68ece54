"""All that the server does with the game and its players. One thread at a time may call it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from actors.alphazero.players import PolicyValue
from actors.opponents.baselines import seconds_a_game
from actors.players.history import unmerge_for
from actors.players.player import Player, Uniform
from cluster.serving.seats import require_seat
from cluster.serving.web import views
from cluster.serving.web.limits import Refusal
from cluster.serving.web.open_games import OpenGame
from cluster.serving.web.schemas import MoveAnswer, MoveRequest, ReviewRequest, View
from configs.plan import restore_plan
from games.errors import RulesError, UserError
from games.parsing.moves import parse_move, read_moves
from games.rules import CHANCE, TERMINAL
from league.api.players import LoadedPlayer, Move
from league.evaluation.decisions import decision
from league.evaluation.review import states_along
from league.players import Entrant, StoredMember, to_entrant
from league.rating.elo import ANCHOR
from league.reporting.annotation import Replay, Telling, annotate
from league.reporting.formatting import SEATS
from league.reporting.replays import losses_to
from league.storage.formats import Damaged
from league.storage.members import MemberFile
from league.storage.mixtures import mixture_file
from league.storage.run import Run

_LOADED = 16  # members, and players made of them
_HINT_SIMULATIONS = 200


class Slow(Exception):
    """The request needs a search, which would keep all others waiting."""


class Backend:
    """Players' names are those that `Roster.resolve` gives."""

    def __init__(self, run: Run, quick: bool) -> None:
        """A `quick` one raises `Slow` in place of searching, once it has found the request to be sound."""
        plan = restore_plan(run.manifest(), run.borrowed, here=False)
        self.game, self.baselines = plan.game, {ANCHOR: Uniform(), **plan.baselines}
        self.searches = any(agent.learner_name == "alphazero" for agent in plan.agents)
        self._run, self._quick = run, quick
        self._file, self._player = lru_cache(_LOADED)(self._read), lru_cache(_LOADED)(self._load)
        self._seated = lru_cache(_LOADED)(self._seat)

    def move(self, name: str, request: MoveRequest) -> MoveAnswer:
        player, slow = self._seated(name)
        if slow and self._quick:
            start = None if request.position is None else self.game.from_text(request.position)
            decision(self.game, read_moves(request.moves, self.game, start), start)
            raise Slow
        move = player.move(request.moves, position=request.position, seed=request.seed)
        return MoveAnswer(player=name, **vars(move))

    def warm_up(self, champion: str) -> None:
        """Load what the first requests would wait for: the champion, the kernels and a searching process."""
        played, now = self.start(OpenGame(champion, 0))
        if now.legal:
            self._move_in(played, champion, None)
            self.hint(champion, played)

    def start(self, played: OpenGame) -> tuple[OpenGame, View]:
        self._seated(played.opponent)  # which refuses bad options now, and not at its first move
        return self._advance(replace(played, seat=self._own_seat(played.seat)))

    def view(self, played: OpenGame) -> View:
        return views.view(self.game, played)

    def play(self, played: OpenGame, typed: int | str) -> tuple[OpenGame, View]:
        """The person's move, and all that follow until it is their turn again."""
        legal = {each.action: each.name for each in self._unfinished(played).legal}
        if (move := parse_move(str(typed), legal)) is None:  # `Game.illegal` would tell the moves so far
            raise UserError(f"move {typed} is illegal; legal moves: {', '.join(legal.values())}")
        return self._advance(replace(played, moves=(*played.moves, move)))

    def undo(self, played: OpenGame) -> tuple[OpenGame, View]:
        turns = self.game.turn(states_along(self.game, played.moves))[:-1]
        if not len(own := np.flatnonzero(turns == played.seat)):
            raise Refusal(409, "you have made no move to undo")
        return self._advance(replace(played, moves=played.moves[: own[-1]], resigned=False))

    def hint(self, champion: str, played: OpenGame) -> MoveAnswer:
        """With a search if it has one, whose whole policy is given and not only its best move."""
        self._unfinished(played)
        if isinstance(self._player(champion), PolicyValue):
            champion += f":simulations={_HINT_SIMULATIONS},temperature=1"
        return MoveAnswer(player=champion, **vars(self._move_in(played, champion, None)))

    def review_open(self, champion: str, played: OpenGame) -> Replay:
        if self.game.hidden:
            return views.own_replay(self.game, played)
        table = not self.game.scalar
        names = [played.opponent + f" ({seat})" * table for seat in SEATS[: self.game.players]]
        names[played.seat] = "Your seat" if table else "Your side"
        return self._review(
            champion, Telling(views.seen_moves(self.game, played), names, played.seat), "Your game"
        )

    def review(self, champion: str, request: ReviewRequest) -> Replay:
        self.game.replay(moves := read_moves(request.moves, self.game))
        names = tuple(f"The {seat} player" for seat in SEATS[: self.game.players])
        return self._review(champion, Telling(moves, names, self._own_seat(request.seat)), "A game")

    def losses(self, member: str, baseline: str) -> list[Replay]:
        if self.game.side_count == 1:
            who = "one player, who" if self.game.players == 1 else "one team, which"
            raise UserError(f"{self.game.name} has {who} loses to nobody")
        if self._quick:
            raise Slow
        return losses_to(self.game, *(Entrant(name, self._player(name)) for name in (member, baseline)))

    def _own_seat(self, asked: int) -> int:
        """Either of the first two means a single player's only seat."""
        seat = 0 if asked == self.game.players == 1 else asked
        require_seat(self.game, seat)
        return seat

    def _review(self, champion: str, telling: Telling, title: str) -> Replay:
        if self._quick:
            raise Slow
        return annotate(self.game, telling, self._player(champion), title, "")

    def _unfinished(self, played: OpenGame) -> View:
        if (now := self.view(played)).result:
            raise Refusal(409, "the game is over")
        return now

    def _advance(self, played: OpenGame) -> tuple[OpenGame, View]:
        """Up to the person's next turn. The game's seed decides, so a repeated move gets the same reply."""
        game, state = self.game, self.game.replay(played.moves)
        while (turn := game.turn(state)[0]) not in (played.seat, TERMINAL):
            if turn == CHANCE:
                move = int(
                    game.sample_outcomes(state, np.random.default_rng((played.seed, len(played.moves))))[0]
                )
            else:
                if (answer := self._move_in(played, played.opponent, played.seed)).resigned:
                    played = replace(played, resigned=True)
                    break
                move = answer.action
            state, played = game.step(state, np.array([move])), replace(played, moves=(*played.moves, move))
        return played, self.view(played)

    def _move_in(self, played: OpenGame, name: str, seed: int | None) -> Move:
        player, slow = self._seated(name)
        if slow and self._quick:
            raise Slow
        try:
            return player.move(played.moves, seed=seed)
        except UserError as error:  # no fault of the request's, and its message may show what is hidden
            raise RulesError(f"{name} failed: {error}", played.moves) from None

    def _seat(self, name: str) -> tuple[LoadedPlayer, bool]:
        """And whether it searches."""
        player = self._player(name)
        form, [seated] = unmerge_for(self.game, player)
        slow = player.costly or seconds_a_game(self.game, player) > 0
        return LoadedPlayer(name, self.game.name, form, seated), slow

    def _load(self, name: str) -> Player:
        if name in self.baselines:
            return self.baselines[name]
        member, _, options = name.partition(":")
        return to_entrant(StoredMember(member, self._file(member), options), self.game).player

    def _read(self, name: str) -> MemberFile:
        generation = int(name.rpartition("-")[2])
        [record] = self._run.generations(generation, generation)
        member = next((member for member in record.members if member.name == name), None)
        try:
            return self._run.member(member) if member else mixture_file(self._run, record)
        except Damaged:
            raise Refusal(410, f"{name} cannot be read from the run; thinning may have deleted it") from None
