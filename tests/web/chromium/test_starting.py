"""The start page."""

import contextlib
import re
import select
import socket
import socketserver
import threading

import pytest

import pubzoo
from pubzoo.envs.core.files import CONFIGS
from pubzoo.envs.registry import find_game
from pubzoo.web.forms.options import controls
from tests.web.chromium.visiting import DESKTOP, choose_seats, expect, hold
from tests.web.site import LOOPBACK, running, seats

pytestmark = pytest.mark.slow


def other_value(control):
    """One that differs from the option's default."""
    match control["kind"]:
        case "flag":
            return not control["default"]
        case "choice":
            return next(choice for choice in control["choices"] if choice != control["default"])
        case "number":
            return control["default"] / 2 if not control["whole"] else max(control["default"] - 1, 0) or 2
        case "list":
            return [2] * len(control["default"]) if control["default"] else ["Girl"] * 4
    file = {"cards": "four_pints_cards.toml", "model": "kings_model.toml"}[control["name"]]
    return (CONFIGS / file).read_text("utf-8").replace("Lager", "Pils").replace("need_drinks = ", "need_drinks = 1")


@pytest.mark.parametrize("game", pubzoo.games())
def test_every_option_deals_with_the_best_agent_that_fits(browser_and_site, game):
    _, site = browser_and_site
    for control in (control for control in controls(find_game(game)) if control["name"] != "players"):
        options = {control["name"]: other_value(control)}
        (given,) = site.ask("tables", {"game": f"{game}-v0", "options": options, "seats": seats("Ada", *["best"] * 3)})
        seat = site.ask(f"seats/{given['link']}")
        assert seat["seats"][1]["name"] == site.agents(game, **options)[0] == seat["advisers"][0]


def test_an_option_changes_the_menus_and_the_rules_and_is_remembered(visitor):
    page = visitor.open(size=DESKTOP)
    page.check("[value='bullshit-v0']")
    page.get_by_label("The name at seat 0").fill("Ada")
    menu = page.get_by_label("Who takes seat 1")
    expect(menu.locator(":checked")).to_have_text("Best fit: pretrained")
    expect(page.locator("#seats")).to_contain_text("A network that learned")
    page.get_by_label("Who takes seat 2").select_option("rival:1")
    expect(page.locator("#options input, #options select").first).to_have_attribute("name", "play_on")
    page.check("[name=play_on]")
    expect(page.locator("#rules")).to_contain_text("play goes on")
    expect(menu.locator(":checked")).to_have_text("Best fit: expert")
    expect(menu).not_to_contain_text("pretrained")
    expect(page.locator("#seats")).to_contain_text("rival:1 cannot play with these rules, so expert does")
    page.click("#deal")
    expect(page.locator(".side .name")).to_have_text(["expert 1", "expert 2", "expert 3"])
    expect(page.locator("#adviser")).not_to_contain_text("pretrained")
    page.get_by_text("New table").first.click()
    expect(page.locator("[name=play_on]")).to_be_checked()
    expect(page.get_by_label("The name at seat 0")).to_have_value("Ada")


@pytest.mark.parametrize("game", pubzoo.games())
def test_the_rules_do_not_tell_a_person_what_to_type(browser_and_site, game):
    rules = browser_and_site[1].ask("rules", {"game": f"{game}-v0"})["rules"]
    assert not re.search(r"`done`|as in `|is written as|\(ten\)|TH|\x1f", rules)


def test_links_name_the_game_that_was_dealt_and_unfinished_tables_stay(visitor):
    markup = "A<img src=x><b>player_0"
    page = visitor.open()
    older = [
        {"title": "Older", "names": ["Zed"], "links": [{"seat": 0, "link": f"{n}.x"}], "time": 0} for n in range(12)
    ]
    page.evaluate("tables => localStorage.setItem('tables', JSON.stringify(tables))", older)
    choose_seats(page, "blind_mans_bluff", "Ada", markup, "casual")
    held = hold(page, "tables")
    with page.expect_request("**/api/tables"):
        page.click("#deal")
    page.check("[value='kings-v0']")
    held[0].continue_()
    expect(page.locator("#links h2")).to_have_text("Blind Man's Bluff is dealt")
    expect(page.locator("#links")).to_contain_text(re.compile("only on this computer.*--host"))
    address = page.locator("#links input").nth(1).input_value()
    expect(page.locator("#earlier summary")).to_have_count(13)
    page.reload()
    expect(page.locator("#earlier summary").first).to_contain_text(f"Ada, {markup}, casualunfinished")
    expect(page.locator("#earlier input").nth(1)).to_have_value(address)
    friend = visitor.open(address)
    expect(friend.locator(".near .name").first).to_have_text(markup)
    expect(friend.locator("main img, main b")).to_have_count(0)


def test_mistakes_say_what_to_do_and_ordinary_words_work(visitor, tmp_path):
    with running(tmp_path, public="lab.example") as site:
        page = visitor.open(site.url)
        choose_seats(
            page, "pyramid", "Ada \U0001fae9", "Bo 🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
        )
        page.fill("[name=row_drinks]", "1, 2, x, 4")
        page.click("#deal")
        expect(page.locator("#alert")).to_have_text("Row drinks cannot hold “x”. Write something like 1, 2, 3, 4")
        expect(page.locator("[name=row_drinks]")).to_have_attribute("aria-invalid", "true")
        page.check("[value='kings-v0']")
        page.fill("[name=players]", "2")
        page.fill("[name=groups]", "Guy, Girl")
        page.click("#deal")
        expect(page.locator("#links input").first).to_have_value(re.compile(f"^http://lab.example:{site.port}/table#"))


class Proxy(socketserver.BaseRequestHandler):
    """Passes on the host's name without its port, as nginx does with `Host $host`."""

    def handle(self):
        with socket.create_connection((LOOPBACK, self.server.site.port)) as site, contextlib.suppress(OSError):
            while data := (ready := select.select([self.request, site], [], [])[0][0]).recv(65536):
                (self.request if ready is site else site).sendall(re.sub(rb"(?m)^(Host: [^:]+):\d+", rb"\1", data))


def test_links_made_through_a_proxy_on_another_port_lead_through_it(visitor):
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Proxy) as proxy:
        proxy.site, proxy.daemon_threads = visitor.site, True
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        page = visitor.open(address := f"http://{LOOPBACK}:{proxy.server_address[1]}")
        choose_seats(page, "red_or_black", "Ada", "Bo")
        page.click("#deal")
        expect(link := page.locator("#links input").nth(1)).to_have_value(re.compile(f"^{address}/table#"))
        expect(visitor.friend().open(link.input_value()).locator(".near .name")).to_have_text("Bo")
        page.goto(f"{address}/position")
        expect(page.locator("#link")).to_have_value(re.compile(f"^{address}/position#game="))
        proxy.shutdown()
