"""Expected values come from the equations of ITU-R BT.601, BT.709, BT.2020, BT.2087, BT.2100 and BT.2408."""

from fractions import Fraction

import av
import numpy as np
import pytest

import keras_action as ka
from keras_action.data import probe, read_frames
from keras_action.data.video import stream_frames

pytestmark = pytest.mark.any_backend

LUMA_WEIGHTS = {1: (0.2126, 0.0722), 2: (0.299, 0.114), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}  # of red and blue
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
COLOURS = np.array([[0, 0, 0], [255, 255, 255], [200, 30, 30], [30, 180, 60], [40, 60, 220], [20, 20, 20]])


def write_patches(path, signals, matrix, full=False, bits=8, transfer=2, primaries=2, width=32):
    """A lossless video with one flat frame for each RGB signal from 0 to 1."""
    red, blue = LUMA_WEIGHTS.get(matrix, LUMA_WEIGHTS[1])
    with av.open(path, "w") as container:
        layout = "yuv420p" if bits == 8 else "yuv420p10le"
        stream = container.add_stream("ffv1", 25, width=width, height=32, pix_fmt=layout)
        tags = {"colorspace": matrix, "color_range": 1 + full, "color_trc": transfer, "color_primaries": primaries}
        for r, g, b in signals:
            luma = red * r + (1 - red - blue) * g + blue * b
            values = np.array([luma, (b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
            if full:
                codes = values * (2**bits - 1) + np.array([0, 1, 1]) * 2 ** (bits - 1)
            else:
                codes = (values * [219, 224, 224] + [16, 128, 128]) * 2 ** (bits - 8)
            frame = av.VideoFrame(width, 32, layout)
            for plane, code in zip(frame.planes, np.rint(codes), strict=True):
                np.frombuffer(plane, "uint8" if bits == 8 else "<u2")[:] = code
            for name, value in tags.items():
                setattr(frame, name, value)
                if not stream.codec_context.is_open:
                    setattr(stream.codec_context, name, value)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def colours(path, short_side=None):
    return read_frames(path, short_side=short_side)[:, 8, 8].astype(int)


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    luminance = (nits @ [0.2627, 0.6780, 0.0593] / 1000).clip(1e-9)[:, None]
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("matrix", LUMA_WEIGHTS)
def test_range_and_matrix_are_honoured(matrix, full, bits, tmp_path):
    path = write_patches(tmp_path / "a.mkv", COLOURS / 255, matrix, full, bits)
    for short_side in (None, 16):
        np.testing.assert_allclose(colours(path, short_side), COLOURS, atol=3)


@pytest.mark.parametrize(("transfer", "encode"), [(16, pq), (18, hlg), (14, lambda nits: (nits / 203) ** (1 / 2.4))])
@pytest.mark.parametrize("width", [32, 33])
def test_ordinary_colours_survive_hdr_and_wide_gamut(transfer, encode, width, tmp_path):
    ordinary = np.array([[0, 0, 0], [110, 110, 110], [180, 70, 60], [70, 170, 90], [60, 80, 185]])
    nits = 203 * (ordinary / 255) ** 2.4 @ BT709_TO_BT2020.T
    path = write_patches(tmp_path / "a.mkv", encode(nits), 9, bits=10, transfer=transfer, primaries=9, width=width)
    for short_side in (None, 16):
        np.testing.assert_allclose(colours(path, short_side), ordinary, atol=3)


@pytest.mark.parametrize(("transfer", "encode"), [(16, pq), (18, hlg)])
def test_highlights_are_bright_and_stay_apart(transfer, encode, tmp_path):
    nits = np.outer([203, 400, 1000], [1, 1, 1])
    greys = colours(write_patches(tmp_path / "a.mkv", encode(nits), 9, bits=10, transfer=transfer, primaries=9))
    assert 220 < greys[0, 1] < greys[1, 1] - 5 < greys[2, 1] - 10 < 245
    assert np.ptp(greys, axis=1).max() <= 1


def test_a_matrix_that_cannot_be_converted_is_refused_on_opening(tmp_path):
    with pytest.raises(ka.VideoError, match=r"a\.mkv: .*colours"):
        probe(write_patches(tmp_path / "a.mkv", COLOURS / 255, matrix=14))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_turned_and_mirrored_videos_are_upright(turns, mirrored, tmp_path):
    stored = np.random.default_rng(0).integers(256, size=(16, 32, 3), dtype="uint8")
    with av.open(path := tmp_path / "a.mov", "w") as container:
        stream = container.add_stream("png", 25, width=32, height=16, pix_fmt="rgb24")
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90 * turns, hflip=mirrored)  # anticlockwise, then mirrored
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(stored, "rgb24")), *stream.encode(None)])
    assert np.array_equal(read_frames(path)[0], np.rot90(stored, turns)[:, :: -1 if mirrored else 1])
    square_pixels = read_frames(path, short_side=8)
    assert square_pixels.shape == ((1, 32, 8, 3) if turns % 2 else (1, 8, 32, 3))
    assert np.array_equal(next(stream_frames(path, (8, 8)))[1], square_pixels[0])
