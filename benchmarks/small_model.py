"""A small language model in the gauntlet, as a plain function on the CPU. It needs `transformers`.

python benchmarks/small_model.py --transcript replies.jsonl
"""

import time
from collections import Counter
from pathlib import Path

import typer
from transformers import pipeline

import pubzoo

FEWEST_GAMES = 2  # a cell


def main(
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
    env: str = "blind_mans_bluff",
    games: int = FEWEST_GAMES,
    new_tokens: int = 24,
    transcript: Path | None = None,
) -> None:
    generate = pipeline("text-generation", model, dtype="float32")
    replies: Counter[str] = Counter()

    def ask(prompt: str) -> str:
        chat = generate([{"role": "user", "content": prompt}], max_new_tokens=new_tokens, do_sample=False)
        reply: str = chat[0]["generated_text"][-1]["content"]
        replies[reply] += 1
        return reply

    started = time.process_time()
    result = pubzoo.gauntlet(env, pubzoo.text_agent(ask, at_once=1, transcript=transcript, name=model), games=games)
    print(result.title(), *result.conclusions(), sep="\n")
    print(f"{replies.total()} calls in {time.process_time() - started:.0f} CPU seconds")
    print(f"{result.invalid_replies} moves were replaced by random ones. The commonest replies:")
    for reply, times in replies.most_common(5):
        print(f"{times:4} × {reply!r}")
    print("random, on the same deals:", pubzoo.gauntlet(env, "random", games=games).conclusions()[0])


if __name__ == "__main__":
    typer.run(main)
