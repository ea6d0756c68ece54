"""Fast twins of the games in `table_games.py`, and mistakes that their authors could make."""

from games import CHANCE, SIMULTANEOUS, TERMINAL, FastRules, GameSpec


class Nim(FastRules):
    """A state is the stones that are left, and the seat to move."""

    actions, state_size = 3, 2

    def __init__(self, players=3, stones=10, teams=False, total=1):
        self.players, self.stones, self.sides = players, stones, 2 if teams else players
        self.spec = GameSpec(teams=[range(0, players, 2), range(1, players, 2)] if teams else None)
        self.payoff_sum = total

    def start(self, state):
        state[0] = self.stones

    def turn(self, state):
        return state[1] if state[0] else TERMINAL

    def legal(self, state, player, mask):
        mask[: state[0]] = True

    def play(self, state, move):
        state[0], state[1] = state[0] - move - 1, (state[1] + 1) % self.players

    def payoffs(self, state, payoffs):
        winner = (state[1] - 1) % self.players
        for seat in range(self.players):
            payoffs[seat] = seat % self.sides == winner % self.sides

    def evaluate(self, state, values):
        values[state[1]] = 1


class Unique(FastRules):
    """A state is the round, and then what each seat has won."""

    actions, payoff_sum = 3, None

    def __init__(self, players=3, rounds=2, limit=0):
        self.players, self.rounds = players, rounds
        self.state_size, self.observation_size = 1 + players, 1 + 2 * players
        self.spec = GameSpec(
            intermediate_rewards=True,
            max_moves=limit or None,
            to_text=lambda state: " ".join(map(str, state)),
            from_text=lambda text: list(map(int, text.split())),
        )

    def turn(self, state):
        return SIMULTANEOUS if state[0] < self.rounds else TERMINAL

    def legal(self, state, player, mask):
        for action in range(3):
            mask[action] = action < 2 or player != 1 or state[2] == 0

    def play_simultaneous(self, state, actions):
        state[0] += 1
        for seat in range(self.players):
            alike = 0
            for action in actions:
                alike += action == actions[seat]
            state[1 + seat] += (actions[seat] + 1) * (alike == 1)

    def payoffs(self, state, payoffs):
        for seat in range(self.players):
            payoffs[seat] = state[1 + seat]

    def observe(self, state, player, observation):
        for cell in range(self.state_size):
            observation[cell] = state[cell]
        observation[self.state_size + player] = 1


class Signals(FastRules):
    """A state is the number of moves so far, and those moves."""

    actions, players, outcomes, state_size = 4, 4, 4, 6
    spec = GameSpec(teams=[(0, 2), (1, 3)])

    def turn(self, state):
        return CHANCE if not state[0] else state[0] - 1 if state[0] < 5 else TERMINAL

    def chance_outcomes(self, state, probs):
        probs[:] = 0.25

    def legal(self, state, player, mask):
        mask[: 2 if player < 2 else 4] = True

    def play(self, state, move):
        state[1 + state[0]] = move
        state[0] += 1

    def payoffs(self, state, payoffs):
        for seat in range(4):
            wrong = state[1] ^ state[4 + seat % 2]
            payoffs[seat] = 2 - wrong % 2 - wrong // 2

    def information(self, state, player, view):
        if player < 2:
            view[0] = state[1] >> player & 1
        else:
            view[0], view[1] = state[2], state[3]


class Dilemma(FastRules):
    """A state is 1 more than each action. It has `information`, and so its states are histories."""

    actions, state_size, payoff_sum = 2, 2, None
    prizes = ((3, 0), (5, 1))

    def turn(self, state):
        return TERMINAL if state[0] else SIMULTANEOUS

    def legal(self, state, player, mask):
        mask[:] = True

    def play_simultaneous(self, state, actions):
        state[0], state[1] = actions[0] + 1, actions[1] + 1

    def payoffs(self, state, payoffs):
        for seat in range(2):
            payoffs[seat] = self.prizes[state[seat] - 1][state[1 - seat] - 1]

    def information(self, state, player, view):
        view[0], view[1] = state[0], state[1]


class Pennies(Dilemma):
    """Zero-sum, with one payoff. Matching actions win 1 or 2, and a mismatch loses 1."""

    payoff_sum = 0

    def payoff(self, state):
        return state[0] if state[0] == state[1] else -1


class OnePayoff(FastRules):
    actions, state_size, players = 2, 2, 3
    turn, legal, play, payoff = Nim.turn, Nim.legal, Nim.play, Pennies.payoff


class PlainPayoffs(Nim):
    def payoffs(self, state):
        return 1, 0, 0


class OneEvaluation(Nim):
    def evaluate(self, state):
        return 0


class Returning(Nim):
    def payoffs(self, state, payoffs):
        return 1, 0, 0


class Rebinding(Nim):
    def payoffs(self, state, payoffs):
        payoffs = state[:]  # noqa: F841


class Selfish(Nim):
    def payoffs(self, state, payoffs):
        payoffs[state[1]] = 1


class AllAtOnce(Nim):
    def turn(self, state):
        return SIMULTANEOUS


class InTurn(Unique):
    def turn(self, state):
        return 0


class FromOne(Nim):
    def turn(self, state):
        return state[1] + 1


class Scribbling(Unique):
    def legal(self, state, player, mask):
        state[1] += player == 2
        mask[:] = True
