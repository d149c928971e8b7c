"""Positions and snapshots that Python and JavaScript must read alike."""

import random

from helpers import HOUSE_RULES, POSITION, case

import gin_agents
from gin_env import CARDS, Game


def hand_with(card):
    return [card, *POSITION["hand"][1:]]


IMPOSSIBLE = [
    ({"hand": hand_with("9C")}, "9C is in the hand and in the discard pile"),
    ({"hand": hand_with("KD")}, "KD is in the hand, but the opponent took it"),
    ({"hand": hand_with("2S")}, "duplicate card 2S"),
    ({"hand": POSITION["hand"][1:]}, "11 cards after these moves, not 10"),
    ({"dealer": True}, "opponent's turn"),
    ({"dealer": "no"}, "dealer must be true or false"),
    ({"moves": ["stock"]}, "move 1, 'stock', is impossible"),
    ({"moves": ["pass", "pass", "take"]}, "move 3, 'take', is impossible"),
    ({"moves": ["take"]}, "7H was taken from the pile"),
    ({"moves": ["take", "discard 7H"]}, "7H was just taken"),
    ({"moves": ["take", "knock KD"]}, "a knock ends the hand"),
    ({"moves": ["take", "discard KD", "stock", "discard 7H"]}, "the other player holds 7H"),
    ({"moves": ["take", "discard KD", "stock", "discard KD"]}, "KD is already in the discard pile"),
    ({"moves": ["pass", "jump"]}, "move 2: 'jump' is not a move"),
    ({"moves": ["pass"] * 10_000}, "at most 202 moves"),
    ({"score": [101, 0]}, "score"),
    ({"rules": {"gin_bonnus": 20}}, "did you mean 'gin_bonus'"),
    ({"hands": []}, "did you mean 'hand'"),
]


SNAPSHOT = {"rules": "standard", "hand": "AS 2S 3S 5H 5D 5C 8D 9D JC QH 4C", "discard_pile": ["7H", "KD"]}

TEN = "AS 2S 3S 5H 5D 5C 8D 9D JC QH"

ALL_RULES = ["oklahoma", "club", "standard", *HOUSE_RULES.values()]

# Python and JavaScript must read each alike: (what is given; if refused, JavaScript's code and part of the message).
READINGS = [
    ({"snapshot": SNAPSHOT, "position": POSITION}[each["base"]] | each["change"], each.get("code"), each.get("message"))
    for each in case("readings.json")
]

DRAW_RULES = {"base": "standard", "opening": "draw"}


def followed_games(count):
    """The positions of each seat of some matches, in order."""
    player, seats = gin_agents.load_player("level:4"), []
    for seed in range(count):
        game, seen = Game(ALL_RULES[seed % len(ALL_RULES)], seed), ([], [])
        while not game.over and len(game.results) < 4:
            seen[game.to_move].append(game.position())
            game.play(player.move(game.position()))
        seats += seen
    return seats


def wild_snapshots(count):
    """Any cards at all, as after a reshuffle or under an app's own rules."""
    dice = random.Random(0)
    for _ in range(count):
        cards, held = dice.sample(CARDS, 52), dice.choice([10, 11])
        pile = cards[21 : 21 + dice.choice([0, 1, 2, 29, 30, 31, dice.randrange(31)])]
        snapshot = {"rules": dice.choice(ALL_RULES), "hand": cards[:held], "discard_pile": pile}
        extras = {"dealer": dice.random() < 0.5, "opponent_cards": cards[11 : 11 + dice.randrange(11)]}
        extras |= {"just_took": cards[0]} if held == 11 else {}
        yield snapshot | {"upcard": dice.choice(CARDS)} | {k: v for k, v in extras.items() if dice.random() < 0.5}


def wayward_hand(rules, seed):
    """(seat, position, move) for a hand whose players take and throw back at random, which makes odd piles."""
    game, dice, greedy = Game(rules, seed), random.Random(seed), gin_agents.load_player("greedy", seed=seed)
    eagerness = dice.choice([0.1, 0.4, 0.7])
    while not game.results and len(game.position().moves) < 40:
        position, legal = game.position(), game.legal_moves()
        if position.phase != "discard":
            move = "take" if "take" in legal and dice.random() < eagerness else min(legal)
        elif f"discard {position.just_took}" in legal and dice.random() < 0.4:
            move = f"discard {position.just_took}"
        else:
            move = greedy.move(position)
        yield game.to_move, position, move
        game.play(move)


def misread_piles(seed):
    """One seat's snapshots of a hand, in each way that apps get the pile wrong, by part of the message."""
    seen = [position for seat, position, _ in wayward_hand(DRAW_RULES, seed) if seat == 0]
    tables = [({"rules": DRAW_RULES, "hand": each.hand}, list(each.discard_pile), each.phase) for each in seen]
    return {
        "has grown at its start": [table | {"discard_pile": pile[::-1]} for table, pile, _ in tables],
        "not just its top": [table | {"discard_pile": pile[-1:]} for table, pile, _ in tables],
        "the card that started the pile": [
            table | ({"discard_pile": pile[:-1], "upcard": pile[-1]} if phase == "draw" else {"discard_pile": pile})
            for table, pile, phase in tables
        ],
    }


def two_key_hands(bot, seeds):
    """(snapshot, its move, the legal ones) for hands played from the two keys alone."""
    for seed in seeds:
        game = Game(DRAW_RULES, seed)
        while not game.results:
            position = game.position()
            snapshot = {"rules": DRAW_RULES, "hand": position.hand, "discard_pile": position.discard_pile}
            yield snapshot, (move := bot.move(snapshot)), position.legal_moves()
            game.play(move)
