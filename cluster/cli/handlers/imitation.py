"""`selfplay imitate`: writes a member's file, and prints how well it imitates and what to do next."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from cluster.cli.output.terminal import print_json, print_table, program, progress
from cluster.evaluation import Workers
from cluster.imitation import FitSettings, build_student, demonstrate, imitate
from cluster.output_files import output_file
from configs.plan import Plan, is_run, read_plan
from league.players import load_entrant
from league.reporting.formatting import percent, quoted
from league.storage.members import MemberFile
from learners.imitation.demonstrations import Demonstrations
from learners.imitation.records import read_demonstrations


class Teacher(NamedTuple):
    name: str
    games: int
    opening_moves: int | None
    address: str | None

    def demonstrations(self, plan: Plan) -> Demonstrations:
        workers = Workers(plan.config.actors, self.address, progress)
        return demonstrate(plan, load_entrant(self.name, plan.game), self.games, self.opening_moves, workers)


class Records(NamedTuple):
    path: Path
    players: list[str]

    def demonstrations(self, plan: Plan) -> Demonstrations:
        return read_demonstrations(self.path, plan.game, self.players)


def run_imitation(
    source: str | None,
    overrides: list[str],
    model: Teacher | Records,
    settings: FitSettings,
    out: str,
    json: bool,
) -> None:
    write, plan = output_file(out), read_plan(source, overrides)
    student = build_student(plan)
    student, document = imitate(plan, student, model.demonstrations(plan), settings, progress)
    frozen = student.freeze()
    write(MemberFile("imitation", frozen, plan.game.identity, plan.config.node_budget).pack())
    if json:
        print_json({"out": out, "hash": frozen.hash(), **document})
        return
    _print_agreement(document)
    arguments = [source] * bool(source) + [each for each in overrides if not each.startswith("start=")]
    new_run = " --out NEW_RUN" * is_run(source)
    print(f"\nWrote {out}. Next:")
    print(f"  {program()} evaluate {quoted(out)}")
    print(f"  {program()} train {shlex.join([*map(str, arguments), f'start={out}'])}{new_run}")


def _print_agreement(document: dict[str, Any]) -> None:
    print(
        f"The network of {document['learner']} learned from {document['positions']:,} moves in "
        f"{document['games']:,} games of {document['game']}.\n"
        f"It was tested on {document['held_out_games']:,} more."
    )
    rows = [
        [
            title,
            f"{found['positions']:,}",
            percent(found["agreement"]),
            percent(found["random_agreement"]),
            f"{found['divergence']:.3f}",
        ]
        for title, key in (("all", "held_out"), ("not seen in training", "unseen"))
        if (found := document[key])
    ]
    if rows:
        print()
        print_table(
            [["Held-out positions", "Count", "Agreement", "Of a random move", "KL divergence"], *rows]
        )
