"""A user's code in several files: what is found, what is stored, and that versions stay apart."""

import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

from games import UserError, load_game
from games.exact.equilibrium import equilibrium
from games.loading import restore_game
from games.plugins import discovery
from games.plugins.user_code import UserCode
from tests.support.packages import RACE, write

GAME_FILES = {f"race/{name}.py" for name in ("__init__", "game", "moves", "track")}
SHORTER = "LENGTH = 7", "LENGTH = 6"
ONE_FILE = [
    (text, "")
    for text in ("from race.track import LENGTH", "from . import track", "from .moves import steps", "track.")
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def value(game):
    return equilibrium(game).value


def found(reference):
    return UserCode.read(reference).load().found


def install(folder, files, monkeypatch):
    monkeypatch.syspath_prepend(write(folder, files | {"any-1.dist-info/METADATA": ""}))


@pytest.mark.parametrize("package", [True, False], ids=["package", "folder"])
@pytest.mark.parametrize(
    "lines",
    [
        "import board\nX = board.X",
        "from board import *",
        "from . import board\nX = board.X",
        "from .board import X",
        "from pkg.board import X",
        "from pkg import board\nX = board.X",
        "import pkg.board\nX = pkg.board.X",
        "import pkg.deep.er as er\nX = er.X",
        "def late():\n    from deep import er\n    return er.X\nX = late()",
        "import board, pkg.board\nfrom . import board as same\nX = 3 * (board is pkg.board is same)",
    ],
)
def test_every_way_to_import_a_sibling(tmp_path, package, lines):
    files = {
        "pkg/game.py": f"{lines}\nclass A:\n    found = X",
        "pkg/board.py": "import game\nX = 3",
        "pkg/deep/er.py": "from ..board import X",
    }
    code = UserCode.read(
        f"{write('src', files | ({'pkg/__init__.py': ''} if package else {}))}/pkg/game.py:A"
    )
    shutil.rmtree("src")
    assert code.load().found == 3


@pytest.mark.parametrize("where", ["path", "current folder", "PYTHONPATH", "installed", "editable"])
def test_a_package_is_found_stored_and_restored(tmp_path, monkeypatch, where):
    folder, name = write(tmp_path / "src"), "race.game:Race:prize=2"
    if where == "current folder":
        monkeypatch.chdir(folder)
    elif where == "PYTHONPATH":
        monkeypatch.syspath_prepend(folder)
    elif where == "installed":
        install(folder, {}, monkeypatch)
    elif where == "editable":  # as setuptools does it, with a finder
        spec = ModuleSpec("race", None, origin="__init__.py", is_package=True)
        spec.submodule_search_locations.append(str((folder / "race").rename(folder / "source")))
        finder = SimpleNamespace(find_spec=lambda name, *_: spec if name == "race" else None)
        monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, finder])
    game = load_game("src/race/game.py:Race:prize=2" if where == "path" else name)
    assert game.name == ("game.py:Race:prize=2" if where == "path" else name) and value(game) == 2
    stored = UserCode.read(game.name, game.identity.source).bundle.files
    assert {path.replace("source/", "race/") for path in stored} == GAME_FILES
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(folder)
    assert restore_game(game.identity, budget=999).identity == game.identity


def test_a_package_may_offer_the_class_itself():
    write(".", RACE | {"race/__init__.py": "from .game import Race"})
    assert value(load_game("race:Race")) == 1
    assert UserCode.read("race:Race").class_source() == RACE["race/game.py"]


def test_two_versions_and_the_hosts_own_stay_apart(monkeypatch):
    host = ModuleType("race")
    monkeypatch.setitem(sys.modules, "race", host)
    before, path = set(sys.modules), list(sys.path)
    # Neither has yet run the import inside `legal`.
    long, _ = UserCode.read(f"{write('a')}/race/game.py:Race").build()
    short, _ = UserCode.read(f"{write('a', RACE, SHORTER)}/race/game.py:Race").build()
    assert (long.legal((5, None), 0), short.legal((5, None), 0)) == ([0, 1], [0])
    assert sys.modules["race"] is host and sys.path == path
    assert not {name.partition(".")[0] for name in sys.modules.keys() - before} & {"race", "track", "game"}


def test_a_file_of_an_installed_package_is_stored_alone_and_finds_the_packages_data(tmp_path, monkeypatch):
    files = {
        "shop/__init__.py": "",
        "shop/stock.txt": "7",
        "shop/stock.py": "from pathlib import Path\nCOUNT = Path(__file__).with_suffix('.txt').read_text()",
        "shop/game.py": "from shop.stock import COUNT\nclass A:\n    found = COUNT",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "editable", files))
    monkeypatch.syspath_prepend(tmp_path / "bin")
    code = UserCode.read(f"{tmp_path}/editable/shop/game.py:A")
    assert code.source == files["shop/game.py"] and code.load().found == "7"


def test_an_edit_to_any_file_that_is_imported_changes_the_identity():
    def identity(folder, *edits):
        return load_game(f"{write(folder, RACE, *edits)}/race/game.py:Race").identity

    first, remarked = identity("a"), identity("a", ("def steps", "# A remark.\ndef steps"))
    assert remarked != first and remarked.same_rules(first)
    assert not identity("a", SHORTER).same_rules(first)
    assert not identity("a", ("(0, 1) if", "(0,) if")).same_rules(first)
    assert identity("My Games, v1.2", ("class Perfect", "class Better")) == first


