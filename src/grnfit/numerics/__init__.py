"""Compiled kernels: arrays in, arrays out. They know nothing of names, pandas or files."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Packed = NDArray[np.float32]  # large arrays that need no more precision, and are saved compactly
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Names = NDArray[np.str_]
