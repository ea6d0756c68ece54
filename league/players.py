"""Players as the command line names them: baselines, users' bots, members' files, runs and models."""

import re
import shlex
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from actors.opponents.baselines import BASELINES, is_baseline, load_baseline
from actors.opponents.gtp.command import is_engine
from actors.opponents.user_bot import build_bot
from actors.players.frozen import Storable
from actors.players.history import with_noise as with_noise
from actors.players.member_mixture import MemberMixture
from actors.players.player import Player
from games.errors import UserError, unknown
from games.game import Game
from games.loading import load_game, restore_game
from games.plugins.options import build, parse_options
from games.plugins.user_code import UserCode
from league.mlflow.registry import fetch
from league.rating.standings import Standings
from league.storage.locations import locate_file
from league.storage.members import MemberFile
from league.storage.mixtures import NASH, mixture_file
from league.storage.records import Generation
from league.storage.run import Run

_VALUED = re.compile(r"minimax:.*\bvalue=([^,]+)")  # a search by a member's values


class Entrant(NamedTuple):
    name: str
    player: Player


class Lineup(NamedTuple):
    """Players, and the game that they share."""

    game: Game
    node_budget: int | None
    entrants: list[Entrant]


class StoredMember(NamedTuple):
    name: str
    file: MemberFile
    options: str


def load_players(
    texts: Sequence[str], game_name: str | None = None, node_budget: int | None = None
) -> Lineup:
    """The players, in the named game or else the one that the first stored player brings."""
    leagues = cache(open_league)  # many players may come from one long run
    stored = {text: read_member(text, leagues) for text in texts if not is_baseline(text)}
    valued = (found[1] for text in texts if (found := _VALUED.match(text)))
    first = next(chain(stored.values(), map(read_member, valued)), None)
    if first and node_budget is None:
        node_budget = first.file.node_budget
    if game_name is not None:
        game = load_game(game_name, node_budget)
    elif first is not None:
        game = restore_game(first.file.game, node_budget)
    else:
        raise UserError(f"{texts[0]} plays any game, so name one: --game tic_tac_toe, for instance")
    entrants = [
        to_entrant(stored[text], game) if text in stored else load_entrant(text, game) for text in texts
    ]
    return Lineup(game, node_budget, entrants)


def needs_game(text: str) -> bool:
    """Whether the player plays any game, and so brings none."""
    return is_baseline(text) and not _VALUED.match(text)


def load_entrant(text: str, game: Game) -> Entrant:
    if not is_baseline(text):
        return to_entrant(read_member(text), game)
    if UserCode.is_reference(text.strip()) and not is_engine(text):
        # Named with its folders: in a tournament all may be bot.py.
        bot = build_bot(UserCode.read(text.strip(), folders=True), game)
        return Entrant(bot.name, bot)
    player, name = load_baseline(
        text, game, values=lambda member: to_entrant(read_member(member), game).player
    )
    return Entrant(name, player)


def to_entrant(stored: StoredMember, game: Game) -> Entrant:
    if not stored.file.game.same_rules(game.identity):
        raise UserError(f"{stored.name} was trained on {stored.file.game}, and cannot play {game.identity}")
    options, member = parse_options(stored.options, stored.name), stored.file.frozen.to_player()
    outer = [] if isinstance(member, MemberMixture) else ["noise"]  # a mixture passes it to its members
    noise = {key: options.pop(key) for key in outer if key in options}
    player, name = build(partial(member.with_options, game), stored.name, options)
    player, noisy = build(partial(with_noise, player), stored.name, noise)
    varied = [text.removeprefix(f"{stored.name}:") for text in (name, noisy) if text != stored.name]
    return Entrant(f"{stored.name}:{','.join(varied)}" if varied else stored.name, player)


def with_search(game: Game, player: Player, simulations: int | None) -> Player:
    """A member as `MEMBER:simulations=N` plays it. With any simulations, it must be one that can search."""
    if not simulations:
        return player
    assert isinstance(player, Storable)
    return player.with_options(game, simulations=simulations)  # type: ignore[call-arg]


