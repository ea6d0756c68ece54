"""One seat of a game as a Gymnasium environment, with a fixed player in any others."""

import logging
from typing import Any, Protocol, runtime_checkable

import numpy as np

from actors.opponents.baselines import load_baseline
from actors.players.player import Player
from actors.players.transcripts import Transcripts
from games.errors import UserError, format_moves
from games.game import Array, Game
from games.loading import load_game
from games.rules import CHANCE, TERMINAL

try:
    import gymnasium
except ImportError:
    raise UserError("GameEnv needs Gymnasium: pip install gymnasium") from None

PATIENCE = 100  # illegal actions in a row that truncate an episode

log = logging.getLogger("selfplay")


@runtime_checkable
class _Loaded(Protocol):
    """What `league.load_player` returns."""

    def to_player(self, game: Game) -> Player: ...


class GameEnv(gymnasium.Env[Array, np.int64]):
    """An episode is a game. `seat=None` draws the agent's seat anew for each one.

    The `opponent` plays every other seat, those of the agent's partners too.

    The reward is the change in the agent's true payoff. `info["action_mask"]` is 1 for legal actions.
    An illegal action is not played: the position stays, the reward is 0 and `info["illegal_action"]` is
    true. With `strict`, it raises ValueError instead. The observation of a finished game is all zeros.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(
        self,
        game: str | Game,
        opponent: str | Player | _Loaded = "random",
        seat: int | None = None,
        *,
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.game = load_game(game) if isinstance(game, str) else game
        if seat not in (None, *range(self.game.players)):
            raise UserError(f"seat must be {format_moves(range(self.game.players))} or None, not {seat!r}")
        if render_mode not in (None, "ansi"):
            raise UserError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        if not self.game.observation_size:
            raise UserError(f"{self.game.name} is too large for one-hot observations; give it an observe()")
        if isinstance(opponent, str):
            opponent = load_baseline(opponent, self.game)[0]
        self.opponent = opponent.to_player(self.game) if isinstance(opponent, _Loaded) else opponent
        self.render_mode, self._wanted_seat, self._strict = render_mode, seat, strict
        largest = float(np.finfo(np.float32).max)  # rules promise only finite numbers
        self.observation_space = gymnasium.spaces.Box(-largest, largest, (self.game.observation_size,))
        self.action_space = gymnasium.spaces.Discrete(self.game.actions)
        self._state, self._transcript = self.game.start(1), Transcripts(self.game, [], None)
        self._seat, self._paid, self._refused = 0, 0.0, 0
        self._playing = self._warned = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(self.game.players))
        self._seat = drawn if self._wanted_seat is None else self._wanted_seat
        self._state, self._paid, self._refused, self._playing = self.game.start(1), 0.0, 0, True
        self._transcript.close()
        self._transcript = Transcripts(self.game, [self.opponent], [()])
        self._wait_for_turn()
        return self._observation(), self._info()

    def step(self, action: np.int64) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("call reset() to start a game")
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action; they are 0 to {self.game.actions - 1}")
        if not self.action_masks()[action]:
            self._refuse(int(action))
            return self._observation(), 0.0, False, not self._playing, self._info()
        self._refused = 0
        if not self._over():  # a game can end before the agent's first turn, and any action collects it
            self._play(np.array([action], np.int64))
            self._wait_for_turn()
        payoff = float(self.game.payoff_of(self._state, self._seat)[0])
        reward, self._paid, self._playing = payoff - self._paid + 0.0, payoff, not self._over()
        return self._observation(), reward, self._over(), False, self._info()

    def render(self) -> Any:
        """The whole state as text, hidden parts included."""
        return self.game.render(self._state)[0] if self.render_mode else None

    def close(self) -> None:
        self._transcript.close()

    def action_masks(self) -> Array:
        """bool [actions]: true where legal, under the name that maskable learners look for."""
        return np.ones(self.game.actions, bool) if self._over() else self.game.legal(self._state)[0]

    def _refuse(self, action: int) -> None:
        problem = f"action {action} is illegal; legal: {format_moves(np.flatnonzero(self.action_masks()))}"
        if self._strict:
            raise ValueError(problem)
        if not self._warned:
            log.warning("%s. Illegal actions are not played; info['action_mask'] marks the others", problem)
        self._refused += 1
        self._warned, self._playing = True, self._refused < PATIENCE

    def _wait_for_turn(self) -> None:
        while (turn := self.game.turn(self._state)[0]) not in (self._seat, TERMINAL):
            if turn == CHANCE:
                move = self.game.sample_outcomes(self._state, self.np_random)
            else:
                move = self._transcript.act(self.opponent, [0], self._state, self.np_random).actions
            self._play(move)

    def _play(self, move: Array) -> None:
        self._state = self.game.step(self._state, move)
        self._transcript.add([0], move)

    def _over(self) -> bool:
        return bool(self.game.turn(self._state)[0] == TERMINAL)

    def _observation(self) -> Array:
        if self._over():
            return np.zeros(self.game.observation_size, np.float32)
        return np.array(self.game.observe(self._state)[0])

    def _info(self) -> dict[str, Any]:
        mask = self.action_masks().astype(np.int8)  # as `action_space.sample(mask)` wants it
        return {"action_mask": mask, "illegal_action": self._refused > 0, "seat": self._seat}


gymnasium.register("SelfplayLeague-v0", entry_point=f"{__name__}:GameEnv")
