"""Chromium follows the link that `train` prints, to a real MLflow server on loopback."""

import re
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.browser import chromium, needs_chromium
from tests.support.mlflow_server import MlflowServer
from tests.support.small_runs import quick

PATIENCE = 180_000  # milliseconds; MLflow's pages are heavy


@needs_chromium
def test_the_standings_are_at_the_link_and_the_report_is_one_click_away(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("cluster.training.reporter._SERVER_TIMEOUT", PATIENCE / 1000)
    with closing(MlflowServer(tmp_path / "server")) as server, chromium() as browser:
        server.start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
        trained = cli("train", *quick("mlflow.enabled=true"), "--out", tmp_path / "run")
        link, model = (re.search(rf"{title} +(\S+)", trained.out)[1] for title in ("Standings", "Champion"))
        standings = cli("standings", tmp_path / "run", "--json").json
        champion = next(member for member in standings["members"] if member["champion"])
        assert link in trained.err  # as soon as there is one, for those who watch
        assert cli("evaluate", model, "--json").json["exploitability"] == champion["exploitability"]

        page, hosts = browser.new_page(viewport={"width": 1800, "height": 1000}), set()
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(link)
        cells = page.get_by_role("row").filter(has_text=f"{champion['name']} (champion)").first.inner_text()
        assert {str(round(champion["elo"])), f"{champion['exploitability']:.4g}"} <= set(cells.split())

        page.get_by_text("report.html", exact=True).click()
        report = page.frame_locator("iframe")
        assert report.locator("tr.champion").inner_text().split()[:2] == cells.split()[:2]
        replay = report.locator(".replay").first
        replay.get_by_label("Forward").click()
        expect(replay.locator(".step:visible")).to_contain_text(" plays ", timeout=PATIENCE)
        assert replay.locator(".cell.last.stone-x").count() == 1 and replay.locator(".curve circle").count()
        replay.get_by_label("Move", exact=True).press("End")
        expect(replay.locator(".step:visible")).to_contain_text(f"{champion['name']} loses", timeout=PATIENCE)
        assert hosts - {None} == {"127.0.0.1"}