def open_league(location: str) -> tuple[Run, Standings]:
    run = Run(location)
    run.manifest()
    return run, Standings(run.generations())


def read_member(text: str, leagues: Callable[[str], tuple[Run, Standings]] = open_league) -> StoredMember:
    """`FILE`, `RUN`, `RUN@7`, `RUN@latest`, `RUN@AGENT-7`, `RUN@nash`, `RUN@nash-7` or `models:/NAME@ALIAS`.

    Options may trail any of them.
    """
    trailing = None if Path(text).exists() else re.fullmatch(r"(.+?):(\s*\w+\s*=.*)", text)
    path, options = trailing.groups() if trailing else (text, "")
    if path.startswith("models:"):
        return StoredMember(path, fetch(path), options)
    if path.lower().endswith(".safetensors") or Path(path).is_file():
        folder, name = locate_file(path)
        try:
            [data] = folder.read([name])
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror or 'no such file'}") from None
        return StoredMember(path, MemberFile.unpack(data, path), options)
    location, at, selector = path.rpartition("@")
    if not at or "/" in selector or Path(path).is_dir():
        location, selector = path, "champion"
    if not any(map(location.__contains__, "/.")) and not Path(location).exists():
        raise UserError(
            unknown("player", location.partition(":")[0], BASELINES) + "; nor is it a run or a file"
        )
    member = _select(*leagues(location), selector)
    return StoredMember(f"{location.rstrip('/')}@{member.name}", member, options)


def _select(run: Run, standings: Standings, selector: str) -> MemberFile:
    if not standings.members:
        raise UserError(f"{run.location} has no members yet")
    main, last = next(iter(standings.members.values())).agent, max(standings.generation.values())
    if selector not in standings.members and (nash := re.fullmatch(rf"{NASH}(?:-(\d+))?", selector)):
        return _mixture(run, standings, int(nash[1] or last), last)
    champion = standings.champion() if selector == "champion" else None  # which takes a fit of all results
    name = champion.name if champion else f"{main}-{last}" if selector == "latest" else selector
    name = f"{main}-{int(name)}" if name.isdecimal() else name
    if name not in standings.members:
        raise UserError(
            f"{run.location} has no member {selector!r}; choose a generation from 1 to {last}, "
            f"a name such as {main}-{last}, latest, champion or {NASH}"
        )
    if name not in standings.active:
        raise UserError(
            f"{name} was thinned out of {run.location}; {unknown('member', name, standings.active)}"
        )
    return run.member(standings.members[name])


def _mixture(run: Run, standings: Standings, generation: int, last: int) -> MemberFile:
    if not 1 <= generation <= last:
        raise UserError(f"{run.location} has no generation {generation}; choose one from 1 to {last}")
    [record] = run.generations(generation, generation)
    if record.mixture is None:
        raise UserError(f"{run.location} has no Nash mixture {_why_no_mixture(run, record, last)}")
    needed = set(record.mixture.members)
    if gone := sorted(needed - standings.active.keys()):
        raise UserError(
            f"{NASH}-{generation} needs {', '.join(gone)}, which thinning removed from {run.location}; "
            f"the latest mixture, @{NASH}, keeps its members"
        )
    return mixture_file(run, record)


def _why_no_mixture(run: Run, record: Generation, last: int) -> str:
    if run.manifest().teams:
        return "because that needs a two-player zero-sum game; name the run alone for its champion"
    if record.members[0].elo is None:
        return "because its game has one player; name the run alone for its champion"
    if run.manifest().config["league"].get("rating_members") == 0:
        return "because with league.rating_members=0 its members never meet; train a run without that setting"
    if run.generations(last, last)[0].mixture:
        return f"of generation {record.generation}, which an earlier release trained; use @{NASH}"
    command = shlex.join(["selfplay", "train", run.location, f"generations={last + 1}"])
    return f"because an earlier release trained it; one more generation gives it one: `{command}`"
