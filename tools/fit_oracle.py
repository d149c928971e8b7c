"""Fit the oracle to a player's games against itself:  python -m tools.fit_oracle OUT.bin PLAYER

It learns by TD(λ), with the luck of the draws taken out. The player sometimes tries another move, so that the oracle
knows the positions that search asks about. No return runs through such a move.
"""

import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gin_agents import load_player
from gin_agents.models.compute import keep_freed_memory
from gin_agents.models.networks import InputLayer
from gin_agents.parallel.group import ALONE
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.equity import match_equity
from gin_agents.training.config_files import find_recipe, read_toml
from gin_agents.training.optimizers import Optimizer
from gin_env import Rules, Simulator
from gin_env.compiler.jit import kernel
from gin_env.engine.moves import next_card
from gin_env.engine.state import DISCARD, STOCK, aligned_record
from gin_env.oracle.features import PROSPECT_SIZE, SIZE, STUDY, describe, write_surprise
from gin_env.oracle.network import DEPTH, LUCK_AT, PER_MEASURE, STORED, UNIT, VALUE, WIDTH
from gin_env.positions.rules import as_rules

TABLES = 4096
ROUNDS = 400  # each is a hand at every table
REMEMBERED_ROUNDS = 60
BATCH = 2048
UPDATES_PER_ROUND = 128  # so each turn is learned from about four times
LEARNING_RATE = 0.003
LAMBDA = 0.8
# (The share of moves, the temperature.) The rest are the player's own choice.
EXPLORATION = ((0.03, 20.0), (0.37, 5.0))

TURN = np.dtype(
    [
        ("features", "f2", (SIZE,)),
        ("surprise", "f2", (PROSPECT_SIZE,)),  # zeros unless it drew from the stock
        ("result", "f4", (2,)),  # for the drawer, by measure, if it was the hand's last turn
        ("table", "i4"),
        *((name, "?") for name in ("usual_draw", "usual_discard", "is_last")),
    ],
    align=True,
)


@kernel
def _describe_all(tables: np.ndarray, rows: np.ndarray, study: np.ndarray, out: np.ndarray) -> None:
    work = study[0]
    for at in range(len(rows)):
        table = tables[rows[at]]
        view = table.views[table.to_move]
        describe(view, table.views[1 - table.to_move].hand, work)
        write_surprise(work, next_card(table))
        for each in range(SIZE):
            out[at, each] = work.features[each]
        for each in range(PROSPECT_SIZE):
            out[at, SIZE + each] = work.prospect[each]


class SelfPlay:
    def __init__(self, player: ScoringPlayer, rule_sets: list[Rules], random: np.random.Generator) -> None:
        self._player = player
        self._rule_sets = rule_sets
        self._random = random
        self._tables = Simulator(TABLES, rule_sets, seed=1, deals="training")

    def _choose(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (the moves, whether each is the player's own choice)."""
        scores, _ = self._player.assess(views, self._player.quick_encoding)
        shares, temperatures = zip(*EXPLORATION, strict=True)
        temperature = self._random.choice([*temperatures, 0], (len(views), 1), p=[*shares, 1 - sum(shares)])
        noise = -np.log(self._random.standard_exponential(scores.shape, np.float32) + 1e-20)
        actions = best_actions(scores + temperature.astype(np.float32) * noise)
        return actions, actions == best_actions(scores)

    def _results(self, scores_before: np.ndarray) -> np.ndarray:
        """Return each finished hand's result for seat 0, by measure, in the network's units."""
        gains = self._tables.scores - scores_before
        equity = np.empty(TABLES)
        for index, rules in enumerate(self._rule_sets):
            rows = slice(index, None, len(self._rule_sets))
            equity[rows] = match_equity(rules).reward(scores_before[rows], scores_before[rows] + gains[rows])
        multipliers = self._tables.for_kernels["views"]["multiplier"][:, :1]
        return np.stack([gains[:, 0] - gains[:, 1], equity], 1) / (UNIT * multipliers)

    def play_round(self) -> np.ndarray:
        """Play a hand at every table. Returns the turns, with each hand's together and in order."""
        tables = self._tables
        scores_before = tables.scores
        turns = np.zeros(40 * TABLES, TURN)
        latest = np.full(TABLES, -1)  # each table's turn; a hand that opens with a discard has a spare one
        drawers = np.zeros(TABLES, int)
        filled = 0
        while len(rows := np.flatnonzero(~tables.done)):
            views = tables.views(rows)[0]
            actions, is_usual = self._choose(views)
            draws = views["phase"] != DISCARD
            turns["usual_discard"][latest[rows[~draws]]] = is_usual[~draws]

            drawing = rows[draws]
            described = np.empty((len(drawing), SIZE + PROSPECT_SIZE), np.float32)
            _describe_all(tables.for_kernels, drawing, aligned_record(STUDY), described)
            described[actions[draws] != STOCK, SIZE:] = 0
            new = turns[filled : filled + len(drawing)]
            new["features"], new["surprise"] = np.split(torch.from_numpy(described).half().numpy(), [SIZE], 1)
            new["table"] = drawing
            new["usual_draw"] = is_usual[draws]
            new["usual_discard"] = True
            latest[drawing] = filled + np.arange(len(drawing))
            drawers[drawing] = tables.to_move[drawing]
            filled += len(drawing)
            tables.step(actions, rows)
        turns["is_last"][latest] = True
        turns["result"][latest] = self._results(scores_before) * (1 - 2 * drawers[:, None])
        tables.next_hand()
        return turns.take(np.argsort(turns["table"][:filled], kind="stable"))


class Oracle(nn.Module):
    """This is `gin_env.oracle.network` in torch."""

    def __init__(self, typical_features: Tensor) -> None:
        super().__init__()
        self.first = InputLayer(SIZE, WIDTH)
        self.first.calibrate(typical_features)
        self.inner = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH))
        self.head = nn.Linear(WIDTH, 2 * PER_MEASURE)
        self.head.weight.data *= 0.1
        self.head.bias.data.zero_()

    def forward(self, features: Tensor) -> Tensor:
        """Return (turn, measure, output)."""
        state = self.first(features).relu_()
        for layer in self.inner:
            state = state + layer(state).relu_()
        return self.head(state).unflatten(1, (2, PER_MEASURE))

    @torch.no_grad()
    def packed(self) -> bytes:
        stored = np.zeros(1, STORED)[0]
        inputs = self.first.mean
        matrix = self.first.weight / self.first.spread
        store_layer(stored["first"], matrix.T, self.first.bias - matrix @ inputs, inputs)
        state = self.first(inputs).relu()
        for layer, out in zip(self.inner, stored["inner"], strict=True):
            assert isinstance(layer, nn.Linear)
            store_layer(out, layer.weight.T, layer.bias, state)
            state = state + layer(state).relu()
        store_layer(stored["head"], self.head.weight.T, self.head.bias, state)
        return stored.tobytes()


