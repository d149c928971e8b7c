"""Export a bot as a MaskablePPO model, for stable-baselines3's tools."""

import dataclasses
import io
from pathlib import Path

from sb3_contrib import MaskablePPO

from gin_agents.models.building import convert_scores
from gin_agents.models.networks import Network
from gin_agents.models.weights import read_any_weights
from gin_agents.sb3.policies import GinPolicy
from gin_agents.sb3.vec_env import make_vec_env
from gin_env.io.files import PathLike, write_atomically


def write(source: PathLike, out: Path) -> None:
    """SB3's DQN cannot mask, so a DQN bot also goes out as a MaskablePPO policy: its best move stays the same."""
    checkpoint = read_any_weights(source)
    bot = checkpoint.bot()
    encoding = bot.encoding
    blueprint = {"observation": (encoding.name, encoding.version), "sure_wins": checkpoint.sure_wins}
    blueprint["network"] = dataclasses.asdict(checkpoint.network_config)
    env = make_vec_env(1, observation=encoding.name)
    model = MaskablePPO(GinPolicy, env, policy_kwargs=blueprint, n_steps=64, gamma=1.0, device="cpu")
    network = model.policy.get_submodule("network")
    checkpoint.load_into(network)
    if bot.gives_q_values and isinstance(network, Network):  # SB3's `predict` draws its move by default
        convert_scores(network, to_q_values=False)
    data = io.BytesIO()
    model.save(data)
    write_atomically(out, data.getvalue())
