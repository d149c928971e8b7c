"""A bot plays by these numbers, in Python and in WebAssembly alike."""

ILLEGAL_SCORE = -1e9
POINTS_PER_UNIT = 25  # networks count reward in units of this many points
TIE = 1e-5  # rounding differs with batch size, and must not decide between equal moves
