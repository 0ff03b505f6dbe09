"""The still pictures, and the scenes that they are drawn from."""

import pytest

import pubzoo
from pubzoo.envs.core.cards import CARD_NAMES
from pubzoo.envs.text.picture import Canvas
from pubzoo.envs.text.scenes import scene_of
from tests.helpers import play, play_randomly, table


def pieces(env, viewer):
    scene = scene_of(env.position, viewer)
    return [piece for part in [*scene.centre, *scene.places] for piece in part.pieces]


@pytest.fixture
def words_drawn(monkeypatch):
    def draw(env, viewer):
        words = []
        monkeypatch.setattr(Canvas, "text", lambda canvas, x, y, text, *looks: words.append(text))
        pubzoo.replay(env.record(), render_mode="rgb_array", viewer=viewer).render()
        return words

    return draw


def test_a_picture_tells_the_last_move_as_its_viewer_saw_it(words_drawn):
    env = play(table("bullshit", "KC"), "lay K")
    assert "player_0: lay K" in words_drawn(env, "player_0")
    assert "player_0: lay a card" in words_drawn(env, "player_1")


def test_a_bought_pint_shows_its_points():
    env = play(table("four_pints", "Lager 2"), "buy Lager")
    assert ("Lager", "2 pts") in [(piece.label, piece.detail) for piece in scene_of(env.position, 1).places[0].pieces]


def test_only_the_last_card_turned_in_a_pyramid_is_live():
    env = play_randomly(table("pyramid"), 20)
    state = env.position.record
    assert state.turned > 1
    assert [piece.label for piece in pieces(env, 0) if piece.live] == [CARD_NAMES[state.pyramid[state.turned - 1]]]


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_click_on_a_piece_names_a_move_of_the_game(name):
    env = table(name)
    for step in range(60):
        if env.legal_moves():
            position = env.position
            names = env.variant.move_names(position.record, position.mover)
            assert {piece.move for piece in pieces(env, position.mover)} <= {"", *names}
            play_randomly(env, 1, step)
