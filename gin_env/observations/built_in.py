"""This module holds the table of built-in encodings.

Each is registered, and compiled into the WebAssembly module, from here.
"""

from gin_env.observations.foresight import FORESIGHT
from gin_env.observations.glimpse import GLIMPSE
from gin_env.observations.history import HISTORY
from gin_env.observations.insight import INSIGHT
from gin_env.observations.lookahead import LOOKAHEAD
from gin_env.observations.planes import PLANES

BUILT_IN = (PLANES, LOOKAHEAD, INSIGHT, FORESIGHT, HISTORY, GLIMPSE)
# For the candidate network, each of these has all the features of the one before.
WITH_CANDIDATES = tuple(each.name for each in (LOOKAHEAD, INSIGHT, GLIMPSE, FORESIGHT))
