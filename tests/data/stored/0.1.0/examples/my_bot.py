"""Two bots of your own. Name one wherever a player is wanted:

    selfplay evaluate examples/my_bot.py:Central --game connect_four
    selfplay evaluate examples/my_bot.py:Bluffer:bluff=0.25 --game kuhn_poker

A view has `seat`, `legal`, `information` (text) and `observation` (numbers), and in a game that hides
nothing, `state` and `rules`. One instance plays many games at once, so keep no memory between moves.
"""


class Central:
    """For any game: usually the middle legal move, and sometimes a random one."""

    def __init__(self, noise: float = 0.1):
        self.noise = noise

    def act(self, view, rng):
        if rng.random() < self.noise:
            return rng.choice(view.legal)
        return view.legal[len(view.legal) // 2]


class Bluffer:
    """For Kuhn poker. It states its probabilities, so its exploitability is found exactly."""

    def __init__(self, bluff: float = 1 / 3):
        self.bluff = bluff

    def probabilities(self, view):
        card, _, bets = view.information.partition(" ")
        if bets.endswith("b"):
            bet = {"J": 0, "Q": 1 / 3, "K": 1}[card]  # facing a bet, to bet is to call
        else:
            bet = {"J": self.bluff, "Q": 0, "K": 1}[card]
        return {0: 1 - bet, 1: bet}
