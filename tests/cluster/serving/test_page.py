"""Chromium plays whole games on the page of a real `selfplay serve`."""

import random
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from games import load_game
from games.parsing.moves import parse_moves
from tests.support import table_games
from tests.support.browser import chromium, needs_chromium
from tests.support.served import served
from tests.support.small_runs import train

pytestmark = needs_chromium

EXAMPLES = Path(__file__).parents[3] / "examples"
LARGE = (
    "generations=1",
    "node_budget=0",
    "games_per_job=8",
    "league.baselines=[random]",
    "league.rating_games=2",
)
MARKUP = "<img src=x onerror=alert(1)>"
SHOUTING = f'''
from games import TERMINAL, GameSpec

class Shouting:
    actions, spec = 2, GameSpec(action_names=["{MARKUP}", "<b>"])
    def start(self): return 0
    def turn(self, s): return TERMINAL if s == 4 else s % 2
    def legal(self, s, p): return [0, 1]
    def play(self, s, a): return s + 1
    def payoffs(self, s): return 0, 0
    def render(self, s): return "{MARKUP}"
'''


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextmanager
def opened(browser, run, width=1100, **environment):
    """The page, which must raise no error and ask no other host."""
    with (
        served(run.location, **environment) as server,
        browser.new_page(viewport={"width": width, "height": 800}) as page,
    ):
        hosts, errors = set(), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        yield settled(page)
        assert not errors and hosts - {None} == {"127.0.0.1"} and page.locator("#error").is_hidden()


def settled(page):
    page.wait_for_selector("#table[aria-busy=false]", state="attached")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def play_out(page):
    rng, moves = random.Random(0), page.locator(".cell.legal, #moves button")
    while count := moves.count():
        moves.nth(rng.randrange(count)).click()
        settled(page)


def stones(page):
    marks = page.locator(".cell").evaluate_all("cells => cells.map(c => c.className.match(/stone-(.)/)[1])")
    return "".join(marks).replace("n", ".")


def assert_shows_the_end(page, name, seat=0):
    """The moves that the page lists are a whole game, with the board and the result that it shows."""
    game = load_game(name, 0)
    end = game.replay(parse_moves(",".join(page.locator("#log li").all_inner_texts()), game))
    assert game.turn(end)[0] < 0
    result = {1: "You win.", -1: "You lose.", 0: "A draw."}[game.payoff(end)[0] * (1 - 2 * seat)]
    assert page.locator("#status").inner_text() == result
    return game, end


def test_connect_four_by_keyboard_with_a_hint_an_undo_a_link_and_a_review(browser, tmp_path):
    run = train(
        tmp_path / "run", "game=connect_four", "learner=alphazero", "learner.network.hidden=[16]", *LARGE
    )
    with opened(browser, run) as page:
        assert page.locator(".cell.legal").count() == 7 and "simulations=100" in page.inner_text("#status")
        for key in "Tab", "Tab", "ArrowRight", "ArrowUp", "Enter":
            page.keyboard.press(key)
        assert stones(settled(page))[36] == "x" and page.locator(".last.stone-o").count() == 1
        page.keyboard.press("h")
        assert settled(page).locator(".hinted").count() and "expects a payoff" in page.inner_text("#advice")
        before = stones(page)
        page.reload()
        assert stones(settled(page)) == before
        page.keyboard.press("u")
        assert set(stones(settled(page))) == {"."}
        play_out(page)
        game, end = assert_shows_the_end(page, "connect_four")
        assert stones(page) == game.to_text(end)[0][:-2].replace("/", "")
        press(page, "Review")
        assert "solved exactly" in page.inner_text("#method") and page.locator("#curve circle").count()
        while "A blunder" not in page.inner_text("#mark"):
            page.keyboard.press("ArrowRight")
        assert page.locator(".better").count() == page.locator(".last").count() == 1


def test_othello_in_the_second_seat_at_a_phones_width(browser, tmp_path):
    with opened(browser, train(tmp_path / "run", "game=othello", *LARGE), width=360) as page:
        page.get_by_label("Your seat").select_option("Second")
        press(page, "New game")
        assert stones(page).count("x") == 4 and page.locator(".cell.legal").count() == 3
        play_out(page)
        game, end = assert_shows_the_end(page, "othello", seat=1)
        assert stones(page) == game.to_text(end)[0][:-2].replace("/", "")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator(".cell").first.bounding_box()["width"] > 32


def test_leduc_behind_a_token_never_sends_the_opponents_card_before_a_showdown(browser, tmp_path):
    token = "a token of some length"
    with opened(browser, train(tmp_path / "run", "game=leduc_poker"), SELFPLAY_TOKEN=token) as page:
        page.get_by_label("token").fill(token)
        press(page, "Unlock")
        for _ in range(4):
            with page.expect_response("**/v1/games") as response:
                press(page, "New game")
            sent = response.value.text()
            assert (
                sum(
                    f"{rank}{suit}" in sent.replace(response.value.json()["id"], "")
                    for rank in "JQK"
                    for suit in "sh"
                )
                == 1
            )
            assert page.locator("#moves button").all_inner_texts() == ["call", "raise"]
            play_out(page)
            assert page.inner_text("#status").startswith(("You win", "You lose", "A draw"))
        press(page, "Review")
        assert "Their card: ?" in page.inner_text("#text")


def test_a_users_board_game_gets_a_board_and_the_champions_losses(browser, tmp_path):
    name = f"{EXAMPLES}/othello.py:PlainOthello:size=4"
    with opened(browser, train(tmp_path / "run", f"game={name}", *LARGE)) as page:
        play_out(page)
        game, end = assert_shows_the_end(page, name)
        assert (
            stones(page) == game.map_states(lambda state: "".join(".xo"[disc] for disc in state[:-1]), end)[0]
        )
        press(page, "Find")
        page.keyboard.press("End")
        assert page.inner_text("#status") == "main-1 loses" and page.locator("#curve polyline").count()


def test_a_users_text_stays_text(browser, tmp_path):
    (tmp_path / "own.py").write_text(SHOUTING)
    with opened(browser, train(tmp_path / MARKUP, f"game={tmp_path}/own.py:Shouting")) as page:
        assert page.inner_text("#text") == page.inner_text("#run") == MARKUP
        press(page, MARKUP)
        press(page, "Hint")
        press(page, "Review")
        page.keyboard.press("ArrowRight")
        assert MARKUP in page.inner_text("#status") and not page.locator("img, b").count()


@pytest.mark.slow
def test_a_team_game_from_the_fourth_seat(browser, tmp_path):
    name = f"{table_games.__file__}:Nim:players=4,stones=14,teams=true"
    run = train(tmp_path / "run", f"game={name}", "generations=1", "league.baselines=[random]")
    with opened(browser, run) as page:
        page.get_by_label("Your seat").select_option("Fourth")
        press(page, "New game")
        assert page.locator("#log .partner").get_attribute("data-seat") == "Second"
        play_out(page)
        won = page.locator("#log li").count() % 2 == 0  # whoever takes the last stone
        assert page.inner_text("#status") == ("Your team wins." if won else "Your team loses.")
        seats = "First", "Second (partner)", "Third", "Fourth (you)"
        payoffs = [f"{seat}: {int(number % 2 == won)}" for number, seat in enumerate(seats)]
        assert page.locator("#seats li").all_inner_texts() == payoffs
        press(page, "Review")
        assert "not judged" in page.inner_text("#method")
