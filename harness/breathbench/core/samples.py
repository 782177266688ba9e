"""The type of audio in memory. It stands alone because it needs numpy, which is slow to import."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float32]
"""One channel of audio, as float32 values from -1 to 1."""
