"""The documents of `evaluate` and `arena`, for a person."""

from textwrap import indent
from typing import Any

from cluster.cli.output.terminal import print_table
from games.game import Game
from league.reporting.formatting import (
    NO_GUARANTEE,
    SEATS,
    figure,
    percent,
    rating,
    rows_of,
    seats_text,
    signed,
)
from league.reporting.tables import cycle_lines

Document = dict[str, Any]

_LOST_GAMES = 5


def print_evaluation(document: Document, game: Game) -> None:
    if "positions" in document:
        _print_positions(document)
    elif "seats" in document:
        _print_solo(document)
    else:
        _print_matches(document, game)
    if document.get("nash_conv") is not None:
        _print_nash_conv(document)
    if document.get("sprt"):
        _print_sprt(document["sprt"], document["player"], document["opponents"][0]["name"])


def print_arena(document: Document) -> None:
    print(f"{_heading(document)}, seats averaged\n")
    pairs = document["pairs"]
    names = {"Player": [pair["player"] for pair in pairs], "Opponent": [pair["opponent"] for pair in pairs]}
    print_table(rows_of(names | _result_columns(pairs)), left=(0, 1))
    if len(document["teams"] or ()) > 2:
        print(
            "\nRows show the player alone among the opponent. The score also counts as many games reversed."
        )
    for pair in pairs:
        _print_resignations(pair, pair["player"], pair["opponent"])
    print()
    rows = [
        [
            row["name"],
            rating(row["elo"], row["elo_high"]),
            signed(row["nash_average"]),
            percent(row["nash_weight"]),
        ]
        for row in document["ratings"]
    ]
    print_table([["Player", "Elo (random is 0)", "Nash average", "Nash weight"], *rows])
    for line in cycle_lines(document["cycles"]):
        print(line)


def _print_matches(document: Document, game: Game) -> None:
    print(f"{document['player']} at {_heading(document)}\n")
    rows = [row for result in document["opponents"] for row in (result, *result["seats"])]
    sides, every = (
        {team[0]: seats_text(team) for team in game.teams},
        "both" if game.side_count == 2 else "all",
    )
    names = {
        "Opponent": [row.get("name", "") for row in rows],
        "Seat": [sides[row["seat"]] if "seat" in row else every for row in rows],
    }
    print_table(rows_of(names | _result_columns(rows)), left=(0, 1))
    for result in document["opponents"]:
        _print_resignations(result, document["player"], result["name"])
        if result["moves"]:
            print(
                f"\nOf its {result['moves']:,} moves against {result['name']}, "
                f"{percent(result['threw_win'])} threw away a win and {percent(result['threw_draw'])} a draw."
            )
        if lost := result["lost_games"]:
            more = f"; the shortest {_LOST_GAMES} (--json has all)" if len(lost) > _LOST_GAMES else ""
            print(f"\nIt lost {len(lost)} distinct games to {result['name']}{more}:")
            for line in sorted(lost, key=lambda line: len(line["moves"]))[:_LOST_GAMES]:
                print(f"  {SEATS[line['seat']]:<6} seat: {game.format_line(line['moves'])}")
    if document["exploitability"] is not None and game.scalar:
        meaning = "what a best response wins from it in a game, seats averaged"
        print(f"\nExploitability: {figure(document['exploitability'])} ({meaning})")
        if line := document["losing_line"]:
            moves = game.format_line(line["moves"])
            print(f"\nA line that beats it in the {SEATS[line['seat']]} seat: {moves}")
            print(indent(line["end"], "  "))
        else:
            print("No opponent can exploit it." if document["exploitability"] < 1e-9 else "It loses no game.")


def _print_nash_conv(document: Document) -> None:
    meaning = "what best responses gain at a table of its copies, summed over the seats"
    print(f"\nNashConv: {figure(document['nash_conv'])} ({meaning})")
    print(f"Exploitability: {figure(document['exploitability'])} (the mean gain of a seat)\n{NO_GUARANTEE}")


