"""A league, and a member of every kind, each beside what it answers."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyspiel

from cluster.driver import drive
from cluster.forking import fork
from games.rules import TERMINAL
from league import load_player, read_standings
from league.players import load_players
from league.storage.members import MemberFile
from league.storage.mixtures import mixture_file
from league.storage.records import NashMixture
from league.storage.run import Run
from tests.support import packages, table_games
from tests.support.small_runs import train
from tests.support.store_version.writing import keep, write

LEAGUE = """
    game=kuhn_poker generations=4 rounds=10 games_per_job=200 league.guests=./guest
    learner=ppo learner.network.hidden=8 learner.learning_rate=0.003 learner.entropy=0.1
    agents.rival.role=main agents.rival.learner=fsp
    agents.hunter.role=main_exploiter agents.hunter.learner=q_learning
    agents.hunter.threshold=1 agents.hunter.timeout=12000
"""
BOARD, NETWORK = "game=connect_four:rows=3,columns=3,k=3", "learner.network.hidden=8"
ALPHAZERO = f"{BOARD} learner=alphazero learner.simulations=4 {NETWORK} learner.network.blocks=1"
MEMBERS = {
    "fsp": "game=kuhn_poker learner=fsp",
    "psro": "game=kuhn_poker learner=psro rounds=6",
    "psro-by-history": "game=oshi_zumo:coins=4,size=1 learner=psro rounds=6",
    "q-learning": f"{BOARD} learner=q_learning",
    "ppo": f"game=leduc_poker learner=ppo {NETWORK} learner.network.blocks=1",
    "dqn": f"{BOARD} learner=dqn {NETWORK}",
    "td-table": f"{BOARD} learner=td learner.function=table",
    "td-network": f"{BOARD} learner=td learner.function=network {NETWORK}",
    "td-ntuples": "game=2048 games_per_job=4 learner=td learner.tuples=[[0,1],[1,5]]",
    "td-cell-kinds": "game=2048 games_per_job=4 learner=td learner.tuples=[[0,1],[1,5]] learner.cell_kinds=3",
    "td-shaped": f"{BOARD} learner=td learner.function=table learner.rewards.draw=0.5",
    "alphazero-lines": f"{ALPHAZERO} learner.network.lines=3 learner.network.gravity=true",
    "alphazero-convolutions": f"{ALPHAZERO} learner.network.channels=2 learner.network.conv_blocks=1",
}
TABLE_MEMBERS = {
    "alphazero-sides": f"game=table_games.py:Nim learner=alphazero learner.simulations=4 {NETWORK}",
    "pettingzoo": f"game=pettingzoo:classic.tictactoe_v3 learner=ppo {NETWORK}",
    "openspiel-three": f"game=openspiel:kuhn_poker(players=3) learner=ppo {NETWORK}",
}
ANSWERS, TOLERANCE = 8, 1e-4


def store_league(folder):
    train("guest", "game=kuhn_poker", "learner=xfp", "generations=1")
    run = train("run", *LEAGUE.split())
    keep("run", folder / "run")
    hashes = {member.name: member.hash for record in run.generations() for member in record.members}
    standings = {
        row.name: {"hash": hashes[row.name], "elo": row.elo, "exploitability": row.exploitability}
        for row in read_standings("run")
    }
    write(folder / "standings.json", standings)


def store_members(folder, members=MEMBERS):
    (folder / "members").mkdir(exist_ok=True)
    for name, settings in members.items():
        train(name, "generations=1", "league.baselines=[]", "league.rating_games=2", *settings.split())
        file = folder / f"members/{name}.safetensors"
        shutil.copyfile(f"{name}/members/main-1.safetensors", file)
        write(file.with_suffix(".json"), answers(file))


def store_game_file(folder):
    """A member that holds the file of its OpenSpiel game."""
    Path("kuhn.efg").write_text(pyspiel.get_kuhn_poker_efg_data())
    train("efg", "game=openspiel:efg_game(filename=kuhn.efg)", "learner=fsp", "generations=1")
    Path("kuhn.efg").unlink()
    (folder / "members").mkdir(exist_ok=True)
    file = shutil.copyfile("efg/members/main-1.safetensors", folder / "members/game-file.safetensors")
    write(file.with_suffix(".json"), answers(file))


def store_bundle(folder):
    """A member whose game and network are each several files."""
    packages.write(".")
    settings = "game=race.game:Race learner=ppo learner.network.module=race/network.py:Net generations=1"
    train("bundle", *settings.split(), "learner.learning_rate=0.03")
    shutil.rmtree("race")
    (folder / "members").mkdir(exist_ok=True)
    file = shutil.copyfile("bundle/members/main-1.safetensors", folder / "members/bundle.safetensors")
    write(file.with_suffix(".json"), answers(file))


def store_searching(folder):
    """A run that rates with search, whose network has pooling, cell heads and an ownership target."""
    network = "channels=2 conv_blocks=1 hidden=4 blocks=0 pooling=true cell_heads=true"
    settings = "game=hex:size=3 learner=alphazero learner.simulations=4 league.simulations=3 generations=1"
    sizes = "rounds=2 games_per_job=16 learner.batch_size=32 learner.average_rate=1 league.baselines=[]"
    train("searching", *settings.split(), *sizes.split(), *(f"learner.network.{s}" for s in network.split()))
    keep("searching", folder / "searching")
    file = shutil.copyfile("searching/members/main-1.safetensors", folder / "members/cell-heads.safetensors")
    write(file.with_suffix(".json"), answers(file))


def store_lagging(folder):
    """A run with shards and both lags, whose checkpoint has two rounds in flight."""
    settings = "game=kuhn_poker learner=dqn learner.network.hidden=8 learner.shards=2 learner.batch_size=32"
    sizes = "generations=2 rounds=2 jobs=2 games_per_job=16 lag=2 league.rating_lag=1 learner.exploration=0.1"
    train("lagging", *settings.split(), *sizes.split())
    keep("lagging", folder / "lagging")


def store_fork(folder):
    """A fork with other sizes, with evolution, and a mixture and a play-off from sampled results."""
    settings = "game=kuhn_poker node_budget=0 league.rating_games=20 league.baselines=[] lower_bound.every=0"
    agents = "agents.b.role=main agents.hunter.role=nash_exploiter evolution.mutate=step_size generations=2"
    train("parent", *settings.split(), *agents.split())
    drive(fork("parent", ["jobs=1", "generations=3", "until=score:1"], Run("fork")), Run("fork"))
    keep("fork", folder / "fork")


def store_factored(folder):
    """A partly measured run of a factored game, with an agent for each learner of regrets, and R-NaD."""
    settings = "game=dark_hex:size=2 node_budget=1 learner=mccfr league.measure_every=2 generations=2"
    agents = [
        f"agents.{name}={{role: main, learner: {{name: {name}, network: {{hidden: 4}}}}}}"
        for name in ("rnad", "deep_cfr")
    ]
    train("factored", *settings.split(), *agents)
    keep("factored", folder / "factored")


def store_tables(folder):
    """A run of three-player poker, with an agent for each learner that keeps more there than with two."""
    agents = "agents.regrets={role: main, learner: {name: mccfr}}"
    train("tables", "game=kuhn_poker:players=3", "learner=fsp", "generations=2", "rounds=8", agents)
    keep("tables", folder / "tables")


def store_table_members(folder):
    """Networks whose inputs or outputs depend on the seats."""
    shutil.copy(table_games.__file__, ".")
    store_members(folder, TABLE_MEMBERS)


def store_teams(folder):
    """A run of partners, in a game whose exact figures are withheld."""
    game = "game=pettingzoo:classic.rps_v2:max_cycles=2,teams=0+1"
    train("teams", game, "learner=q_learning", "generations=2", "league.rating_games=20")
    keep("teams", folder / "teams")


def store_tuples(folder):
    """A member whose network embeds n-tuples, and which searches with its own scale of values."""
    tuples = "learner.network.embedding=2 learner.network.gravity=true learner.network.tuples=[[0,3,6],[6,7]]"
    train("tuples", *f"{ALPHAZERO} {tuples} learner.member_value_scale=2 generations=1".split())
    file = shutil.copyfile("tuples/members/main-1.safetensors", folder / "members/tuples.safetensors")
    write(file.with_suffix(".json"), answers(file))


def store_mixture(folder):
    """A mixture of members of two kinds, in a game that is too large for it to be a table."""
    settings = f"{BOARD} node_budget=0 generations=1 league.baselines=[] league.rating_games=2 learner=ppo"
    run = train("mixture", *settings.split(), NETWORK, "agents.b.role=main", "agents.b.learner=q_learning")
    mixture = NashMixture([{"main-1": 0.25, "b-1": 0.75}, {"main-1": 0.5, "b-1": 0.5}], None)
    file = folder / "members/member-mixture.safetensors"
    file.write_bytes(mixture_file(run, replace(run.generations()[0], mixture=mixture)).pack())
    write(file.with_suffix(".json"), answers(file))


def answers(file):
    """By moves: probabilities that no rounding could tip, and that differ from uniform play's."""
    rng, member = np.random.default_rng(0), MemberFile.unpack(file.read_bytes(), str(file))
    player, game = load_player(file), load_players([str(file)]).game
    others = [load_player(shaken(member, f"shaken-{n}.safetensors", rng)) for n in range(4)]
    found = {}
    for _ in range(500):
        moves = random_line(game, rng)
        state = game.replay(moves)
        if game.turn(state)[0] < 0:
            continue
        given, legal = np.array(player.move(moves).probabilities), game.legal(state)[0]
        steady = all(np.allclose(o.move(moves).probabilities, given, 0, TOLERANCE) for o in others)
        if steady and not np.allclose(given, legal / legal.sum(), 0, 10 * TOLERANCE):
            found[",".join(map(str, moves))] = given.round(6).tolist()
        if len(found) == ANSWERS:
            break
    assert len(found) >= ANSWERS // 2, f"{file.name} has too few clear answers"
    return found


def shaken(member, path, rng):
    """A copy whose numbers are off by about a hundred times float32's rounding."""
    tensors = {
        name: (array * rng.normal(1, 1e-5, array.shape)).astype(array.dtype)
        if array.dtype.kind == "f"
        else array
        for name, array in member.frozen.tensors.items()
    }
    Path(path).write_bytes(replace(member, frozen=member.frozen._replace(tensors=tensors)).pack())
    return path


def random_line(game, rng):
    moves = []
    for _ in range(rng.integers(10)):
        if game.turn(state := game.replay(moves))[0] != TERMINAL:
            moves.append(int(rng.choice(game.moves(state).moves)))
    return moves
