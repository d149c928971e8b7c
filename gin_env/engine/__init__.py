"""These are the rules of the game, as kernels over plain records.

dealing.py   legality.py   moves.py   scoring.py      a hand, from its deal to its points
bits.py      melds.py                                 cards as bits, and the best way to meld them
state.py     house_rules.py                           the records that the kernels work on
knowledge.py checks.py     problems.py                what a seat knows, and whether a position is possible
"""
