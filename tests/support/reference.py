"""The rules again, slowly and obviously, on card names. It shares no code with the engine."""

import functools
from itertools import combinations

RANKS, SUITS = "A23456789TJQK", "SHDC"
DECK = [rank + suit for suit in SUITS for rank in RANKS]


def value(card):
    return min(RANKS.index(card[0]) + 1, 10)


def total(cards):
    return sum(map(value, cards))


def is_meld(cards):
    ranks = sorted(RANKS.index(card[0]) for card in cards)
    in_a_row = len({card[1] for card in cards}) == 1 and ranks == list(range(ranks[0], ranks[0] + len(cards)))
    return len(cards) >= 3 and (in_a_row or len(set(ranks)) == 1)


@functools.lru_cache(maxsize=4096)
def arrangements(cards):
    """Every (melds, leftover cards) of a frozenset."""
    groups = [[card for card in sorted(cards) if key in card] for key in RANKS + SUITS]
    melds = [frozenset(c) for g in groups for size in range(3, len(g) + 1) for c in combinations(g, size) if is_meld(c)]
    found = [((), cards)]
    for meld in melds:
        found += [((*chosen, meld), left - meld) for chosen, left in found if meld <= left]
    return found


def deadwood(cards):
    return min(total(left) for _, left in arrangements(frozenset(cards)))


def openings(melds, hand):
    return {card for card in DECK if card not in hand and any(is_meld(meld | {card}) for meld in melds)}


def least_after_layoffs(left, melds):
    options = [
        least_after_layoffs(left - {card}, (*melds[:at], meld | {card}, *melds[at + 1 :]))
        for card in left
        for at, meld in enumerate(melds)
        if is_meld(meld | {card})
    ]
    return min([total(left), *options])


def showdowns(knocker, defender, rules, big_gin=False):
    """The (kind, points) that the rules allow: more than one only if the knocker's arrangements tie completely."""
    mine = deadwood(knocker)
    if mine == 0:
        bonus = rules.big_gin_bonus if big_gin and rules.big_gin_bonus is not None else rules.gin_bonus
        return {("gin", bonus + deadwood(defender))}
    best = [melds for melds, left in arrangements(frozenset(knocker)) if total(left) == mine]
    fewest = min(len(openings(melds, knocker)) for melds in best)
    outcomes = set()
    for melds in (melds for melds in best if len(openings(melds, knocker)) == fewest):
        theirs = min(least_after_layoffs(left, melds) for _, left in arrangements(frozenset(defender)))
        if mine == theirs and rules.tie == "nobody":
            outcomes.add(("draw", 0))
        else:
            outcomes.add(
                ("knock", theirs - mine) if mine < theirs else ("undercut", rules.undercut_bonus + mine - theirs)
            )
    return outcomes


def limit(upcard, rules):
    if rules.ace_means_gin and upcard[0] == "A":
        return 0
    return value(upcard) if rules.knock_limit is None else rules.knock_limit


class Hand:
    def __init__(self, hands, upcard, stock, dealer, rules):
        self.hands, self.pile, self.stock = [set(hand) for hand in hands], [upcard], list(stock)
        self.rules, self.limit = rules, limit(upcard, rules)
        self.factor = 2 if rules.spades_double and upcard[1] == "S" else 1
        self.to_move, self.moves, self.taken, self.turns = 1 - dealer, [], None, 0
        if rules.opening == "eleven":
            self.hands[self.to_move].add(self.pile.pop())
        self.outcomes = None  # the possible (kind, winner, points), once it is over

    def legal_moves(self):
        hand = self.hands[self.to_move]
        if self.rules.opening == "offer" and self.moves in ([], ["pass"]):
            return {"take", "pass"}
        if self.moves == ["pass", "pass"]:
            return {"stock"}
        if len(hand) == 10:
            return {"stock", "take"}
        cards = hand - {self.taken}
        return {f"discard {c}" for c in cards} | {f"knock {c}" for c in cards if deadwood(hand - {c}) <= self.limit}

    def play(self, move):
        me, hand = self.to_move, self.hands[self.to_move]
        self.moves.append(move)
        if move in ("stock", "take"):
            card = self.stock.pop(0) if move == "stock" else self.pile.pop()
            self.taken = card if move == "take" and not self.rules.rediscard else None
            hand.add(card)
            return
        self.to_move = 1 - me
        if move == "pass":
            return
        verb, card = move.split()
        big_gin = deadwood(hand) == 0
        hand.remove(card)
        self.pile.append(card)
        self.turns += 1
        if verb == "knock":
            endings = showdowns(hand, self.hands[1 - me], self.rules, big_gin)
            winners = {"gin": me, "knock": me, "undercut": 1 - me, "draw": None}
            self.outcomes = {(kind, winners[kind], n * self.factor) for kind, n in endings}
        elif len(self.stock) == self.rules.stock_wall or self.turns == 100:
            self.outcomes = {("draw", None, 0)}
