"""The Q-network that every agent shares: dense layers with ReLU between them, in NumPy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from common.boxes import Floats

# Matrix, bias, matrix, bias, and so on, from the input to the output.
Weights = list[Floats]


def initial_weights(sizes: Sequence[int], rng: np.random.Generator) -> Weights:
    """He-initialised layers from `sizes[0]` inputs to `sizes[-1]` actions."""
    weights: Weights = []
    for layer, (inputs, outputs) in enumerate(pairwise(sizes), 2):
        variance = (1 if layer == len(sizes) else 2) / inputs
        matrix = rng.normal(0, variance**0.5, (inputs, outputs))
        weights += [matrix.astype(np.float32), np.zeros(outputs, np.float32)]
    return weights


def activations(weights: Weights, states: Floats) -> list[Floats]:
    """The input, each hidden layer, and last the Q-values, for a batch of states."""
    layers = [states]
    for matrix, bias in zip(weights[::2], weights[1::2], strict=True):
        if len(layers) > 1:
            np.maximum(layers[-1], 0, out=layers[-1])
        layers.append(layers[-1] @ matrix + bias)
    return layers


def q_values(weights: Weights, states: Floats) -> Floats:
    return activations(weights, states)[-1]


def gradients(weights: Weights, layers: list[Floats], slope: Floats) -> Weights:
    """Backpropagate `slope`, the loss's derivative by the Q-values, through `layers`."""
    result: Weights = []
    for depth in reversed(range(len(layers) - 1)):
        result[:0] = [layers[depth].T @ slope, slope.sum(0)]
        if depth:
            slope = (slope @ weights[2 * depth].T) * (layers[depth] > 0)
    return result
