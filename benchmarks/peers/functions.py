"""The rows that time a function on one core. Each first checks that both sides get the same answer."""

import math
from collections.abc import Iterator
from itertools import product

from benchmarks.peers.processes import Bench
from benchmarks.peers.table import Figure, Line, duration

_TITLES = {
    "leduc_poker": "Leduc",
    "liars_dice": "liar's dice",
    "tic_tac_toe": "tic-tac-toe",
    "connect_four": "Connect Four",
    "2048": "2048",
    "othello": "Othello",
}
_RECORDED_AIMS = {"connect_four": 5, "othello": 5}


def exploitability(bench: Bench) -> Iterator[Line]:
    for game in ["leduc_poker"] if bench.quick else ["leduc_poker", "liars_dice", "tic_tac_toe"]:
        task = {"game": game, "seconds": _seconds(bench)}
        work = f"Exact exploitability, {_TITLES[game]}"
        bench.call("ours.exploitability", game=game, seconds=0)  # compiles kernels, if none are cached
        # The peers keep every history of tic-tac-toe apart, so we first do the same.
        ours = bench.call("ours.exploitability", **task, unmerged=game == "tic_tac_toe", tabulating=True)
        ready, spiel, lite = (
            bench.call(f"{side}.exploitability", **task) for side in ("ours", "open_spiel", "lite_efg")
        )
        _agree(work, *(side["exploitability"] for side in (ours, ready, spiel, lite)))
        yield Line(work, "OpenSpiel C++", "s", _time(spiel), _time(ours))
        yield Line(work, "LiteEFG", "s", _time(lite), _time(ours))
        work += ", from a ready table" + " of merged positions" * (game == "tic_tac_toe")
        yield Line(work, "OpenSpiel C++", "s", _time(spiel), _time(ready), 300)
        yield Line(work, "LiteEFG", "s", _time(lite), _time(ready), 3)


def iterations(bench: Bench) -> Iterator[Line]:
    seconds, count = _seconds(bench), 2 if bench.quick else 10
    ours = bench.call("ours.xfp", iterations=count, seconds=seconds)
    spiel = bench.call("open_spiel.xfp", iterations=count)
    _agree("XFP", ours["exploitability"], spiel["exploitability"])
    yield Line("An iteration of XFP, Leduc", "OpenSpiel, Python", "s", _time(spiel), _time(ours), 1000)

    ours, spiel, lite = (
        bench.call(f"{side}.cfr_plus", iterations=20, seconds=seconds)
        for side in ("ours", "open_spiel", "lite_efg")
    )
    _agree("CFR+'s average", ours["exploitability"], lite["exploitability"])
    _agree("CFR+'s last iterate", spiel["last_iterate"], lite["last_iterate"])
    yield Line("An iteration of CFR+, Leduc", "LiteEFG", "s", _time(lite), _time(ours), 5)
    yield Line("An iteration of CFR+, Leduc", "OpenSpiel C++", "s", _time(spiel), _time(ours))


def playouts(bench: Bench) -> Iterator[Line]:
    games = "tic_tac_toe", "connect_four", "othello", "leduc_poker", "2048"
    for recorded, game in product((True, False), games):
        work = f"Random play, {'every move recorded' if recorded else 'results only'}, {_TITLES[game]}"
        task = {"game": game, "seconds": _seconds(bench), "recorded": recorded}
        ours, pgx = (bench.call(f"{side}.random_play", **task) for side in ("ours", "pgx"))
        yield _play_line(work, "Pgx", pgx, ours, _RECORDED_AIMS.get(game) if recorded else 5)


def fast_rules(bench: Bench) -> Iterator[Line]:
    for form, game, games, aim in (
        ("plain Python", "examples/othello.py:PlainOthello", 128, None),
        ("fast rules of the same loops", "examples/othello.py:FastOthello", 4096, 2.5),
        ("the built-in bitboards", "othello", 4096, None),
    ):
        ours = bench.call("ours.playouts", game=game, games=games, seconds=_seconds(bench))
        spiel = bench.call("open_spiel.playouts", game="othello", games=1024, seconds=_seconds(bench))
        yield _play_line(f"Random play, results only, Othello as {form}", "OpenSpiel C++", spiel, ours, aim)


def _play_line(work: str, peer: str, theirs: dict, ours: dict, aim: float | None) -> Line:
    _agree(work, ours["payoff"], theirs["payoff"], within=4 * math.hypot(ours["error"], theirs["error"]))
    return Line(work, peer, "games/s", Figure(theirs["rate"]), Figure(ours["rate"]), aim)


def _seconds(bench: Bench) -> float:
    """For which a call is repeated."""
    return 0.2 if bench.quick else 5


def _time(answer: dict) -> Figure:
    return Figure(answer["seconds"], f"set-up {duration(answer['set_up'])}" if "set_up" in answer else "")


def _agree(work: str, *answers: float, within: float = 1e-9) -> None:
    if not all(abs(answer - answers[0]) <= within for answer in answers):
        raise SystemExit(f"{work}: the sides should agree to within {within:.2g}, but give {answers}")
