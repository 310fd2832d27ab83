"""Every random stream comes from the seed and its purpose, never from the order of work."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def subseed(seed: int, *purpose: str | int) -> int:
    return int(stream(seed, *purpose).integers(2**32))
