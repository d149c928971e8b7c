"""`crowd`: a different player for each hand, from a thousand of `expert`'s kind with random habits."""

import numpy as np

from gin_agents.players.expert import ExpertPlayer, Weights

_MEMBERS = 1000
_SPREAD = 0.5  # of the logarithm of each weight
_KNOCK_AT_ONCE = 0.5  # the share of members who do, as most people and most hand-written bots do
AT_ONCE = 1e6  # an urge that nothing outweighs


def _member(random: np.random.Generator) -> Weights:
    varied = Weights(*(np.array(Weights()) * random.lognormal(0, _SPREAD, len(Weights._fields))).tolist())
    return varied._replace(
        urge=AT_ONCE if random.random() < _KNOCK_AT_ONCE else random.normal(0, 8),
        haste=random.random() * (random.random() < 0.7),
        take_melding=random.uniform(-8, 2),
        take_loose=random.uniform(1, 14),
        feeding_per_turn=varied.feeding_per_turn * random.uniform(0, 2),
        feeding=varied.feeding * random.uniform(0, 2),
    )


def load(*_: object) -> ExpertPlayer:
    random = np.random.default_rng(0)
    return ExpertPlayer(*(_member(random) for _ in range(_MEMBERS)), name="crowd")
