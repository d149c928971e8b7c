"""Deals, positions and commands that several test files use."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from reference import DECK, RANKS

from gin_agents import load_player
from gin_env import Game
from gin_env.io import shell

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
SUPPORT = ROOT / "tests" / "support"
BOTS = SUPPORT / "bots.py"
OKGIN = str(Path(sys.executable).with_name("okgin"))
POSITION = {
    "rules": "oklahoma",
    "score": [0, 0],
    "dealer": False,
    "upcard": "7H",
    "moves": ["pass", "pass", "stock", "discard KD", "take", "discard 9C", "stock"],
    "hand": ["AS", "2S", "3S", "5H", "5D", "5C", "8D", "9D", "JC", "QH", "4C"],
}
HOUSE_RULES = {
    "loose": {"base": "standard", "opening": "draw", "rediscard": True, "tie": "nobody", "stock_wall": 1},
    "eleven": {"base": "standard", "opening": "eleven", "stock_wall": 0},
    "eleven-up": {"base": "club", "opening": "eleven", "rediscard": True},
}
TINY = {
    "objective": "points",
    "observation": "lookahead",
    "opponents": {"greedy": 1},
    "tables": 16,
    "network": {"width": 8},
    "ppo": {"rollout_steps": 16, "batch_size": 128},
    "dqn": {"batch_size": 32, "replay_size": 1000, "warmup_steps": 100, "target_update_steps": 200},
    "league": {"snapshot_steps": 1000, "pool_size": 2},
    "validation": {"hands": 8},
    "precision": "float32",
}


def meld_rich_deal(random):
    """Both hands and the first draws come from a few neighbouring ranks, so melds overlap and layoffs abound."""
    width = random.choice([6, 7, 8, 13])
    start = random.choice([0, random.randrange(14 - width)])
    near = [card for card in DECK if start <= RANKS.index(card[0]) < start + width]
    far = [card for card in DECK if card not in near]
    deck = random.sample(near, len(near)) + random.sample(far, len(far))
    return {"hands": [deck[:10], deck[10:20]], "upcard": deck[20], "stock": deck[21:], "dealer": random.randrange(2)}


def deal(first, second, upcard, stock="", **options):
    """A game in which seat 0 holds `first` and moves first. Cards not named fill the stock."""
    named = f"{first} {second} {upcard} {stock}".split()
    return Game.from_deal([first, second], upcard, stock.split() + [c for c in DECK if c not in named], **options)


def positions(count, rules="oklahoma", seed=0, player="gin-hunter"):
    player, found = load_player(player, seed=seed), []
    while len(found) < count:
        game = Game(rules, seed=seed * 1000 + len(found))
        while not game.over and len(found) < count:
            found.append(game.position())
            game.play(player.move(found[-1]))
    return found


def snapshot_of(position, *more):
    """What an app would give: the hand, the pile, and what the rules need. `more` names further keys."""
    rules, start = position.rules, position.phase in ("offer", "forced draw")
    known = {
        "dealer": position.dealer,
        "upcard": position.upcard,
        "just_took": position.just_took,
        "opponent_cards": list(position.opponent_cards),
    }
    return (
        {"rules": rules.to_json(), "score": list(position.score), "hand": list(position.hand)}
        | {"discard_pile": list(position.discard_pile)}
        | ({"upcard": position.upcard} if rules.knock_limit is None else {})
        | ({"phase": position.phase} if start else {})
        | {key: known[key] for key in more}
    )


def node(module, code, given=None):
    """Runs code that has `bot`, `given` and `attempt`, beside an exported module, and returns what it returns."""
    script = f"""
    import {{ readFileSync }} from "node:fs";
    import {{ loadBot, OkginError }} from "./okgin.mjs";
    const bot = await loadBot("{module.name}"), given = JSON.parse(readFileSync(0, "utf8"));
    const attempt = (act) => Promise.resolve().then(act).catch((error) => `${{error.code}}: ${{error.message}}`);
    console.log(JSON.stringify(await (async () => {{ {code} }})()));"""
    command = ["node", "--input-type=module", "-e", script]
    done = subprocess.run(command, input=json.dumps(given), cwd=module.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def okgin(*arguments, **options):
    return subprocess.run([OKGIN, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return outcome


def with_variables(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def needs(*programs):
    """Skips a test without an outside program, except in CI, where it must fail."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(
        bool(missing) and not os.environ.get("CI"), reason=f"needs {', '.join(missing)} on the PATH"
    )


posix_only = pytest.mark.only_on("linux", "darwin")


def program(*arguments, kind="exec"):
    """The name of a player that runs `bots.py` as a program."""
    return f"{kind}:" + shell.join([sys.executable, str(BOTS), *map(str, arguments)])


def case(name):
    return json.loads((DATA / "cases" / name).read_bytes())
