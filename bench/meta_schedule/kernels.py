"""The built-in problems that TVM is timed on, in its tensor expressions, with the inputs in the same order."""

from collections.abc import Callable
from typing import Any

from tvm import te, topi


def vector_add(a: Any, b: Any) -> Any:
    return topi.add(a, b)


def matmul(a: Any, b: Any) -> Any:
    k = te.reduce_axis((0, a.shape[1]))
    return te.compute((a.shape[0], b.shape[1]), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k))


def conv2d(x: Any, weight: Any) -> Any:
    return topi.nn.conv2d_nhwc(x, weight, 3, 1, 1)


def softmax(x: Any) -> Any:
    return topi.nn.softmax(x, axis=1)


def resize(x: Any) -> Any:
    return topi.image.resize2d(x, [0.0] * 4, (50, 50), coordinate_transformation_mode="align_corners")


def upsample(x: Any) -> Any:
    batch, channels, height, width = x.shape
    return te.compute((batch, channels, 3 * height, 3 * width), lambda n, c, i, j: x[n, c, i // 3, j // 3])


def relu(x: Any) -> Any:
    return topi.nn.relu(x)


def reorg(x: Any) -> Any:
    batch, channels, height, width = (int(extent) for extent in x.shape)
    fewer = channels // 4
    spread = topi.reshape(x, (batch, fewer, 2 * height, 2 * width))
    picked = te.compute(
        x.shape, lambda n, k, j, i: spread[n, k % fewer, 2 * j + k // fewer // 2, 2 * i + k // fewer % 2]
    )
    return topi.reshape(picked, (batch, 4 * channels, height // 2, width // 2))


KERNELS: list[Callable[..., Any]] = [vector_add, matmul, conv2d, softmax, resize, upsample, relu, reorg]
