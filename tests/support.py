"""Helpers that several test files use."""

import contextlib
import functools
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import av
import keras
import numpy as np
import torch
from PIL import Image

from keras_action.data import packet_index
from keras_action.layers import ConvNorm
from reference import synthetic

ROOT = Path(__file__).parent.parent
BACKEND = keras.backend.backend()
checkpoint = functools.lru_cache(maxsize=2)(synthetic.checkpoint)


def tensors(arrays):
    return {key: torch.from_numpy(value.copy()) for key, value in arrays.items()}


def torch_frames(rgb):
    return torch.from_numpy((rgb - synthetic.MEAN) / synthetic.STD).permute(0, 1, 4, 2, 3).contiguous()


def as_numpy(tensor):
    return keras.ops.convert_to_numpy(keras.ops.cast(tensor, "float32"))


def assert_close(actual, expected, tolerance=1e-4):
    """Within `tolerance` of the largest expected value."""
    expected = np.asarray(expected)
    assert tuple(actual.shape) == expected.shape
    np.testing.assert_allclose(as_numpy(actual), expected, rtol=0, atol=tolerance * np.abs(expected).max())


def randomize(layer, seed=0):
    rng = np.random.default_rng(seed)
    for weight in layer.weights:
        positive = weight.name in ("gamma", "moving_variance")
        spread = 1 / np.sqrt(np.prod(weight.shape[:-1])) if weight.ndim > 1 else 0.1
        weight.assign(rng.uniform(0.5, 1.5, weight.shape) if positive else rng.normal(0, spread, weight.shape))


def small_backbone(x):
    x = ConvNorm(8, 3, 2, relu=True, name="stem_conv")(x)
    return ConvNorm(8, relu=True, name="stage1_conv")(x)


def python(code, *arguments, cwd=None, **environment):
    """Run `code` in a new process and give its stdout. A variable set to None is removed."""
    variables = {name: value for name, value in {**os.environ, **environment}.items() if value is not None}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, env=variables, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def without(*modules):
    """Code that makes `modules` look as if they were not installed."""
    return f"""import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {modules!r} else find(name, *rest)
"""


def numbered_frame(number, size=(48, 64)):
    """Shows the number in binary, as eight vertical bars."""
    bars = 255 * (number >> np.arange(size[1]) * 8 // size[1] & 1)
    return np.broadcast_to(bars[None, :, None], (*size, 3)).astype("uint8", order="C")


def write_numbered_video(
    path, count, codec="libx264", rate=25, size=(48, 64), ticks=None, pix_fmt="yuv420p", muxing=None, **options
):
    """Each frame shows its number. Frame n is shown at `ticks[n] / rate` seconds; `muxing` has the muxer's options."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", container_options=muxing) as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        stream.height, stream.width, stream.pix_fmt, stream.thread_count = *size, pix_fmt, 1
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number, size), "rgb24")
            frame.pts = number if ticks is None else ticks[number]
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_numbered_frames(folder, count, name="{}.png", size=(48, 64)):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        Image.fromarray(numbered_frame(number, size)).save(Path(folder, name.format(number)))
    return folder


def as_if_long(long=True):
    """Within it, small files are read as long recordings are: by trusting their packets."""
    return mock.patch.object(packet_index, "_SHORT_PIXELS", 0) if long else contextlib.nullcontext()


def take(source, numbers):
    return source.read(lambda _: np.array(numbers, int), (source.info.height, source.info.width))


def frame_numbers(frames):
    width = frames.shape[2]
    bits = frames[:, frames.shape[1] // 2, width // 16 :: width // 8, 1] > 127
    return (bits @ (1 << np.arange(8))).tolist()
