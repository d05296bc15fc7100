"""From HDR and wide-gamut signals to the ordinary video that models are trained on: BT.709 with gamma 2.4."""

from functools import cache

import av
import cv2
import numpy as np

# Code points of ITU-T H.273.
_PQ, _HLG = 16, 18
_BT709, _UNSPECIFIED, _BT2020, _DISPLAY_P3 = 1, 2, 9, 12
_CHROMATICITIES = {
    _BT709: [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)],
    _BT2020: [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)],
    _DISPLAY_P3: [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],
}
_D65 = (0.3127, 0.3290)
_GAMMA = 2.4
_WHITE_NITS = 203  # of white paper in HDR, by ITU-R BT.2408
_KNEE = 0.5  # light below this share of white is kept as it is


def is_ordinary(frame: av.VideoFrame) -> bool:
    return frame.color_trc not in (_PQ, _HLG) and frame.color_primaries not in (_BT2020, _DISPLAY_P3)


def to_ordinary(signal: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """uint8 RGB from uint16 RGB. The curve is fixed, so that brightness does not drift between frames."""
    primaries = _BT2020 if primaries == _UNSPECIFIED else primaries
    light = _light_table(transfer).take(signal)
    if transfer == _HLG:  # from the scene's light to that of a 1000-nit display
        luminance = cv2.transform(light, _to_xyz(_BT2020)[1:2])
        light *= (1000 / _WHITE_NITS * luminance**0.2)[..., None]
    if primaries in _CHROMATICITIES:
        light = cv2.transform(light, np.linalg.solve(_to_xyz(_BT709), _to_xyz(primaries)))
    if transfer in (_PQ, _HLG):
        # Scaling all channels by the brightest keeps the hue.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        light *= ((1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak)[..., None]
    return np.rint(255 * light.clip(0, 1) ** (1 / _GAMMA)).astype("uint8")


@cache
def _light_table(transfer: int) -> np.ndarray:
    """Linear light for each 16-bit code, by ITU-R BT.2100 and BT.1886."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        light = nits / _WHITE_NITS
    elif transfer == _HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        light = signal**_GAMMA
    return light.astype("float32")


@cache
def _to_xyz(primaries: int) -> np.ndarray:
    *colours, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*_CHROMATICITIES[primaries], _D65))
    columns = np.transpose(colours)
    return columns * np.linalg.solve(columns, white)
