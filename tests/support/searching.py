"""Drives an algorithm with made-up scores."""

import zlib

from benchmarks.planted import PARAMETERS
from swarmsift.spaces import SearchSpace

SPACE = SearchSpace("abcdefghij", PARAMETERS)


def some_score(candidate):
    return zlib.crc32(repr(candidate).encode()) % 7 / 7 - 0.3


def drive(algorithm, generations=6, score=some_score):
    proposed = []
    for _ in range(generations):
        generation = algorithm.ask()
        algorithm.tell([score(candidate) for candidate in generation])
        proposed += generation
    return proposed
