"""What an editor knows of the public names. It is never run: .ci/run gives it to mypy and Pyright."""

# mypy: warn-unused-ignores
# pyright: reportUnnecessaryTypeIgnoreComment=error

from pathlib import Path
from typing import Any, assert_type

import pubzoo
from pubzoo.agents.analysis.analyser import Analysis
from pubzoo.agents.seat import Agent
from pubzoo.envs import Batch, TableEnv
from pubzoo.evaluate.compare import Comparison

assert_type(pubzoo.__version__, str)
assert_type(pubzoo.games(), list[str])
assert_type(pubzoo.random_variants("four_pints", 2), list[dict[str, Any]])
assert_type(env := pubzoo.make("bullshit", players=3), TableEnv)
assert_type(pubzoo.replay(env.record()), TableEnv)
assert_type(pubzoo.load_agent("expert", env, "player_0"), Agent)
assert_type(pubzoo.analyse(env), Analysis)
assert_type(tables := pubzoo.make_batch("bullshit"), Batch)
assert_type(pubzoo.load_policy("expert", tables), pubzoo.Policy)

run = pubzoo.learn("bullshit", seconds=10)
assert_type(run.results, list[Comparison])
assert_type(pubzoo.load_run(run), pubzoo.Policy)
assert_type(pubzoo.report(run), Path)
assert_type(pubzoo.export("bullshit", run, "policy.onnx"), Path)
assert_type(pubzoo.collect("bullshit"), Path)
assert_type(pubzoo.compare("bullshit", run).win_rate, float)
assert_type(pubzoo.gauntlet("bullshit", run).cells, dict[str, Comparison])
assert_type(pubzoo.tournament("bullshit", ["expert", run]).agents, list[str])
assert_type(pubzoo.exploit("bullshit", run).gain, float)
assert_type(pubzoo.review("bullshit", run).loss, float)
assert_type(pubzoo.explain("bullshit", run, kind="calling").rules, list[str])

model = pubzoo.SelfPlayPPO("MlpPolicy", "bullshit").learn(1000)
assert_type(model, pubzoo.SelfPlayPPO)
assert_type(model.as_policy(), pubzoo.Policy)
assert_type(pubzoo.sb3_agent(model), pubzoo.Policy)
assert_type(pubzoo.testing.check_game("bullshit"), None)

# Each checker also reports a comment that silences nothing, so these mistakes must be found.
pubzoo.compair("bullshit", run)  # type: ignore[attr-defined]
pubzoo.compare("bullshit", run, games="many")  # type: ignore[arg-type]
