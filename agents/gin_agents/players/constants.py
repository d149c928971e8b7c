"""The numbers that a bot plays by, in Python and in WebAssembly alike."""

ILLEGAL_SCORE = -1e9
POINTS_PER_UNIT = 25  # networks count reward in units of this many points
TIE = 1e-5  # rounding differs with batch size, and must not decide between equal moves

# In a playout, each of the mover's later decisions takes this share of what is left of the result from the bot's value
# there, and the last one of the horizon takes it all. That has about a third of the spread of playing to the end.
VALUE_SHARE, HORIZON = 0.2, 7
EXACT_STOCK = 10  # with no more cards than this in the stock, hands are played to the end
