import codecs
import json

import pytest

from gin_agents import load_player
from gin_env import Game, read_records, write_records


@pytest.fixture
def game():
    game, player = Game("club", seed=3), load_player("greedy", seed=0)
    while len(game.results) < 2:
        game.play(player.move(game.position()))
    game.play("take")
    game.forfeit()
    return game


def test_hands_come_back_whole(game, tmp_path):
    unfinished = Game(seed=1)
    unfinished.play("take")
    hands = game.records() + unfinished.records()
    write_records(tmp_path / "a.jsonl", hands)
    assert list(read_records(tmp_path / "a.jsonl")) == hands
    assert [hand.result and hand.result.kind for hand in hands][2:] == ["forfeit", None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_on_windows_reads_the_same(game, tmp_path, encoding):
    write_records(path := tmp_path / "a.jsonl", game.records())
    path.write_bytes(
        codecs.encode("\r\n" + path.read_text().upper().replace("NULL", "null").replace("\n", " \r\n\r\n"), encoding)
    )
    assert [hand.moves for hand in read_records(path)] == [hand.moves for hand in game.records()]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda hand: hand["moves"].insert(0, "stock"), "line 2: move 1: illegal move 'stock'"),
        (lambda hand: hand["moves"].append("take"), "line 2: move .* comes after the end"),
        (lambda hand: hand["moves"].pop(), "line 2: the result is given as"),
        (lambda hand: hand["result"].update(points=999), "line 2: the result is given as"),
        (lambda hand: hand.update(version=2, novelty=1), "line 2: the record has format version 2, newer"),
    ],
)
def test_an_illegal_record_is_rejected_by_line_and_move(game, tmp_path, spoil, message):
    write_records(path := tmp_path / "a.jsonl", game.records())
    hands = [json.loads(line) for line in path.read_text().splitlines()]
    spoil(hands[1])
    path.write_text("\n".join(map(json.dumps, hands)))
    with pytest.raises(ValueError, match=message):
        list(read_records(path))


def test_a_failed_write_leaves_the_old_file(game, tmp_path):
    write_records(path := tmp_path / "a.jsonl", game.records())
    with pytest.raises(AttributeError):
        write_records(path, [game.records()[0], "not a hand"])
    assert list(read_records(path)) == game.records()
    assert list(tmp_path.iterdir()) == [path]