def _print_sprt(test: Document, player: str, opponent: str) -> None:
    decision, elo0, elo1 = test["decision"], test["elo0"], test["elo1"]
    lead = f"the lead of {player} over {opponent}"
    if test["llr"] is None:
        side = "at least" if decision == "pass" else "under"
        print(f"\nSPRT: {decision}, with no games. Exactly, {lead} is {side} {(elo0 + elo1) / 2:g} Elo.")
        return
    early = test["games"] < test["max_games"]
    claims = {
        "pass": f"They show that {lead} is over {elo0:g} Elo.",
        "fail": f"They show that {lead} is under {elo1:g} Elo.",
        "undecided": "More would only repeat them." if early else "Raise --max-games, or widen the bounds.",
    }
    print(f"\nSPRT: {decision}, after {test['games']:,} games. {claims[decision]}")
    print(
        f"The log-likelihood ratio of {elo1:g} to {elo0:g} Elo is {test['llr']:.2f}. "
        f"It fails at {test['llr_lower']:.2f} and passes at {test['llr_upper']:.2f}."
    )


def _print_resignations(result: Document, player: str, opponent: str) -> None:
    for key, loser, winner in (("resigned", player, opponent), ("opponent_resigned", opponent, player)):
        if result[key]:
            print(f"\n{loser} resigned {result[key]:,} of its {result['games']:,} games against {winner}.")


def _print_solo(document: Document) -> None:
    rows = [{**document, "name": document["player"]}, *document["opponents"]]
    print(_heading(document), end="\n\n")
    columns = {
        "Player": [row["name"] for row in rows],
        "Mean score": [figure(row["score"]) for row in rows],
        "95% interval": [_interval(row, "score", figure) for row in rows],
    }
    print_table(rows_of(columns | _capped_column(rows) | _sample_columns(rows)))


def _print_positions(document: Document) -> None:
    interval = _interval(document, "wrong_moves", percent)
    print(f"{document['player']} at {_heading(document)}\n")
    rows = [*document["stages"], {**document, "stage": "all"}]
    cells = [[row["stage"], f"{row['positions']:,}", percent(row["wrong_moves"])] for row in rows]
    print_table([["Stage", "Positions", "Wrong moves"], *cells])
    if interval:
        print(f"\n95% interval for all: {interval}")


def _heading(document: Document) -> str:
    openings = f", from {moves} random opening moves" if (moves := document.get("opening_moves")) else ""
    return f"{document['game']}, {'exact' if document['exact'] else 'sampled'}{openings}"


def _result_columns(rows: list[Document]) -> dict[str, list[str]]:

    def signed(payoff: float) -> str:
        return f"{payoff:+.4g}" if abs(payoff) > 1e-12 else "0"

    return {
        **{name.title(): [percent(row[name]) for row in rows] for name in ("win", "draw", "loss")},
        **_capped_column(rows),
        "Payoff": [signed(row["payoff"]) for row in rows],
        "Payoff, 95%": [_interval(row, "payoff", lambda bound: f"{bound:+.3g}") for row in rows],
        "Score": [percent(row.get("score")) for row in rows],
        "Score, 95%": [_interval(row, "score", percent) for row in rows],
        **_sample_columns(rows),
    }


def _capped_column(rows: list[Document]) -> dict[str, list[str]]:
    shares = [row["capped"] for row in rows]
    return {"Capped": list(map(percent, shares))} if any(shares) else {}


def _sample_columns(rows: list[Document]) -> dict[str, list[str]]:
    keys = {"Games": "games", "Distinct": "distinct_games"}
    return {title: [f"{row[key]:,}" if row.get(key) else "" for row in rows] for title, key in keys.items()}


def _interval(row: Document, name: str, show: Any) -> str:
    return (
        "" if row.get(f"{name}_low") is None else f"{show(row[f'{name}_low'])} to {show(row[f'{name}_high'])}"
    )
