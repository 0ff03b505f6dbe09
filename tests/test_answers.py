"""Only a model's final answer counts."""

import pytest

from pubzoo.envs.text.answers import read_reply, text_of

MOVES = ["lay 4", "lay T", "done", "give player_1", "give player_10", "buy Ale [dark]"]
THINKING = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ('<reasoning step="1">', "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("```thinking\n", "\n```"),
]


def move_in(reply):
    return read_reply(reply, MOVES)[0]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("[lay 4]", "lay 4"),
        ("  Lay 4.\n", "lay 4"),
        ("**done**", "done"),
        ("I hold [3 face down]. Not [done], but [ LAY  10 ], I think", "lay T"),
        ("[give Player 1]", "give player_1"),
        ("[give player_10]", "give player_10"),
        ("[buy Ale [dark]]", "buy Ale [dark]"),
        ("[done] [done]", "done"),
        ("[done], since it is too soon to lay 4", "done"),
        ("Should I [done]? No.\n\nlay 4", None),
        ("[done] is weak.\nLay 4.", None),
        ("[done] is weak. **Final answer:** lay 4", "lay 4"),
        ("[done] is weak. <answer>lay 4</answer>", "lay 4"),
        ("[done] is weak. $\\boxed{\\text{lay 4}}$", "lay 4"),
        ("<think>a<reflection>b</reflection>[done]</think>[lay 4]<|im_end|>", "lay 4"),
        ("<think>a<reflection>b</reflection>[done]", None),
        ("[done] is weak, so [lay 5]", None),
        ("[done] is weak, so [lay", None),
        ("[done] is weak. Final answer: lay 5", None),
        ("[done] is weak. My move: lay 5", None),
        ("Final answer: [lay 4]. After [done] I would lose", None),
        ("[lay 4]\nAfter [done] I would lose", None),
        ("[lay 4]. No, wait: [done].", "done"),
        ("[lay 4] is better than [done]", None),
        ("[lay 4], and I won't play [done]", None),
        ("What about [done]? Let me see", None),
        ("[lay 4] [done]", None),
        ("lay 4\ndone", None),
        ("- [lay 4]\n- [done]", None),
        ("4", None),
        ("I would not lay 4", None),
        ("[" * 100_000, None),
        ("", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_reading_a_reply(reply, move):
    found, fault = read_reply(reply, MOVES)
    assert (found, "[lay 4] [lay T]" in fault) == (move, move is None)


@pytest.mark.parametrize(("opens", "closes"), THINKING)
def test_thinking_is_never_the_answer(opens, closes):
    assert move_in(f"{opens}I could [done]{closes}\nlay 4") == "lay 4"
    assert move_in(f"[lay 4] {opens}I could [done]{closes}") == "lay 4"
    assert move_in(f"{opens}I could [done]{closes} I pass") is None
    assert move_in(f"[lay 4] {opens}I could [done]") is None


def test_thinking_that_the_chat_template_opened():
    assert move_in("I could [done]</think>lay 4") == "lay 4"
    assert move_in("I could [done]</think>") is None


def test_a_reply_that_was_cut_off_has_no_answer():
    assert read_reply("I could [done]", MOVES, cut_off=True)[0] is None


def test_only_the_text_parts_of_a_list_are_read():
    parts = [{"type": "text", "text": "[lay "}, "4]", {"type": "thinking", "text": "[done]"}]
    assert text_of([*parts, {"text": "[done]", "thought": True}]) == "[lay 4]"
