"""Loads what a configuration names: games, players, users' code and other runs' members.

It keeps a copy of each, so that the run can go on without them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from actors.opponents.baselines import is_baseline, load_baseline
from actors.opponents.gtp.command import is_engine
from actors.opponents.gtp.player import GtpEngine, load_engine
from actors.players.player import Player
from configs.documents import Document
from configs.run_config import RunConfig
from games.errors import UserError
from games.game import Game
from games.loading import load_game, restore_game
from games.plugins.user_code import UserCode
from league.players import Entrant, StoredMember, open_league, read_member, to_entrant
from league.storage.lineage import starts, trace
from league.storage.members import MemberFile
from league.storage.records import Inherited, Manifest
from learners.common.network_settings import module_name

_CODE_KEYS = {"game", "learner", "name", "module", "baselines", "guests"}  # that may name a user's file


def check_self_contained(manifest: Manifest) -> None:
    """A stranger's run must not name a file that it lacks: one here would run as the user's own."""

    def held(key: str, name: object) -> bool:
        return name == manifest.game.name if key == "game" else name in manifest.sources

    def check(key: str, value: object) -> None:
        if isinstance(value, dict):
            for item in value.items():
                check(*item)
        elif isinstance(value, list):
            for each in value:
                if not (key in ("baselines", "guests") and is_engine(str(each))):  # those are approved apart
                    check(key, each)
        elif key in _CODE_KEYS and _names_code(str(value)) and not held(key, value):
            raise UserError(f"the run names {value!r}, but does not hold its source")

    check("", manifest.config)


def _names_code(text: str) -> bool:
    return bool(re.search(r"(?i)\.py\s*:", text)) or (":" in text and UserCode.is_reference(text.strip()))


class References:
    def __init__(
        self,
        problems: list[str],
        stored: Manifest | None = None,
        copies: Callable[[str], MemberFile] | None = None,
    ) -> None:
        """What a `stored` run named comes from its manifest, and by hash from its `copies`."""
        self.problems, self._stored, self._copies = problems, stored, copies
        self.sources: dict[str, str] = {}
        self.borrowed: dict[str, MemberFile] = {}
        self.named_engines: list[GtpEngine] = []  # by the user, and not by a stored run
        self._leagues = cache(open_league)  # many guests may come from one long run

    @contextmanager
    def collecting_errors(self, key: str) -> Iterator[None]:
        """A user's mistake ends the block, and joins the problems."""
        try:
            yield
        except UserError as error:
            self.problems.append(f"{key}: {error}")

    def game(self, config: RunConfig) -> Game | None:
        with self.collecting_errors("game"):
            if self._stored and config.game == self._stored.game.name:
                return restore_game(self._stored.game, config.node_budget)
            return load_game(config.game, config.node_budget)
        return None

    def opponents(self, texts: Sequence[str], game: Game, key: str) -> dict[str, Player]:
        found = {}
        for text in texts:
            with self.collecting_errors(key):
                name, player = self._baseline(text, game) if is_baseline(text) else self.member(text, game)
                found[name] = player
        return found

    def member(self, text: str, game: Game) -> Entrant:
        """Named so that it stays the same member as its own run goes on."""
        stored = self._read(text)
        return self._borrow(stored.name, stored, game)

    def source(self, text: str) -> str | None:
        """The code in a user's file, if the text names one."""
        if self._stored and text in self._stored.sources:
            return self._stored.sources[text]
        return UserCode.read(text).source if UserCode.is_reference(text) else None

    def with_modules(self, section: Document, key: str) -> Document:
        """The settings with the code of each user's network in place of its name."""
        found = dict(section)
        for name, value in section.items():
            if isinstance(value, dict):
                found[name] = self.with_modules(value, f"{key}.{name}")
            elif name == "module" and isinstance(value, str) and UserCode.is_reference(value):
                from actors.networks.user_module import find_module

                found[name] = None
                with self.collecting_errors(f"{key}.module"):
                    code = UserCode.read(value, self.source(value))
                    find_module(code)
                    self.keep(module_name(code), code.source)
                    found[name] = code
        return found

    def keep(self, name: str, source: str) -> None:
        if self.sources.setdefault(name, source) != source:
            raise UserError(f"two different files are called {name}; rename a file or a class")

    def inherited(self, config: RunConfig) -> dict[str, Inherited] | None:
        members, stored = starts(config.model_dump(include={"start", "agents"}), self.sources), self._stored
        return (
            stored.inherited
            if stored and members == starts(stored.config, stored.sources)
            else trace(members)
        )

    def _baseline(self, text: str, game: Game) -> Entrant:
        if is_engine(text):
            return self._engine(text, game)
        source = self.source(text)
        player, name = load_baseline(text, game, source, partial(self._values, game))
        if source:
            self.keep(name, source)
        return Entrant(name, player)

    def _engine(self, text: str, game: Game) -> Entrant:
        engine = load_engine(text, game)
        if self._stored:
            engine.check_approval()
        else:
            engine.approve()
            self.named_engines.append(engine)
        return Entrant(engine.name, engine)

    def _values(self, game: Game, text: str) -> Player:
        """The member in `minimax:value=MEMBER`."""
        return self._borrow(text, self._read(text), game).player

    def _borrow(self, name: str, stored: StoredMember, game: Game) -> Entrant:
        entrant, hash = to_entrant(stored, game), stored.file.frozen.hash()
        self.sources[name], self.borrowed[hash] = hash, stored.file
        return entrant

    def _read(self, text: str) -> StoredMember:
        for name, hash in self._stored.sources.items() if self._stored and self._copies else ():
            if f"{text}:".startswith(f"{name}:") and self._copies:
                return StoredMember(name, self._copies(hash), text[len(name) + 1 :])
        return read_member(text, self._leagues)
