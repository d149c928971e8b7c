"""A bot plays by these numbers, in Python and in WebAssembly alike."""

ILLEGAL_SCORE = -1e9
POINTS_PER_UNIT = 25  # networks count reward in units of this many points
TIE = 1e-5  # rounding differs with batch size, and must not decide between equal moves
LOGITS_PER_Q_VALUE = 100.0  # a move that is a quarter of a point worse is then drawn e times less often
