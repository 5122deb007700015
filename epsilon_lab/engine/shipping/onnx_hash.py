"""BLAKE2b (RFC 7693) in ONNX, with a digest of eight bytes.

A model knows a category only by this hash. A list of their names would be simpler, and would give away the rare ones.
"""

import math

import numpy as np

from epsilon_lab.engine.shipping.onnx_graph import Graph, Value

_BLOCK = 128
# The first 64 binary places of the square roots of the first eight primes.
_START = np.array([math.isqrt(prime << 128) % 2**64 for prime in (2, 3, 5, 7, 11, 13, 17, 19)], np.uint64)[:, None]
_PARAMETERS = np.array([0x01010008, *[0] * 7], np.uint64)[:, None]  # No key, and the digest's length.
_WORD_ORDERS = [
    "0123456789abcdef",
    "ea489fd61c02b753",
    "b8c052fdae367194",
    "7931dcbe265a40f8",
    "905724afe1bc683d",
    "2c6a0b834d75fe19",
    "c51fed4a0763928b",
    "db7ec13950f4862a",
    "6fe9b308c2d714a5",
    "a2847615fb9e3cd0",
]
_ROUNDS = 12


def digest(graph: Graph, message: Value) -> Value:
    """From bytes [texts, places], with -1 wherever there is none, to each text's digest as a little-endian uint64."""
    present = graph.GreaterOrEqual(message, 0)
    ones = graph.cast(present, np.int64)
    lengths = graph.ReduceSum(ones, [1], keepdims=0)
    blocks = graph.Div(graph.Add(graph.ReduceMax(graph.Concat(lengths, [1], axis=0)), _BLOCK - 1), _BLOCK)
    texts = graph.size(message, 0)

    # Close the gaps, and pack the bytes into halves of words.
    places = graph.CumSum(ones, 1, exclusive=1)
    weighted = graph.Mul(graph.Mul(message, ones), graph.Gather(256 ** np.arange(4), graph.Mod(places, 4)))
    empty = graph.Expand(0, graph.Concat(texts, graph.Mul(blocks, _BLOCK // 4), axis=0))
    halves = graph.ScatterElements(empty, graph.Mul(graph.Div(places, 4), ones), weighted, axis=1, reduction="add")
    halves = graph.Reshape(graph.Transpose(graph.cast(halves, np.uint64)), graph.Concat(blocks, [16, 2], texts, axis=0))
    low, high = (graph.Gather(halves, half, axis=2) for half in (0, 1))
    words = graph.BitwiseOr(low, graph.BitShift(high, np.uint64(32), direction="LEFT"))

    body = graph.inner()
    block, going, state = body.input(np.int64, []), body.input(bool, []), body.input(np.uint64)
    updated = _compressed(body, state, body.Gather(words, block), block, lengths)
    each_block = body.finished((body.Identity(going), bool, []), (updated, np.uint64, None))
    first = graph.Expand(_START ^ _PARAMETERS, graph.Concat([8], texts, axis=0))
    return graph.Gather(graph.Loop(graph.Squeeze(blocks), True, first, body=each_block), 0)


def _compressed(graph: Graph, state: Value, words: Value, block: Value, lengths: Value) -> Value:
    """The state [8, texts] after one more block [16, texts]. That of a text which has ended stays as it is."""
    end = graph.Mul(graph.Add(block, 1), _BLOCK)
    is_last = graph.LessOrEqual(lengths, end)
    counted, closing = graph.Where(is_last, lengths, end), graph.Neg(graph.cast(is_last, np.int64))
    tweak = graph.Add(graph.Mul([[1], [0], [0], [0]], counted), graph.Mul([[0], [0], [1], [0]], closing))
    a, b = graph.Split(state, num_outputs=2, outputs=2)
    c, d = _START[:4], graph.BitwiseXor(_START[4:], graph.cast(tweak, np.uint64))

    def turned(x: Value, y: Value, bits: int) -> Value:
        mixed = graph.BitwiseXor(x, y)
        right = graph.BitShift(mixed, np.uint64(bits), direction="RIGHT")
        return graph.BitwiseOr(right, graph.BitShift(mixed, np.uint64(64 - bits), direction="LEFT"))

    for number in range(_ROUNDS):
        order = np.array([int(digit, 16) for digit in _WORD_ORDERS[number % len(_WORD_ORDERS)]])
        # All four columns at once, and then, with the rows rolled, all four diagonals.
        for taken, roll in ((order[:8], -1), (order[8:], 1)):
            for chosen, first, second in ((taken[::2], 32, 24), (taken[1::2], 16, 63)):
                a = graph.Add(graph.Add(a, b), graph.Gather(words, chosen))
                d = turned(d, a, first)
                c = graph.Add(c, d)
                b = turned(b, c, second)
            b, c, d = (graph.Gather(row, np.roll(range(4), roll * by)) for by, row in enumerate((b, c, d), 1))
    change = graph.Concat(graph.BitwiseXor(a, c), graph.BitwiseXor(b, d), axis=0)
    goes_on = graph.cast(graph.Greater(lengths, graph.Sub(end, _BLOCK)), np.uint64)
    return graph.BitwiseXor(state, graph.Mul(change, goes_on))
