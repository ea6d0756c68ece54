"""Our rules and OpenSpiel's, side by side through random games."""

import random

import pyspiel
import pytest

from games import CHANCE, SIMULTANEOUS, TERMINAL
from games.loading import load_rules

_HIDDEN_BIDS = "imp_info=True,points_order=descending"
PAIRS = {
    "tic_tac_toe": "tic_tac_toe",
    "kuhn_poker": "kuhn_poker",
    "leduc_poker": "leduc_poker",
    "liars_dice": "liars_dice",
    "liars_dice:dice=2,sides=5": "liars_dice(numdice=2,dice_sides=5)",
    "liars_dice:dice=3,sides=4": "liars_dice(numdice=3,dice_sides=4)",
    "goofspiel:cards=2": f"goofspiel(num_cards=2,{_HIDDEN_BIDS})",
    "goofspiel:cards=6": f"goofspiel(num_cards=6,{_HIDDEN_BIDS})",
    **{f"kuhn_poker:players={n}": f"kuhn_poker(players={n})" for n in (3, 4, 8)},
    **{f"leduc_poker:players={n}": f"leduc_poker(players={n})" for n in (3, 4, 8)},
    **{
        f"goofspiel:cards=5,players={n}": f"goofspiel(num_cards=5,players={n},{_HIDDEN_BIDS})"
        for n in (3, 4, 8)
    },
    "oshi_zumo": "oshi_zumo(coins=10,size=3,min_bid=1)",
    "oshi_zumo:coins=20,size=1": "oshi_zumo(coins=20,size=1,min_bid=1)",
    "rock_paper_scissors": "matrix_rps",
}


@pytest.mark.parametrize(("name", "theirs"), PAIRS.items())
def test_the_same_moves_chances_information_and_payoffs(name, theirs):
    rules, other, rng = load_rules(name).rules, pyspiel.load_game(theirs), random.Random(0)
    assert (rules.actions, rules.players) == (other.num_distinct_actions(), other.num_players())
    to_theirs, to_ours = {}, {}
    for _ in range(2000 if rules.players == 2 else 600 // rules.players):
        state, twin = rules.start(), other.new_initial_state()
        while (turn := rules.turn(state)) != TERMINAL:
            assert turn == twin.current_player()
            if turn == CHANCE:
                assert dict(rules.chance_outcomes(state)) == pytest.approx(dict(twin.chance_outcomes()))
                chosen = [rng.choice(twin.legal_actions())]
            else:
                chosen = []
                for player in range(rules.players) if turn == SIMULTANEOUS else (turn,):
                    assert list(rules.legal(state, player)) == twin.legal_actions(player)
                    chosen.append(rng.choice(twin.legal_actions(player)))
                    if hasattr(rules, "information"):
                        ours = player, rules.information(state, player)
                        their = player, twin.information_state_string(player)
                        assert to_theirs.setdefault(ours, their) == their
                        assert to_ours.setdefault(their, ours) == ours
            if turn == SIMULTANEOUS:
                state = rules.play(state, tuple(chosen))
                twin.apply_actions(chosen)
            else:
                state = rules.play(state, chosen[0])
                twin.apply_action(chosen[0])
        assert twin.is_terminal()
        assert list(rules.payoffs(state)) == pytest.approx(twin.returns(), abs=1e-12)
