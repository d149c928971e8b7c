"""Self-play PPO in plain torch, on the public simulator:  python examples/self_play_ppo.py [UPDATES]"""

import sys

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import gin_agents
import gin_env

TABLES, STEPS, LAMBDA, CLIP, ENTROPY = 512, 16, 0.6, 0.2, 0.02
ENCODING = gin_env.get_encoding("lookahead")


class Model(nn.Module):
    """Scores each of the eleven candidate discards with the same weights."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.card = nn.Sequential(nn.Linear(56, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.table = nn.Sequential(nn.Linear(2 * width + 40, width), nn.ReLU(), nn.Linear(width, 4))
        self.discard_or_knock = nn.Linear(width, 2)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        parts = ENCODING.split(4 * observations - 1)
        cards = self.card(parts["candidates"])
        table = self.table(torch.cat([cards.mean(1), cards[:, -1], parts["counters"], parts["summary"]], 1))
        index = (ENCODING.split(observations)["cards"] * 51 + 0.5).long()
        by_card = self.discard_or_knock(cards).transpose(1, 2).flatten(1)
        scores = by_card.new_zeros(observations.shape[0], 104).scatter(1, torch.cat([index, index + 52], 1), by_card)
        return torch.cat([scores, table[:, :3]], 1).masked_fill(~masks, -1e9), 25 * table[:, 3]


@torch.no_grad()
def rollout(model: Model, simulator: gin_env.Simulator) -> list[Tensor]:
    """(observations, masks, actions, their log-chances, advantages, returns), with both seats' decisions."""
    played, rows = [], torch.arange(TABLES)
    for _ in range(STEPS):
        observations, masks = torch.from_numpy(simulator.observe(ENCODING)), torch.from_numpy(simulator.action_masks())
        scores, values = model(observations, masks)
        policy, seats = Categorical(logits=scores), torch.from_numpy(simulator.to_move)
        actions = policy.sample()
        points = torch.from_numpy(simulator.step(actions.numpy())).float()
        played.append((observations, masks, actions, policy.log_prob(actions), values, seats, points, simulator.done))
        simulator.reset(simulator.done)
    # Each seat's advantages run along its own decisions. The game is zero-sum, which values the seat that waits.
    last = model(torch.from_numpy(simulator.observe(ENCODING)), torch.from_numpy(simulator.action_masks()))[1]
    later = torch.where(torch.from_numpy(simulator.to_move)[:, None] == torch.arange(2), last[:, None], -last[:, None])
    samples = []
    for *seen, values, seats, points, done in reversed(played):
        later[done] = points[done]
        returns = later[rows, seats]
        later[rows, seats] = values + LAMBDA * (returns - values)
        samples.append((*seen, returns - values, returns))
    return [torch.stack(column) for column in zip(*samples, strict=True)]


def train(updates: int) -> Model:
    model, simulator = Model(), gin_env.Simulator(TABLES, seed=0, deals="training")
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for update in range(updates):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - update / updates)
        for observations, masks, actions, old, advantages, returns in zip(*rollout(model, simulator), strict=True):
            scores, values = model(observations, masks)
            policy, advantages = Categorical(logits=scores), (advantages - advantages.mean()) / advantages.std()
            ratio = (policy.log_prob(actions) - old).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            loss = (((values - returns) / 25) ** 2).mean() / 2 - gain - ENTROPY * policy.entropy().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return model


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    player = gin_agents.model_player(train(int(sys.argv[1]) if len(sys.argv) > 1 else 150), "lookahead")
    print(gin_agents.evaluate([player, "greedy"], hands=4000).pairings[0].points_per_hand)
