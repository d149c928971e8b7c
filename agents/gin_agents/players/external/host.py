"""The process in which a `py:` player runs: `python -m gin_agents.players.external.host SOURCE CLASS`."""

import os
import sys

from gin_agents.players.external.guarded import guard
from gin_agents.players.external.server import reply, serve
from gin_env import CARDS, Position, arrange, deadwood
from gin_env.game.position import legal_action
from gin_env.io.plugins import import_source


def _warm_up() -> None:
    """Load the engine now, so that the player's first move is not charged for it."""
    position = Position.from_dict({"dealer": False, "upcard": "KC", "moves": ["take"], "hand": CARDS[-11:]})
    arrange(position.hand)
    deadwood(position.hand)
    legal_action(position, position.legal_moves()[0])


def main(source: str, attribute: str) -> None:
    # The protocol keeps the real pipes. The player's prints go to standard error, and its input is empty.
    positions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    try:
        player = guard(getattr(import_source(source), attribute)())
    except Exception as error:
        reply(answers, {"error": f"{type(error).__name__}: {error}"})
        return
    _warm_up()
    traits = {"remembers": player.remembers, "batched": getattr(player, "batched", True), "slow": player.slow}
    reply(answers, {"move": None, **traits})  # the greeting: loaded and ready
    serve(player, positions, answers, batches=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
