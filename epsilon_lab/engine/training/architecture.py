"""The shape of a network, known without TensorFlow."""

import math
from itertools import pairwise
from typing import NamedTuple


class Convolution(NamedTuple):
    """Followed by tanh and a 2 x 2 max pool of stride 1."""

    filters: int
    size: int
    stride: int
    padding: int

    def positions(self, side: int) -> int:
        return (side + 2 * self.padding - self.size) // self.stride + 1


# With 32 hidden units, 37,274 parameters on 32 x 32 colour images of ten classes.
SMALL_CNN = (Convolution(16, 8, 2, 3), Convolution(32, 4, 2, 0))


class Layer(NamedTuple):
    inputs: int
    outputs: int
    positions: int = 1  # How often one row uses the weights.


class Architecture(NamedTuple):
    """Convolutions, then tanh layers, then the outputs. Dropout acts on the last layer's input."""

    input_shape: tuple[int, ...]
    hidden: tuple[int, ...]
    outputs: int
    convolutions: tuple[Convolution, ...] = ()

    @property
    def layers(self) -> list[Layer]:
        layers, shape = [], self.input_shape
        for convolution in self.convolutions:
            height, width = (convolution.positions(side) for side in shape[:2])
            layers.append(Layer(convolution.size**2 * shape[2], convolution.filters, height * width))
            shape = (height - 1, width - 1, convolution.filters)
        widths = (math.prod(shape), *self.hidden, self.outputs)
        return layers + [Layer(*pair) for pair in pairwise(widths)]

    @property
    def parameters(self) -> int:
        return sum((layer.inputs + 1) * layer.outputs for layer in self.layers)

    @property
    def multiplications(self) -> int:
        """For one row's forward pass."""
        return sum(math.prod(layer) for layer in self.layers)
