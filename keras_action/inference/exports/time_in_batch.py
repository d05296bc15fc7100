"""Leaving time folded into the batch between layers.

Each layer gives time its own axis back. Runtimes cannot fuse across that, and those that put channels first would
transpose the features on the way there and back.
"""

from typing import Any

import numpy as np

from keras_action.inference.exports.graph_editor import GraphEditor, tf

_ELEMENTWISE = ("AddV2", "Sub", "Mul", "Relu", "Relu6", "Sigmoid")
_PLACE_OF_AXIS = {"Split": 0, "SplitV": 2, "ConcatV2": -1}  # among the inputs


def keep_time_in_batch(editor: GraphEditor) -> None:
    moved: dict[str, str] = {}
    for node in editor.in_order:
        node.input[:] = [moved.get(name, name) for name in node.input]
        if any(name.startswith("^") for name in node.input):  # it waits for another node, such as an assertion
            continue
        if node.op == "Reshape":
            node.input[0] = _before_unfolding(editor, node.input[0])
            if _same_frames(editor.shapes[node.name], editor.shapes[node.input[0]]):
                editor.replace(node, "Identity", node.input[0])
        elif _sums_rows(editor, node):
            moved[node.name] = _sum_rows_of_frames(editor, node)
        elif clips := _operands_for_frames(editor, node):
            moved |= _move_to_frames(editor, node, clips)


def _is_clips(shape: Any) -> bool:
    return shape.rank == 5 and shape[1:].is_fully_defined()


def _before_unfolding(editor: GraphEditor, name: str) -> str:
    """What the clips `name` were reshaped from, or else `name`."""
    node = editor.nodes.get(name)
    return node.input[0] if node is not None and node.op == "Reshape" and _is_clips(editor.shapes[name]) else name


def _same_frames(first: Any, second: Any) -> bool:
    return first.rank == 4 and first[1:].is_fully_defined() and first[1:] == second[1:]


def _operands_for_frames(editor: GraphEditor, node: Any) -> list[str]:
    """The clips that `node` takes, if it treats all their frames alike and one of them has just been reshaped."""
    if node.op in _ELEMENTWISE:
        clips = [name for name in node.input if editor.per_channel(name) is None]
    elif node.op in _PLACE_OF_AXIS:
        axis = editor.constant(node.input[_PLACE_OF_AXIS[node.op]])
        within_frames = axis is not None and axis % 5 >= 2
        clips = [name for name in node.input if within_frames and editor.shapes[name].rank not in (0, 1)]
    else:
        return []
    shapes = [editor.shapes[name] for name in clips]
    if not all(map(_is_clips, [editor.shapes[node.name], *shapes])):
        return []
    broadcasts_clips_or_time = len({str(shape[:2]) for shape in shapes}) > 1
    reshaped = any(_before_unfolding(editor, name) != name for name in clips)
    return clips if reshaped and not broadcasts_clips_or_time else []


def _move_to_frames(editor: GraphEditor, node: Any, clips: list[str]) -> dict[str, str]:
    """Add the same operation on frames. Give, for each output of `node`, the name of its equal."""
    on_frames, dtype, inputs = f"{node.name}/frames", node.attr["T"], list(node.input)
    for place, name in enumerate(node.input):
        if name in clips:
            source, frames = _before_unfolding(editor, name), tf.TensorShape([None, *editor.shapes[name][2:]])
            is_frames = _same_frames(frames, editor.shapes[source])
            inputs[place] = source if is_frames else editor.add_reshape(f"{on_frames}/in{place}", source, frames, dtype)
    if node.op in _PLACE_OF_AXIS:
        place = _PLACE_OF_AXIS[node.op]
        axis = editor.constant(inputs[place])
        inputs[place] = editor.add_constant(f"{on_frames}/axis", np.array(axis % 5 - 1, axis.dtype))
    editor.add(on_frames, node.op, *inputs, attr=node.attr)

    moved = {}
    for number in range(node.attr["num_split"].i if "num_split" in node.attr else 1):
        old, new = (f"{name}:{number}" if number else name for name in (node.name, on_frames))
        editor.shapes[new] = tf.TensorShape([None, *editor.shapes[old][2:]])
        moved[old] = editor.add_reshape(f"{on_frames}/out{number}", new, editor.shapes[old], dtype)
    return moved


def _sums_rows(editor: GraphEditor, node: Any) -> bool:
    if node.op != "Sum" or not _is_clips(editor.shapes[node.input[0]]):
        return False
    return np.ravel(editor.constant(node.input[1])).tolist() == [2]


def _sum_rows_of_frames(editor: GraphEditor, node: Any) -> str:
    """With each row as one vector. A motion gate has so few channels that OpenVINO would add them one by one."""
    _, _, height, width, channels = editor.shapes[node.input[0]]
    name, dtype = f"{node.name}/frames", node.attr["T"]
    shape = tf.TensorShape([None, height, width * channels])
    rows = editor.add_reshape(f"{name}/in", _before_unfolding(editor, node.input[0]), shape, dtype)
    editor.shapes[name] = tf.TensorShape([None, width * channels])
    editor.add(name, "Sum", rows, editor.add_constant(f"{name}/axis", np.array(1, "int32")), attr={"T": dtype})
    return editor.add_reshape(f"{name}/out", name, editor.shapes[node.name], dtype)
