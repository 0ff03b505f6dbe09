"""The pages in a real Chromium. All tests share one browser and one server."""

import itertools
import random
import shutil

import pytest

from pubzoo.envs.core.files import write_json
from pubzoo.envs.episodes.record import Sitter, make_record
from tests.helpers import table
from tests.web.site import deal_table, seats

sync_api = pytest.importorskip("playwright.sync_api")
if not shutil.which("chromium"):
    pytest.skip("there is no chromium on the PATH", allow_module_level=True)
expect = sync_api.expect

PATIENCE = 120_000  # milliseconds: a game's first table may have to compile it
LAYOUT_PATIENCE = 20_000
PHONE, SIDEWAYS, DESKTOP = ({"width": w, "height": h} for w, h in [(390, 720), (720, 390), (1280, 800)])
NAMES = ["Ada", "Bob", "Cat", "Dan", "Eve", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lou", "Max"]
CHOICES = "button[data-move]:enabled"
# What is cut off by the window, or by a box that scrolls.
OUT_OF_VIEW = """(selector) => {
  const isCut = (element) => {
    const own = element.getBoundingClientRect();
    const boxes = [new DOMRect(0, 0, innerWidth, innerHeight)];
    for (let box = element.parentElement; box; box = box.parentElement) {
      if (getComputedStyle(box).overflowY !== "visible") boxes.push(box.getBoundingClientRect());
    }
    const beyond = (box) => [box.top - own.top, own.bottom - box.bottom, box.left - own.left, own.right - box.right];
    return element.checkVisibility() && boxes.flatMap(beyond).some((pixels) => pixels > 1);
  };
  const cut = [...document.querySelectorAll(selector)].filter(isCut).map(({ textContent }) => textContent);
  return document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : cut;
}"""
# Text under 10 pixels, a name that breaks within a word, code that is meant for programs, and a box that hides
# something with no sign of it.
UNREADABLE = r"""() => {
  const faults = [];
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const holder = text.parentElement;
    if (!text.data.trim() || !holder.checkVisibility() || holder.closest("select")) continue;
    const pixels = parseFloat(getComputedStyle(holder).fontSize) * holder.currentCSSZoom;
    if (pixels < 10 && innerWidth < 500) faults.push(`${pixels} px: ${text.data}`);
    if (/player_|HappyHour|never \d|about 0\.0|−0\.0+(?!\d)|undefined|NaN/.test(text.data)) faults.push(text.data);
    for (const word of holder.matches("bdi") ? text.data.matchAll(/\p{L}+/gu) : []) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (range.getBoundingClientRect().height > 1.9 * pixels) faults.push(`broken: ${word}`);
    }
  }
  for (const box of document.querySelectorAll("main *")) {
    const scrolls = getComputedStyle(box).overflowY === "auto" && box.scrollHeight > box.clientHeight + 8;
    if (scrolls && !box.matches(".more-above, .more-below")) faults.push(`no sign that #${box.id} scrolls`);
  }
  return document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : faults;
}"""
_numbers = itertools.count()


def reach(game, wanted, after=0, **options):
    """The first position of random play, after so many moves, whose text or last lines for the mover hold `wanted`."""
    for seed in itertools.count():
        env, rng = table(game, seed=seed, **options), random.Random(seed)
        while moves := env.legal_moves():
            seen = "\n".join([env.text(env.agent_selection), *env.history(env.agent_selection)[-1:]])
            if env.position.table.steps >= after and wanted in seen:
                return env
            env.step(rng.choice(list(moves)))


class Visitor:
    """Someone with a browser of their own. No page may have a script error or break its content policy."""

    def __init__(self, browser, site):
        self.site, self.faults, self.friends = site, [], []
        self.context = browser.new_context(viewport=PHONE, reduced_motion="reduce", has_touch=True)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("weberror", lambda error: self.faults.append(error.error))
        self.context.on("console", lambda said: "Security Policy" in said.text and self.faults.append(said.text))

    def friend(self):
        """Someone else, whose browser knows nothing of this one's tables. It is closed with this one."""
        self.friends.append(Visitor(self.context.browser, self.site))
        return self.friends[-1]

    def close(self):
        """Returns the faults of all its pages."""
        self.context.close()
        return self.faults + [fault for friend in self.friends for fault in friend.close()]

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
        expect(page.locator("#choices.yours")).to_be_visible()
        return page

    def save(self, env, *names):
        """The name of a new record of this game."""
        name, sitters = f"saved{next(_numbers)}.json", [Sitter(**seat) for seat in seats(*names)]
        write_json(self.site.records / name, make_record(env.chronicle, sitters))
        return name

    def look_back(self, env, *names, place="", size=PHONE):
        page = self.open(f"/review#{self.save(env, *names)}?{place}", size)
        expect(page.locator(".felt")).to_be_visible()
        return page


def press(page, move):
    """Without the wait that keeps a pointer from pressing twice."""
    page.locator(f"[data-move='{move}']:enabled").first.dispatch_event("click")


def wait_for_move(page, at):
    expect(page.locator("body")).to_have_attribute("data-at", str(at))


def expect_no_fault(page, find, argument=None):
    """Wait until a function of the page's returns an empty list. If it never does, fail with what it returns."""
    try:
        page.wait_for_function(f"(argument) => ({find})(argument).length === 0", arg=argument, timeout=LAYOUT_PATIENCE)
    except sync_api.TimeoutError:
        raise AssertionError(f"{page.viewport_size}: {page.evaluate(find, argument)}") from None


def expect_in_view(page, selector):
    expect(page.locator(selector).first).to_be_attached()
    expect_no_fault(page, OUT_OF_VIEW, selector)


def expect_readable(page):
    expect_no_fault(page, UNREADABLE)


def expect_apart(page, upper, lower):
    overlap = """(selectors) => {
      const [upper, lower] = selectors.map((selector) => document.querySelector(selector).getBoundingClientRect());
      return upper.bottom > lower.top + 1 ? [`${selectors.join(" covers ")}`] : [];
    }"""
    expect_no_fault(page, overlap, [upper, lower])


def at_both_widths(page):
    for size in DESKTOP, PHONE:
        page.set_viewport_size(size)
        yield size


def hold(page, path):
    """The next request for a path of the server's, unanswered until the test says. It is added to the list."""
    held = []
    page.route(f"**/api/{path}", lambda route: held.append(route), times=1)
    return held


def choose_seats(page, game, *names):
    page.check(f"[value='{game}-v0']")
    page.fill("[name=players]", str(len(names)))
    for seat, sitter in enumerate(seats(*names)):
        page.get_by_label(f"Who takes seat {seat}", exact=True).select_option(
            "" if sitter["person"] else sitter["name"]
        )
        if sitter["person"]:
            page.get_by_label(f"The name at seat {seat}", exact=True).fill(sitter["name"])
