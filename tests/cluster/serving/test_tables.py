"""The server in games where each seat has its own payoff."""

from collections import defaultdict

import numpy as np
import pytest

from cluster.serving.web.backend import Backend
from cluster.serving.web.open_games import OpenGame
from cluster.serving.web.schemas import ReviewRequest
from cluster.serving.web.views import own_replay, view
from games import UserError, load_game
from games.validation.random_games import random_games
from tests.support import table_games
from tests.support.small_runs import train

TABLES = table_games.__file__
TEAM_NIM = f"{TABLES}:Nim:players=4,teams=true"


@pytest.mark.parametrize("name", ["kuhn_poker:players=3", "Signals", "Unique:players=4"])
def test_games_that_a_seat_cannot_tell_apart_are_sent_alike(name):
    game = load_game(name if name.islower() else f"{TABLES}:{name}", 0)
    sent, lines = defaultdict(set), defaultdict(set)
    for states, moves in random_games(game, 20):
        for ply in np.flatnonzero(game.turn(states) >= 0):
            played = OpenGame("random", int(game.turn(states)[ply]), "id", 0, tuple(moves[:ply].tolist()))
            key = int(game.keys(states[ply : ply + 1])[0]) if game.hidden else played.moves[: ply // 4 * 4]
            shown = view(game, played).model_dump_json() + str(game.hidden and own_replay(game, played))
            sent[played.seat, key].add(shown)
            lines[played.seat, key].add(played.moves)
    assert max(map(len, lines.values())) > 1 and max(map(len, sent.values())) == 1


def test_moves_are_labelled_by_seat_and_the_end_has_every_payoff():
    end = view(load_game(TEAM_NIM, 0), OpenGame("random", 1, "id", 0, (2, 2, 2, 0)))
    assert [(move.seat, move.by) for move in end.log] == list(
        enumerate(["opponent", "you", "opponent", "partner"])
    )
    assert (end.payoff, end.payoffs, end.result, end.board) == (1, [0, 1, 0, 1], "Your team wins.", None)


def test_a_game_is_played_undone_and_reviewed_from_the_last_seat(tmp_path):
    settings = f"game={TEAM_NIM}", "generations=1", "league.baselines=[random]"
    backend = Backend(train(tmp_path / "run", *settings), quick=False)
    played, first = backend.start(OpenGame("random", 3, seed=0))
    assert [move.seat for move in first.log] == [0, 1, 2]
    assert backend.hint("main-1", played).action in [move.action for move in first.legal]
    played, _ = backend.play(played, 0)
    assert backend.undo(played)[1] == first
    replay = backend.review("main-1", ReviewRequest(moves="2,2,2,0", seat=3))
    assert "not judged" in replay.method and not any(step.note for step in replay.steps)
    assert [step.own for step in replay.steps[1:5]] == [False, False, False, True]
    with pytest.raises(UserError, match="no fifth seat"):
        backend.start(OpenGame("random", 4))
