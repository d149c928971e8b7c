"""Learn the champion's moves from records, and export the result:  python examples/clone_champion.py [HANDS]"""

import sys

import torch
from self_play_ppo import Model
from torch.nn.functional import cross_entropy, mse_loss

import gin_agents
import gin_env

EPOCHS = 8

if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    hands = int(sys.argv[1]) if len(sys.argv) > 1 else 6000
    gin_agents.evaluate(["champion", "level:4"], hands=hands, seed=1, record="champion.jsonl")
    records = list(gin_env.read_records("champion.jsonl"))
    data = gin_env.to_arrays(records, observation="lookahead")
    its_own = torch.tensor(
        [records[hand].players[seat] == "champion" for hand, seat in zip(data.hands, data.seats, strict=True)]
    )
    observations, masks, actions, returns = (
        torch.from_numpy(array)[its_own] for array in (data.observations, data.action_masks, data.actions, data.returns)
    )

    model = Model()
    optimiser = torch.optim.Adam(model.parameters())
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - epoch / EPOCHS)
        for rows in torch.randperm(len(actions)).split(256):
            scores, values = model(observations[rows], masks[rows])
            optimiser.zero_grad()
            (cross_entropy(scores, actions[rows]) + mse_loss(values / 25, returns[rows] / 25) / 10).backward()
            optimiser.step()

    bot = gin_agents.export(gin_agents.model_player(model, "lookahead"), "clone.onnx")
    print(gin_agents.evaluate([bot, "greedy"], hands=min(hands, 4000)).pairings[0].points_per_hand)
