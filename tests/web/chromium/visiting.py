"""The pages in a real Chromium. All tests share one browser and one server."""

import itertools
import random
import shutil

import pytest

from pubzoo.envs.core.files import write_json
from pubzoo.envs.record import Sitter, make_record
from tests.helpers import table
from tests.web.site import deal_table, seats

sync_api = pytest.importorskip("playwright.sync_api")
if not shutil.which("chromium"):
    pytest.skip("there is no chromium on the PATH", allow_module_level=True)
expect = sync_api.expect

PATIENCE = 120_000  # milliseconds: a game's first table may have to compile it
PHONE, SIDEWAYS, DESKTOP = ({"width": w, "height": h} for w, h in [(390, 720), (720, 390), (1280, 800)])
NAMES = ["Ada", "Bob", "Cat", "Dan", "Eve", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lou", "Max"]
CHOICES = "button[data-move]:enabled"
# What is cut off by the window, or by a box that scrolls.
OUT_OF_VIEW = """async (selector) => {
  const watched = [...document.querySelectorAll(selector)];
  const seen = await new Promise((resolve) => {
    const observer = new IntersectionObserver(resolve);
    watched.forEach((element) => observer.observe(element));
  });
  const cut = seen.filter(({ intersectionRatio }) => intersectionRatio < 0.98).map(({ target }) => target.textContent);
  return document.body.scrollWidth > innerWidth ? ["the page is too wide"] : cut;
}"""
_numbers = itertools.count()


def reach(game, wanted, after=0, **options):
    """The first position of random play, after so many moves, whose text for the mover holds `wanted`."""
    for seed in itertools.count():
        env, rng = table(game, seed=seed, **options), random.Random(seed)
        while moves := env.legal_moves():
            if env.position.table.steps >= after and wanted in env.text(env.agent_selection):
                return env
            env.step(rng.choice(list(moves)))


class Visitor:
    """Someone with a browser of their own. No page may have a script error or break its content policy."""

    def __init__(self, browser, site):
        self.site, self.faults = site, []
        self.context = browser.new_context(viewport=PHONE, reduced_motion="reduce", has_touch=True)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("weberror", lambda error: self.faults.append(error.error))
        self.context.on("console", lambda said: "Security Policy" in said.text and self.faults.append(said.text))

    def open(self, path="/", size=PHONE):
        page = self.context.new_page()
        page.set_viewport_size(size)
        page.goto(path if "://" in path else self.site.url + path)
        return page

    def links(self, env, *names):
        names = names or NAMES[: env.variant.players]
        return deal_table(self.site.records, env, *names, name=f"dealt{next(_numbers)}")

    def sit(self, env, *names, size=PHONE):
        """At the mover's seat. By default people hold all seats, so that nothing moves by itself."""
        page = self.open(f"/table#{self.links(env, *names)[env.position.mover]}", size)
        page.wait_for_selector("#choices.yours")
        return page

    def save(self, env, *names):
        """The name of a new record of this game."""
        name, sitters = f"saved{next(_numbers)}.json", [Sitter(**seat) for seat in seats(*names)]
        write_json(self.site.records / name, make_record(env.chronicle, sitters))
        return name

    def look_back(self, env, *names, place="", size=PHONE):
        page = self.open(f"/review#{self.save(env, *names)}?{place}", size)
        page.wait_for_selector(".felt")
        return page


def press(page, move):
    """Without the wait that keeps a pointer from pressing twice."""
    page.locator(f"[data-move='{move}']").first.dispatch_event("click")


def wait_for_move(page, at):
    page.wait_for_selector(f"body[data-at='{at}']")


def out_of_view(page, selector):
    assert page.locator(selector).count()
    return page.evaluate(OUT_OF_VIEW, selector)


def choose_seats(page, game, *names):
    page.check(f"[value='{game}-v0']")
    page.fill("[name=players]", str(len(names)))
    for seat, sitter in enumerate(seats(*names)):
        page.get_by_label(f"Who takes seat {seat}", exact=True).select_option(
            "" if sitter["person"] else sitter["name"]
        )
        if sitter["person"]:
            page.get_by_label(f"The name at seat {seat}", exact=True).fill(sitter["name"])
