"""The dice game Pig, as fast rules with chance.

selfplay train examples/pig.yaml

A player rolls a die as often as they dare, and then holds to bank what they rolled. A 1 ends the turn and
loses those rolls. Here it still banks one point, so that every game ends. The first to reach the goal wins.
"""

from games import CHANCE, TERMINAL, FastRules, GameSpec

ROLL, HOLD = 0, 1
SEAT, AT_STAKE, DECIDING = 2, 3, 4  # a state starts with the two players' banked points


class Pig(FastRules):
    actions = 2
    outcomes = 6
    state_size = 5
    observation_size = 3
    dtype = "int16"
    spec = GameSpec(action_names=["roll", "hold"])

    def __init__(self, goal: int = 50):
        self.goal = goal

    def turn(self, state):
        if max(state[0], state[1]) >= self.goal:
            return TERMINAL
        return state[SEAT] if state[DECIDING] else CHANCE

    def legal(self, state, player, mask):
        mask[:] = True

    def chance_outcomes(self, state, probs):
        probs[:] = 1 / 6

    def play(self, state, move):
        if state[DECIDING]:
            state[DECIDING] = 0
            if move == HOLD:
                self.bank(state, state[AT_STAKE])
        elif move == 0:  # outcomes count from 0, so this is a 1
            self.bank(state, 1)
        elif state[state[SEAT]] + state[AT_STAKE] + move + 1 >= self.goal:
            self.bank(state, self.goal - state[state[SEAT]])
        else:
            state[AT_STAKE] += move + 1
            state[DECIDING] = 1

    def bank(self, state, points):
        state[state[SEAT]] += points
        state[SEAT], state[AT_STAKE], state[DECIDING] = 1 - state[SEAT], 0, 0

    def payoff(self, state):
        return 1 if state[0] >= self.goal else -1

    def observe(self, state, player, observation):
        observation[0] = state[player] / self.goal
        observation[1] = state[1 - player] / self.goal
        observation[2] = state[AT_STAKE] / self.goal

    def render(self, state):
        return f"{state[0]} to {state[1]}, and player {state[SEAT]} has {state[AT_STAKE]} at stake"
