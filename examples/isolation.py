"""Knights' isolation for two to eight players, as fast rules.

selfplay train game=examples/isolation.py:Isolation:players=3 learner=alphazero

Each player puts a knight on any free cell, and from then on moves it as in chess. No cell may be visited
twice. Whoever cannot move is out, and the payoffs go by finishing order, in even steps from -1 to 1.
"""

from games import TERMINAL, FastRules, GameSpec

TURN, OUT = 0, 1  # a state starts with the player to move and how many are out


class Isolation(FastRules):
    """After those, a state holds each player's cell, then each one's place, and then the visited cells."""

    def __init__(self, players: int = 3, size: int = 6):
        if not 2 <= players <= size * size <= 121:
            raise ValueError("there must be two or more players, a cell for each, and a size of at most 11")
        self.players, self.size, self.actions = players, size, size * size
        self.knights, self.places, self.visited = 2, 2 + players, 2 + 2 * players
        self.state_size, self.observation_size = self.visited + self.actions, (players + 1) * self.actions
        self.spec = GameSpec(
            board=(players + 1, size, size),
            symmetries="square",
            action_names=[f"{column}{row + 1}" for row in range(size) for column in "abcdefghijk"[:size]],
        )

    def start(self, state):
        state[self.knights : self.places] = -1  # not on the board yet

    def turn(self, state):
        return TERMINAL if state[OUT] == self.players - 1 else state[TURN]

    def legal(self, state, player, mask):
        for cell in range(self.actions):
            mask[cell] = self.reaches(state, player, cell)

    def play(self, state, move):
        state[self.knights + state[TURN]], state[self.visited + move] = move, 1
        while state[OUT] < self.players - 1:
            player = state[TURN] = (state[TURN] + 1) % self.players
            if not state[self.places + player]:
                if self.mobility(state, player):
                    return
                state[OUT] += 1
                state[self.places + player] = state[OUT]  # 1 for the first one out

    def payoffs(self, state, payoffs):
        for player in range(self.players):
            payoffs[player] = self.prize(state[self.places + player] or self.players)

    def evaluate(self, state, values):
        """Those who are still in can expect a middling place, and a better one the more moves they have."""
        for player in range(self.players):
            hope = min(self.mobility(state, player), 8) / 9 * (self.players - state[OUT] - 1)
            place = state[self.places + player]
            values[player] = self.prize(place if place else state[OUT] + 1 + hope)

    def observe(self, state, player, observation):
        """A plane for each knight that is still in, from the mover's on, and one of the visited cells."""
        for plane in range(self.players):
            other = (player + plane) % self.players
            if state[self.knights + other] >= 0 and not state[self.places + other]:
                observation[plane * self.actions + state[self.knights + other]] = 1
        for cell in range(self.actions):
            observation[self.players * self.actions + cell] = state[self.visited + cell]

    def render(self, state):
        marks = ["#" if visited else "." for visited in state[self.visited :]]
        for player, cell in enumerate(state[self.knights : self.places]):
            if cell >= 0 and not state[self.places + player]:
                marks[cell] = str(player)
        rows = (" ".join(marks[row * self.size : (row + 1) * self.size]) for row in range(self.size))
        lines = [f"{number:2} {row}" for number, row in enumerate(rows, 1)]
        return "\n".join(["   " + " ".join("abcdefghijk"[: self.size]), *lines])

    def reaches(self, state, player, cell):
        knight = state[self.knights + player]
        rows, columns = cell // self.size - knight // self.size, cell % self.size - knight % self.size
        return not state[self.visited + cell] and (knight < 0 or abs(rows * columns) == 2)

    def mobility(self, state, player):
        moves = 0
        for cell in range(self.actions):
            moves += self.reaches(state, player, cell)
        return moves

    def prize(self, place):
        return (2 * place - self.players - 1) / (self.players - 1)
