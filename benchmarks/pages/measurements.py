"""The measurements behind the results page. Each is kept in a work folder, and made only if it is not there."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt

import pubzoo
from pubzoo.agents.loader import baselines, find_player
from pubzoo.agents.networks.policy_file import POLICY_FILE, check_fits, read_policy
from pubzoo.agents.networks.shipped import PRETRAINED, files_at_table, shipped_files
from pubzoo.agents.panel import panel
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.files import read_json, read_toml, write_json
from pubzoo.envs.core.options import Format, Settings
from pubzoo.envs.registry import find_game, games
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.exact import exploit_exactly
from pubzoo.terminal import say
from pubzoo.train.runs.run_files import CHECKPOINT, SUMMARY

PARTS = ("recipes", "gauntlet", "leaderboard", "exact", "exploit", "search")


class _Panel(Settings):
    env: str
    options: dict[str, Any]


class Plan(Settings):
    format: Format = 1
    seeds: dict[str, PositiveInt] = Field({})
    gauntlet_games: PositiveInt | None = None
    leaderboard_games: PositiveInt
    search_games: PositiveInt
    exploit_games: PositiveInt
    exploit_seconds: dict[str, PositiveFloat] = Field({})
    exact: _Panel
    pictured: list[str] = Field([])
    more_panels: dict[str, _Panel] = Field({})


@dataclass(frozen=True)
class Row:
    """A game, with options that have a panel."""

    name: str
    game: str
    options: dict[str, Any]

    @cached_property
    def variant(self) -> Variant:
        return Variant(self.game, self.options)


@dataclass(frozen=True)
class Task:
    """One measurement, kept as `ROW.PART.LABEL.json`."""

    row: Row
    part: str
    label: str
    make: Callable[[], dict[str, Any]]
    policy: Path | None = None  # the trained policy that it measures

    @property
    def file(self) -> str:
        return f"{self.row.name}.{self.part}.{self.label.replace(':', '-')}.json"

    def stamp(self) -> dict[str, Any]:
        """Kept with the result, so that it is never shown for a policy or a panel that has since been replaced."""
        stamp = {"policy_sha256": hashlib.sha256(self.policy.read_bytes()).hexdigest()} if self.policy else {}
        return stamp | ({"panel": panel(self.row.variant).name} if self.part == "gauntlet" else {})


class Measurements:
    def __init__(self, plan: Path, work: Path, workers: int | None = None) -> None:
        self.plan, self.work, self.workers = Plan.check(read_toml(plan), plan), work, workers
        self.rows = []
        for game in (name for name in games() if shipped_files(find_game(name))):
            more = [Row(name, game, own.options) for name, own in self.plan.more_panels.items() if own.env == game]
            self.rows += [Row(game, game, {}), *more]
        self.exact_row = Row("exact", find_game(self.plan.exact.env).name, self.plan.exact.options)

    def runs(self, row: Row) -> list[Path]:
        """The finished runs of a recipe, by seed."""
        found = (summary.parent for summary in self.work.glob(f"{row.name}-seed*/{SUMMARY}"))
        return sorted(found, key=lambda run: (len(run.name), run.name))

    def trained(self, row: Row) -> dict[str, Path]:
        """The files of the trained agents, by label: the shipped one, and then the recipe's runs."""
        shipped = (file for file in files_at_table(row.variant)[PRETRAINED] if _fits(file, row.variant))
        files = {PRETRAINED: next(shipped)}
        return files | {run.name.rpartition("-")[2]: run / POLICY_FILE for run in self.runs(row)}

    def _tasks(self, row: Row) -> Iterator[Task]:
        plan, trained = self.plan, self.trained(row)
        for label in (*trained, "expert"):
            agent = trained[label] if label.startswith("seed") else label
            play = partial(pubzoo.gauntlet, row.game, agent, plan.gauntlet_games, workers=self.workers, **row.options)
            yield Task(row, "gauntlet", label, partial(_as_json, play), trained.get(label))
        if row.options:
            return
        yield Task(row, "leaderboard", "all", partial(self._leaderboard, row), trained["pretrained"])
        search = partial(pubzoo.compare, row.game, "search", "pretrained", plan.search_games, workers=self.workers)
        yield Task(row, "search", "pretrained", partial(_as_json, search), trained["pretrained"])
        for agent in ("pretrained", "expert") if row.name in plan.exploit_seconds else ():
            yield Task(row, "exploit", agent, partial(self._exploit, row, agent), trained.get(agent))

    def _exact_tasks(self) -> Iterator[Task]:
        row = self.exact_row
        for name in (*baselines(row.variant.game), "cfr", "pretrained"):
            yield Task(row, "exact", name, partial(_exploit_exactly, row.variant, name), self.trained(row).get(name))

    def tasks(self, part: str, row: Row) -> list[Task]:
        return [
            task for task in (self._exact_tasks() if row is self.exact_row else self._tasks(row)) if task.part == part
        ]

    def _leaderboard(self, row: Row) -> dict[str, Any]:
        agents = [*baselines(row.variant.game), "pretrained"]
        result = pubzoo.tournament(row.game, agents, self.plan.leaderboard_games, workers=self.workers)
        for failure in result.failures:
            raise BadInput(f"{failure.agent} failed: {failure.cause}")
        return result.as_json() | {"table": result.cross_table(margins=row.variant.options.reward != "win")}

    def _exploit(self, row: Row, agent: str) -> dict[str, Any]:
        seconds = self.plan.exploit_seconds[row.name]
        found = pubzoo.exploit(row.game, agent, seconds=seconds, games=self.plan.exploit_games, search=False, workers=1)
        return found.as_json() | {"seconds": seconds}

    def _kept(self, task: Task) -> dict[str, Any] | None:
        path = self.work / task.file
        result = read_json(path) if path.exists() else None
        return result if result and result == result | task.stamp() else None

    def results(self, part: str, row: Row) -> dict[str, dict[str, Any]]:
        """By label, those that the work folder has."""
        return {task.label: result for task in self.tasks(part, row) if (result := self._kept(task))}

    def _train(self, name: str, flags: dict[str, Any]) -> None:
        """One run at a time, with every core, as a user would. A run that was stopped goes on."""
        run = self.work / name
        if (run / SUMMARY).exists():
            return
        from pubzoo.train import job  # only training needs torch
        from pubzoo.train.config import resolve

        if (run / CHECKPOINT).exists():
            job.resume(run, {}, quiet=True)
        else:
            job.train(resolve(flags), run, "python benchmarks/results_page.py", quiet=True)
        say(f"finished {run}")

    def chosen(self, only_games: Collection[str] = ()) -> list[Row]:
        """The rows of these games, or of all."""
        names = {find_game(name).name for name in only_games or games()}
        return [row for row in self.rows if row.game in names]

    def measure(self, parts: Collection[str] = PARTS, only_games: Collection[str] = ()) -> None:
        """Make what is missing of these parts, for these games or for all."""
        for part in set(parts) - set(PARTS):
            raise unknown("part", part, PARTS)
        rows = self.chosen(only_games)
        for part in sorted(parts, key=PARTS.index):
            if part == "recipes":
                for row in rows:
                    for seed in range(self.plan.seeds.get(row.name, 1)):
                        self._train(f"{row.name}-seed{seed}", {"env": row.game, "seed": seed, "options": row.options})
            elif part != "exact":
                self._make([task for row in rows for task in self.tasks(part, row)])
            elif any(row.game == self.exact_row.game for row in rows):
                self._make(self.tasks(part, self.exact_row))

    def _make(self, tasks: list[Task]) -> None:
        for task in tasks:
            if self._kept(task) is None:
                write_json(self.work / task.file, task.make() | task.stamp())
                say(f"finished {self.work / task.file}")


def _fits(policy: Path, variant: Variant) -> bool:
    try:
        check_fits(read_policy(policy)[0], variant, policy)
    except BadInput:
        return False
    return True


def _as_json(play: Callable[[], Any]) -> dict[str, Any]:
    return play().as_json()


def _exploit_exactly(variant: Variant, agent: str) -> dict[str, Any]:
    return exploit_exactly(variant, find_player(agent, variant))
