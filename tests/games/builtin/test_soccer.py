import pytest

from games import CHANCE, SIMULTANEOUS, TERMINAL, load_game
from games.builtin.soccer import DRAW, Pitch, Soccer
from games.exact.equilibrium import equilibrium

UP, DOWN, LEFT, RIGHT, STAND = range(5)
RULES = Soccer()


def step(first, second, ball, actions, leader=0):
    return RULES.play(RULES.play(Pitch((first, second), ball), actions), leader)


def test_the_players_start_in_place_and_toss_for_the_ball():
    start = RULES.start()
    assert (RULES.turn(start), RULES.chance_outcomes(start)) == (CHANCE, [(0, 0.5), (1, 0.5)])
    for ball in (0, 1):
        state = RULES.play(start, ball)
        assert (state.cells, state.ball, RULES.turn(state)) == (((1, 3), (2, 1)), ball, SIMULTANEOUS)


@pytest.mark.parametrize(("action", "cell"), list(enumerate([(0, 3), (2, 3), (1, 2), (1, 4), (1, 3)])))
def test_four_moves_and_standing_still(action, cell):
    assert step((1, 3), (3, 0), 0, (action, STAND)) == Pitch((cell, (3, 0)), 0)


def test_each_step_is_a_draw_one_time_in_ten_and_otherwise_in_random_order():
    chosen = RULES.play(Pitch(ball=0), (UP, UP))
    assert dict(RULES.chance_outcomes(chosen)) == pytest.approx({0: 0.45, 1: 0.45, DRAW: 0.1})
    drawn = RULES.play(chosen, DRAW)
    assert (RULES.turn(drawn), RULES.payoffs(drawn)) == (TERMINAL, (0, 0))


@pytest.mark.parametrize("ball", [0, 1])
@pytest.mark.parametrize("leader", [0, 1])
def test_running_into_the_other_cancels_the_move_and_gives_the_ball_to_the_one_who_stood(ball, leader):
    cells = (1, 2), (1, 1)
    assert step(*cells, ball, (LEFT, STAND), leader) == Pitch(cells, 1)
    assert step(*cells, ball, (STAND, RIGHT), leader) == Pitch(cells, 0)


def test_the_order_decides_who_gets_a_contested_cell():
    assert step((1, 3), (1, 1), 1, (LEFT, RIGHT), leader=0) == Pitch(((1, 2), (1, 1)), 0)
    assert step((1, 3), (1, 1), 0, (LEFT, RIGHT), leader=1) == Pitch(((1, 3), (1, 2)), 1)


def test_a_player_may_follow_into_a_cell_only_once_it_is_left():
    assert step((1, 2), (1, 1), 0, (LEFT, UP), leader=1) == Pitch(((1, 1), (0, 1)), 0)
    assert step((1, 2), (1, 1), 0, (LEFT, UP), leader=0) == Pitch(((1, 2), (0, 1)), 1)


@pytest.mark.parametrize("row", range(4))
def test_goals_are_at_the_far_ends_of_the_two_middle_rows(row):
    for state, payoffs in [
        (step((row, 0), (0, 2), 0, (LEFT, STAND)), (1, -1)),
        (step((0, 2), (row, 4), 1, (STAND, RIGHT)), (-1, 1)),
    ]:
        assert (RULES.turn(state) == TERMINAL) == (row in (1, 2))
        assert RULES.payoffs(state) == (payoffs if row in (1, 2) else (0, 0))


@pytest.mark.parametrize(
    ("cell", "ball", "action"),
    [((0, 0), 0, UP), ((3, 4), 0, DOWN), ((3, 0), 0, LEFT), ((1, 0), 1, LEFT), ((1, 4), 0, RIGHT)],
    ids=["top", "bottom", "beside the goal", "without the ball", "own goal"],
)
def test_other_moves_off_the_pitch_are_cancelled(cell, ball, action):
    assert step(cell, (2, 2), ball, (action, STAND)) == Pitch((cell, (2, 2)), ball)


def test_the_graph_has_cycles_every_placing_and_by_symmetry_no_value():
    game = load_game("soccer")
    assert game.tree.cyclic and game.tree.joint.sum() == 20 * 19 * 2
    solved = equilibrium(game)
    assert abs(solved.value) < 1e-9 and solved.gap < 1e-9
    assert solved.values[game.replay([0])[0]] > 0.01  # the ball is worth having
