"""Laying a map of evidence over a frame."""

import cv2
import numpy as np

from keras_action.data.transforms import View

_STRONGEST_TINT = 0.6


def enlarged(heat: np.ndarray, view: View) -> np.ndarray:
    return cv2.resize(heat.astype("float32"), (view.width, view.height), interpolation=cv2.INTER_CUBIC)


def overlay(frame: np.ndarray, heat: np.ndarray, view: View) -> np.ndarray:
    """Evidence glows from red to yellow on a greyed frame. What lies outside the model's crop is darkened."""
    grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    box = np.s_[view.top : view.top + view.height, view.left : view.left + view.width]
    heat = enlarged(heat, view).clip(0, 1)
    glow = np.zeros_like(grey[box])
    glow[..., 0], glow[..., 1] = 255, 230 * heat**2
    tint = _STRONGEST_TINT * heat
    drawn = grey // 2
    drawn[box] = cv2.blendLinear(glow, np.ascontiguousarray(grey[box]), tint, 1 - tint)
    return drawn
