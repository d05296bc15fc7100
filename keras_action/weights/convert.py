"""From PyTorch's key names and layouts to ours. Pure functions on dicts of arrays.

One table serves torchvision's and timm's image models, and the authors' and mmaction2's video models.
"""

import re

import numpy as np

from keras_action.weights.checkpoints import Arrays

_UNUSED = re.compile(r"num_batches_tracked$|^data_preprocessor\.|^base_model\.conv1_temp\.")
_VGG_CLASSIFIER = re.compile(r"^(pre_logits|head|classifier)\.")

# Applied in turn, these give every source the authors' spelling.
_SPELLINGS = [
    (r"^(base_model|backbone)\.", ""),
    (r"^(cls_head\.fc_cls|new_fc)\.", "fc."),
    (r"downsample\.conv\.", "downsample.0."),
    (r"downsample\.bn\.", "downsample.1."),
    (r"conv(\d)\.bn\.", r"bn\1."),
    (r"conv(\d)\.conv\.", r"conv\1."),
    (r"conv1\.net\.", "conv1."),
    (r"^(layer\d)_bak\.", r"\1."),
]

# A module's name within a block, or at the top for the stem, and the layer that holds its tensors.
_BLOCK_LAYERS = [
    (r"(?:conv|bn)(\d)", r"conv\1"),
    (r"downsample\.\d", "shortcut"),
    (r"(?:convs|bns)\.(\d)", r"mta/spatial\1"),
    (r"shifts\.(\d)\.conv", r"mta/temporal\1"),
    (r"me\.(?:conv|bn)1", "me/squeeze"),
    (r"me\.conv2", "me"),
    (r"me\.(?:conv|bn)3", "me/expand"),
    (r"mse\.(?:conv|bn)1", "tdm/squeeze"),
    (r"mse\.conv2", "tdm"),
    (r"mse\.(?:conv|bn)3", "tdm/expand"),
    (r"mse\.(?:conv|bn)3_smallscale2", "tdm/half_scale"),
    (r"mse\.(?:conv|bn)3_smallscale4", "tdm/full_scale"),
    (r"shift\.conv", "tdm/temporal"),
]
_VGG_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # places in PyTorch's `features`
_TOP_LAYERS = [
    (r"(?:conv|bn)1", "stem_conv"),
    (r"conv1_5\.\d", "stem/motion"),
    ("fc", "logits"),
    *(
        (rf"features\.{place}", f"conv{stage}_{number}")
        for stage, places in enumerate(_VGG_STAGES, 1)
        for number, place in enumerate(places, 1)
    ),
]
_FIRST_KERNELS = ("stem_conv/kernel", "conv1_1/kernel")
_BLOCK = re.compile(r"(?P<motion>resnext_)?layer(?P<stage>\d)\.(?P<block>\d+)\.(?P<module>.+)")
_NORM = re.compile(r"(^|\.)bn|(downsample|conv1_5)\.1$")
_NORM_PARTS = {"weight": "gamma", "bias": "beta", "running_mean": "moving_mean", "running_var": "moving_variance"}


def is_image_checkpoint(state: Arrays) -> bool:
    return "conv1.weight" in state or "features.0.weight" in state


def has_temporal_shift(state: Arrays) -> bool:
    """A shift has no weights. Only this wrapper's name tells TSM from TSN."""
    return any(key.endswith(".net.weight") for key in state)


def weight_names(state: Arrays) -> dict[str, str]:
    """Our name for each key that is used. A key that we do not know stays, so that loading reports it."""
    names = {key: _weight_name(key) or key for key in state if not _UNUSED.search(key)}
    if "conv1_1/kernel" in names.values():
        return {key: name for key, name in names.items() if not _VGG_CLASSIFIER.search(key)}
    if "stem/motion/kernel" in names.values():
        return {key: name.replace("stem_conv/", "stem/rgb/") for key, name in names.items()}
    return names


def convert(state: Arrays) -> Arrays:
    return {name: _our_layout(name, state[key]) for key, name in weight_names(state).items()}


def start_tdn_from_image(arrays: Arrays) -> Arrays:
    """Both of TDN's branches start from one image model, whose convolutions have no biases."""
    started = {name.replace("stem_conv/", "stem/rgb/"): value for name, value in arrays.items()}
    started |= {f"motion_{name}": value for name, value in arrays.items() if name.startswith("stage1_")}
    kernels = {name.removesuffix("/kernel"): value for name, value in started.items() if name.endswith("/kernel")}
    biases = {f"{layer}/bias": np.zeros(kernel.shape[-1], "float32") for layer, kernel in kernels.items()}
    return {**biases, **started, "stem/motion/kernel": spread_over_channels(kernels["stem/rgb"], 12)}


def with_input_channels(arrays: Arrays, channels: int) -> Arrays:
    """The backbone with a first kernel that takes so many channels, if its own does not."""
    unfit = [name for name in _FIRST_KERNELS if name in arrays and arrays[name].shape[2] != channels]
    return arrays | {name: spread_over_channels(arrays[name], channels) for name in unfit}


def spread_over_channels(kernel: np.ndarray, channels: int) -> np.ndarray:
    """An RGB kernel for another kind of input: its mean over the colours, repeated."""
    return np.repeat(kernel.mean(axis=2, keepdims=True), channels, axis=2)


def _weight_name(key: str) -> str | None:
    for pattern, spelling in _SPELLINGS:
        key = re.sub(pattern, spelling, key)
    module, _, part = key.rpartition(".")
    prefix, layers = "", _TOP_LAYERS
    if block := _BLOCK.fullmatch(module):
        prefix = f"{'motion_' if block['motion'] else ''}stage{block['stage']}_block{int(block['block']) + 1}_"
        module, layers = block["module"], _BLOCK_LAYERS
    layer = next((found.expand(name) for pattern, name in layers if (found := re.fullmatch(pattern, module))), None)
    if layer is None:
        return None
    if _NORM.search(module):
        return f"{prefix}{layer}/norm/{_NORM_PARTS.get(part, part)}"
    kernel = "align" if layer in ("me", "tdm") else "kernel"
    return f"{prefix}{layer}/{kernel if part == 'weight' else part}"


def _our_layout(name: str, value: np.ndarray) -> np.ndarray:
    value = np.asarray(value, "float32")
    if value.ndim < 2:
        return value
    # (outputs, inputs, *window) becomes (*window, inputs, outputs).
    value = value.transpose(*range(2, value.ndim), 1, 0)
    depthwise = name.endswith("/align") or value.ndim == 3
    return value[..., 0, :] if depthwise and value.shape[-2] == 1 else value