def test_libraries_are_not_stored(tmp_path, monkeypatch):
    files = {
        "mine/__init__.py": "",
        "mine/game.py": "import theirs, json, numpy\nfrom . import part\nclass A: pass",
        "mine/part.py": "import games.rules",
        "mine/json.py": "raise RuntimeError",
        "mine/numpy.py": "raise RuntimeError",
        "theirs/__init__.py": "",
    }
    install(tmp_path / "site", files, monkeypatch)
    for reference in "mine.game:A", "site/mine/game.py:A":
        bundle = UserCode.read(reference).bundle
        assert bundle.files.keys() == {"mine/__init__.py", "mine/game.py", "mine/part.py"}
        assert bundle.libraries() == {"theirs", "json", "numpy", "games"}


@pytest.mark.parametrize("file", ["numpy.py", "numpy/game.py", "absent/game.py"])
def test_a_file_that_imports_only_libraries_is_stored_as_its_text(file):
    text = "import numpy, absent\nclass A: pass"
    write(".", {file: text, "numpy/__init__.py": ""} if "/" in file else {file: text})
    assert UserCode.read(f"{file}:A").source == text


@pytest.mark.parametrize("entry", ["pkg.py", "pkg/pkg.py", "pkg/my game.v2.PY", "pkg/__init__.py"])
def test_awkward_names(entry):
    files = {"pkg/__init__.py": "", "pkg/board.py": "X = 3"}
    write("v1.0", files | {entry: "from pkg.board import X\nclass A:\n    found = X"})
    assert found(f"v1.0/{entry}:A") == 3


def test_siblings_saved_on_windows():
    clean = UserCode.read(f"{write('a')}/race/game.py:Race")
    for file in Path("a").rglob("*.py"):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert UserCode.read("a/race/game.py:Race") == clean


def test_a_compiled_extension_is_left_to_the_installed_package(monkeypatch):
    game = "from pkg import core\nclass A:\n    found = core.X"
    write(".", {"pkg/__init__.py": "", "pkg/game.py": game, f"pkg/core{EXTENSION_SUFFIXES[0]}": ""})
    monkeypatch.setitem(sys.modules, "pkg.core", SimpleNamespace(X=3))
    assert found("pkg.game:A") == 3 and UserCode.read("pkg.game:A").bundle.libraries() == {"pkg"}


def test_each_file_draws_its_own_constants_and_the_same_in_every_process():
    draw = "import random\nX = random.random()\n"
    write(".", {"a.py": f"import b\n{draw}class A:\n    found = X, b.X", "b.py": draw})
    script = "from games.plugins.user_code import UserCode; print(UserCode.read('a.py:A').load().found)"
    there = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert there.stdout.strip() == str(here := found("a.py:A")) and here[0] != here[1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("return [step", "return [1 // 0"), r'race/moves.py", line 5, in steps\n +return \[1 // 0'),
        (("LENGTH = 7", "LENGTH = ("), r'(?s)race/track.py", line 4.*SyntaxError'),
        (("from race.track", "from race.trick"), r"No module named 'race.trick'"),
        (("LENGTH = 7", "open(__file__ + '.json')"), "(?s)track.py.json.*Only Python source is stored"),
        (("def steps", "import numba\n@numba.njit(cache=True)\ndef steps"), "leave out numba's cache=True"),
    ],
)
def test_errors_name_the_users_file_and_line(edit, message):
    with pytest.raises(UserError, match=message) as raised:
        load_game(f"{write('a', RACE, edit)}/race/game.py:Race")
    assert "importlib" not in str(raised.value) and "selfplay_user" not in str(raised.value)


def test_a_traceback_shows_the_lines_of_its_own_version():
    files = {"game.py": "import part\nclass A:\n    def __init__(self): part.fail()"}
    codes = [
        UserCode.read(f"{write('a', files | {'part.py': f'def fail(): [][{n}]'})}/game.py:A") for n in (1, 2)
    ]
    assert codes[0].load() is not codes[1].load()
    with pytest.raises(UserError, match=r"\[\]\[1\]"):
        codes[0].build()


def test_mistakes_in_naming_and_storing(monkeypatch):
    write(".")
    for name, message in [
        ("race.gmae:Race", "cannot find the source of a module race.gmae"),
        ("race.game:Rase", "did you mean 'Race'"),
        ("goofspiel:cards", "options are written key=value"),
    ]:
        with pytest.raises(UserError, match=message):
            load_game(name)
    with pytest.raises(UserError, match="is damaged"):
        UserCode.read("race.game:Race", UserCode.read("race.game:Race").source[:-9])
    write(".", RACE, ("LENGTH = 7", "#" * discovery.MAX_BYTES))
    with pytest.raises(UserError, match=r"limit of 2 MB at .*track.py"):
        load_game("race.game:Race")


@pytest.mark.parametrize(
    "text", ["openspiel:Hive", "gtp:KataGo", "gtp:python engine.py", "run.v2:noise=0.1", "models:/a@champion"]
)
def test_other_names_are_not_taken_for_code(text):
    assert not UserCode.is_reference(text)


def test_a_bot_sees_its_games_own_classes(cli):
    def exploitability(bot, game="race.game:Race"):
        ended = cli("evaluate", bot, "--game", game, "--json")
        return ended.json["exploitability"], "never compare equal" in ended.err

    write(".")
    assert exploitability("race.bot:Perfect") == exploitability("race/bot.py:Perfect") == (0, False)
    write("one", {"game.py": RACE["race/track.py"] + RACE["race/moves.py"] + RACE["race/game.py"]}, *ONE_FILE)
    write("one", {"bot.py": RACE["race/bot.py"]}, ("race.track", "game"))
    assert exploitability("one/bot.py:Perfect", "one/game.py:Race") == (0, False)
    gap, warned = exploitability(f"{write('edited', RACE, ('= 7', '= 7  # cells'))}/race/bot.py:Perfect")
    assert gap > 0 and warned
