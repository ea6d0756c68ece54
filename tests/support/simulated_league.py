"""Leagues whose truth is known, rated by the real panel and fit. No game is played: scores are drawn."""

from dataclasses import replace

import numpy as np

from league.rating.elo import Z95
from league.rating.intervals import score_interval
from league.rating.logged import logged_elo
from league.rating.panel import Panel
from league.rating.playoff import playoff_games, playoff_pairs
from league.rating.standings import Standings
from league.storage.records import Member, Pairing

BASELINES = {"random": 0.0, "minimax:depth=2": 600.0}
GAMES = 400


class SimulatedLeague:
    """A player has an Elo and a style, an angle. It gains up to `spin` Elo on styles behind its own."""

    def __init__(self, seed, spin=0.0):
        self.standings, self.rng, self.spin = Standings(), np.random.default_rng(seed), spin
        self.elo, self.style = dict(BASELINES), {}

    def chance(self, player, opponent):
        turn = self.style[player] - self.style.get(opponent, self.style[player])
        return 1 / (1 + 10 ** ((self.elo[opponent] - self.elo[player] - self.spin * np.sin(turn)) / 400))

    def play(self, player, opponent, games=GAMES):
        pairs = self.rng.binomial(2, self.chance(player, opponent), games // 2) / 2
        score, (low, high) = float(pairs.mean()), score_interval(pairs, len(pairs))
        tally = score, 0.0, 1 - score, 2 * score - 1
        return Pairing(
            player, opponent, score, games, ((high - low) / 2 / Z95) ** 2, *tally, (low, high), games
        )

    def add(self, elo, style=0.0):
        """The next generation's member, whose hash is its name."""
        standings, panel = self.standings, Panel(self.standings, 16)
        name = f"main-{len(standings.members) + 1}"
        self.elo[name], self.style[name] = elo, style
        panel.prune()
        rivals = [member.hash for member in panel.members]
        pairings = [self.play(name, rival) for rival in [*BASELINES, *rivals]]
        member = Member(name, "main", name, None, None, None)
        member = replace(member, elo=logged_elo(standings, member, pairings))
        standings.add_members(len(standings.members) + 1, [member])
        standings.add_pairings(pairings)
        standings.nash = dict.fromkeys([*rivals, name], 0.0)
        return standings

    def play_off(self):
        pairs = playoff_pairs(self.standings)
        self.standings.playoff = [self.play(a.hash, b.hash, playoff_games(GAMES)) for a, b in pairs]
        return self.standings


def league_of(strengths, seed=0, spin=0.0, turn=0.0):
    """Each member's style is `turn` ahead of the last one's."""
    league = SimulatedLeague(seed, spin)
    for number, elo in enumerate(strengths):
        league.add(elo, number * turn)
    return league


def measured(values, measure="exploitability"):
    """Standings after each generation, of members with that exploitability or score and no results."""
    standings = Standings()
    for number, value in enumerate(values, 1):
        member = Member(f"main-{number}", "main", f"main-{number}", None, None, None)
        standings.add_members(number, [replace(member, **{measure: float(value)})])
        yield standings