def store_layer(out: np.ndarray, matrix: Tensor, biases: Tensor, typical_inputs: Tensor) -> None:
    """Round the weights to bytes. The biases make up for what that does to the typical inputs."""
    rows = matrix.square().mean(1, keepdim=True).sqrt() + 1e-9
    columns = (matrix / rows).abs().amax(0) / 127
    rounded = (matrix / rows / columns).round()
    out["row_scales"] = rows[:, 0]
    out["column_scales"] = columns
    out["matrix"] = rounded
    out["biases"] = biases + typical_inputs @ (matrix - rounded * rows * columns)


@kernel
def _look_back(turns: np.ndarray, values: np.ndarray, luck: np.ndarray, targets: np.ndarray) -> None:
    """Write what followed each turn, with the luck of the later turns taken out, but not its own."""
    for measure in range(2):
        following = 0.0
        for at in range(len(turns) - 1, -1, -1):
            turn = turns[at]
            targets[at, measure] = turn.result[measure] if turn.is_last else -following
            trust = LAMBDA * (turn.usual_draw and turn.usual_discard)
            following = trust * (targets[at, measure] - luck[at, measure]) + (1 - trust) * values[at, measure]


def squared_error(model: Oracle, turns: np.ndarray) -> Tensor:
    """Return its mean over the turns at which the player made its own choices. The hands must be whole."""
    outputs = model(torch.from_numpy(turns["features"]).float())
    luck = (outputs[..., LUCK_AT:] * torch.from_numpy(turns["surprise"]).float()[:, None]).sum(2)
    values = outputs[..., VALUE]
    targets = np.empty((len(turns), 2), np.float32)
    flags = turns[["result", "usual_draw", "usual_discard", "is_last"]]
    _look_back(flags, values.detach().contiguous().numpy(), luck.detach().numpy(), targets)
    errors = values + luck - torch.from_numpy(targets)
    return errors[torch.from_numpy(turns["usual_draw"] & turns["usual_discard"])].square().mean()


def some_hands(turns: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return about a batch of turns in a row, ending with a hand."""
    ends = np.flatnonzero(turns["is_last"][BATCH:]) + BATCH + 1
    end = random.choice(ends)
    return turns[end - BATCH : end]


def fit(player: ScoringPlayer) -> Oracle:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    rule_sets = [as_rules(each) for each in read_toml(find_recipe("champion"), "a recipe")["rules"]]
    games = SelfPlay(player, rule_sets, random)
    memory = deque([games.play_round() for _ in range(4)], REMEMBERED_ROUNDS)
    model = Oracle(torch.from_numpy(memory[-1]["features"]).float())
    optimizer = Optimizer(dict(model.named_parameters()), "soap", ALONE)
    updates = (ROUNDS + REMEMBERED_ROUNDS // 4) * UPDATES_PER_ROUND
    started = time.monotonic()
    for update in range(updates):
        if update % UPDATES_PER_ROUND == 0 and update < ROUNDS * UPDATES_PER_ROUND:
            memory.append(games.play_round())
            error = UNIT * squared_error(model, memory[-1]).sqrt().item()
            print(f"{time.monotonic() - started:.0f} s: {error:.3f} points of error on new hands", flush=True)
        turns = some_hands(memory[random.integers(len(memory))], random)
        gradient = optimizer.gradient_of(squared_error(model, turns))
        optimizer.step(gradient, LEARNING_RATE * min((update + 1) / 100, 1 - update / updates))
    return model


def main() -> None:
    out, name = sys.argv[1:]
    torch.set_num_threads(1)
    keep_freed_memory()
    player = load_player(name)
    assert isinstance(player, ScoringPlayer)
    Path(out).write_bytes(fit(player).packed())


if __name__ == "__main__":
    main()
