"""The docs' tables and examples come from the code. PUBZOO_WRITE=1 brings them up to date."""

import json
import os
import re

import pytest

import pubzoo
from pubzoo.agents.house_rules import agents_module
from pubzoo.agents.loader import baselines, readers, styles
from pubzoo.agents.panel import panel
from pubzoo.benchmarks.pages.markdown import fill_block, markdown_table
from pubzoo.envs.core.options import valid_values
from pubzoo.envs.core.records import Record
from pubzoo.envs.four_pints.setups import SeatSetup
from pubzoo.envs.registry import find_game
from pubzoo.envs.text.prompt import rules_text
from pubzoo.envs.variant import Variant
from pubzoo.train.config import TrainConfig, resolve
from tests.helpers import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def settings_table(settings):
    def default(field):
        return "" if field.is_required() else f"`{getattr(field.default, 'name', None) or json.dumps(field.default)}`"

    fields = {name: field for name, field in settings.model_fields.items() if field.description}
    rows = [[f"`{name}`", default(field), valid_values(field), field.description] for name, field in fields.items()]
    return markdown_table(["name", "default", "values", "meaning"], rows)


def first_settings():
    names = [
        "steps",
        "seed",
        "opponents",
        "opponent_share",
        "network",
        "hidden",
        "learning_rate",
        "entropy",
        "tables",
        "workers",
    ]
    recipes = [resolve({"env": game}).model_dump(mode="json") for game in ("four_pints", "bullshit")]

    def shown(value):
        return "" if value is None else f"{value:,}" if isinstance(value, int) else f"`{json.dumps(value)}`"

    rows = [[f"`{n}`", TrainConfig.model_fields[n].description, *(shown(own[n]) for own in recipes)] for n in names]
    return markdown_table(["name", "meaning", "4 Pints", "Bullshit"], rows)


def features(record, prefix=""):
    for name, (element, field) in record.declared.items():
        path = prefix + name + "".join(f"[{size}]" for size in field.shape)
        nested = issubclass(element, Record)
        yield [f"`{path}`", "" if nested or field.unit == 1 else field.unit, field.meaning]
        if nested:
            yield from features(element, f"{prefix}{name}{'[]' * len(field.shape)}.")


def member(chosen, name):
    words = f"`{name}` {chosen.distances[name]:.2f}"
    return f"**{words}**" if name in chosen.strangers else words


def bots_and_panels(variant):
    game, module = variant.game, agents_module(variant.game)
    rules = baselines(game) | styles(game) | readers(game) | {"crowd": module.crowd}
    bots = "\n".join(f"- `{name}`: {' '.join(rule.__doc__.split())}" for name, rule in rules.items())
    panels = (panel(variant.changed(**roster.options), roster.version) for roster in module.PANELS)
    listed = "\n".join(f"- `{own.name}`: {', '.join(member(own, name) for name in own.members)}." for own in panels)
    key = "Each member is given with its distance from the crowd, and the strangers are in bold."
    return f"{bots}\n\n[The gauntlet](../gauntlet.md) plays against a fixed panel. {key}\n\n{listed}"


def blocks(page):
    found = {f"example {path.stem}": f"```python\n{path.read_text()}```" for path in (ROOT / "examples").glob("*.py")}
    found["first settings"] = first_settings()
    found["settings"] = settings_table(TrainConfig)
    found |= {f"{name} position": settings_table(find_game(name).position) for name in ("four_pints", "bullshit")}
    found["four_pints seat"] = settings_table(SeatSetup)
    found["kings model"] = "```toml\n" + (ROOT / "configs/kings_model.toml").read_text().partition("\n\n")[2] + "```"
    if page.stem in pubzoo.games():
        variant = Variant(page.stem, {})
        size = f"With the default options there are {variant.features} features and {variant.actions} actions."
        table = markdown_table(["field", "unit", "meaning"], features(variant.game.view))
        found["rules"] = rules_text(variant)
        found["options"] = settings_table(variant.game.options)
        found["observation"] = f"{size}\n\n<details><summary>The fields</summary>\n\n{table}\n\n</details>"
        found["baselines"] = bots_and_panels(variant)
    return found


def anchors(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)\s]+)\)", page.read_text("utf-8"))
    return [link for link in links if "://" not in link and not leads_somewhere(link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for name, block in blocks(page).items():
        text = fill_block(text, name, block)
    if os.environ.get("PUBZOO_WRITE"):
        page.write_text(text, "utf-8")
    assert text == page.read_text("utf-8")
    assert not re.search(r"-->\n<!-- end", text)
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    (tmp_path / "other.md").write_text("## `search` against Kings' rules\n```\n# a comment\n```\n")
    sound, broken = ["other.md#search-against-kings-rules", "#own"], ["gone.md", "other.md#a-comment", "#search"]
    (tmp_path / "page.md").write_text("# Own\n" + " ".join(f"[text]({link})" for link in sound + broken))
    assert broken_links(tmp_path / "page.md") == broken


def test_every_game_has_a_page_with_the_same_headings():
    pages = [(ROOT / "docs" / "games" / f"{name}.md").read_text("utf-8") for name in pubzoo.games()]
    assert len({tuple(re.findall(r"^## .*", page, re.MULTILINE)) for page in pages}) == 1
