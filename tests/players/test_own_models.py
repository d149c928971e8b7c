"""Users' own models and players."""

import json

import gymnasium
import numpy as np
import pytest
import torch
from bots import Plain
from helpers import POSITION, positions, python

import gin_agents
import gin_env
from gin_agents import Player, evaluate, load_player, model_player


class Net(torch.nn.Module):
    def __init__(self, with_values=True):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(384, 16), torch.nn.Dropout(), torch.nn.Linear(16, 108))
        self.with_values = with_values

    def forward(self, observations, masks):
        out = self.layers(observations)
        return (out[:, :107], out[:, 107]) if self.with_values else out[:, :107]


def test_arrays_hold_what_each_mover_saw_and_did(tmp_path):
    evaluate(["expert", "random"], matches=4, rules="club", record=tmp_path / "hands.jsonl")
    hands, seen, returns = list(gin_env.read_records(tmp_path / "hands.jsonl")), [], []
    for hand in hands:
        game = hand.start()
        for move in hand.moves:
            seen.append(game.position())
            returns.append(hand.result.points * (1 if hand.result.winner == game.to_move else -1))
            game.play(move)
    data = gin_env.to_arrays(iter(hands), observation="lookahead")
    assert np.array_equal(data.observations, gin_env.get_encoding("lookahead").encode(seen))
    assert np.array_equal(data.action_masks, gin_env.action_masks(seen)) and data.returns.tolist() == returns
    assert [gin_env.MOVES[action] for action in data.actions] == [move for hand in hands for move in hand.moves]
    assert gin_env.to_arrays([]).observations.shape == (0, 667)


def test_a_function_is_handed_numpy_batches_and_plays_its_best_legal_move():
    sizes = []

    def highest(observations, masks):
        sizes.append(len(observations))
        assert observations.shape[1] == 667 and masks.dtype == bool
        return np.tile(np.arange(107.0), (len(masks), 1))

    player, sample = model_player(highest), positions(50)
    assert player.moves(sample) == [position.legal_moves()[-1] for position in sample]
    assert evaluate([player, "greedy"], hands=200).pairings[0].faults == (0, 0) and max(sizes) >= 100


@pytest.mark.parametrize("with_values", [True, False])
def test_a_torch_module_is_exported_and_plays_without_torch(with_values, tmp_path):
    torch.manual_seed(0)
    player, sample = model_player(net := Net(with_values), "planes"), [each.to_dict() for each in positions(100)]
    gin_agents.export(player, tmp_path / "mine.onnx")
    code = "import sys, json; sys.modules['torch'] = None; import gin_agents; "
    code += "print(json.dumps(gin_agents.load_player('mine.onnx').moves(json.load(sys.stdin))))"
    assert json.loads(python(code, cwd=tmp_path, input=json.dumps(sample)).stdout) == player.moves(sample)
    assert (
        net.training and (gin_agents.advise(load_player(tmp_path / "mine.onnx"), POSITION).value is None) != with_values
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda seen, masks: np.zeros((len(seen), 52)), r"the model mine gave scores of shape \(1, 52\)"),
        (lambda seen, masks: (masks, np.zeros(3)), r"the model mine gave values of shape \(3,\)"),
        (lambda seen, masks: masks * np.nan, "mine scores its moves as NaN"),
        (lambda seen, masks: "stock", "a model must give scores"),
    ],
)
def test_a_bad_model_is_named_as_the_cause(model, message):
    with pytest.raises(ValueError, match=message):
        model_player(model, name="mine").move(POSITION)


class OneByOne(Player):
    def move(self, position):
        return Plain().move(position)


class Batched(Player):
    largest = 0

    def __init__(self):
        pass

    def moves(self, positions):
        Batched.largest = max(Batched.largest, len(positions))
        return [Plain().move(position) for position in positions]


@pytest.mark.parametrize("kind", [OneByOne, Batched])
def test_a_subclass_needs_only_move_or_moves(kind):
    player, simulator = kind(), gin_env.Simulator(4, seed=0)
    position = gin_env.Position.from_dict(POSITION)
    assert [player.move(position)] == player.moves([position]) == ["discard JC"]
    assert player.act(simulator).tolist() == [106] * 4
    own, plain = (evaluate([each, "greedy"], hands=60).pairings[0] for each in (player, Plain()))
    assert own.tally.to_dict() == plain.tally.to_dict() and own.players[0] == kind.__name__


def test_moves_is_called_in_batches_by_the_arena_and_the_environments():
    for play in (
        lambda: evaluate([Batched(), "greedy"], hands=200),
        lambda: gymnasium.make_vec("gin_env:OklahomaGin-v0", 200, opponent=Batched(), seat="dealer").reset(),
    ):
        Batched.largest = 0
        play()
        assert Batched.largest >= 100


def test_a_fault_in_a_batch_forfeits_only_its_own_hand():
    class Trips(Batched):
        def moves(self, positions):
            assert not any(position.dealer for position in positions)
            return super().moves(positions)

    assert evaluate([Trips(), "gin-hunter"], hands=20).pairings[0].faults == (10, 0)


def test_a_subclass_with_neither_is_refused():
    with pytest.raises(TypeError, match="must define move"):
        type("Empty", (Player,), {})()
