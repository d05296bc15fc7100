"""Exact rewrites that leave a traced graph with as little to do for each clip as we can."""

from typing import Any

import numpy as np

from keras_action.inference.exports.formats import OUTPUT
from keras_action.inference.exports.graph_editor import GraphEditor, tf
from keras_action.inference.exports.time_in_batch import keep_time_in_batch

_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")


def folded(graph: Any) -> Any:
    """Constants computed, time left in the batch where it can be, and batch norm merged into convolutions."""
    graph = _grappler(graph, "constfold", "dependency")
    keep_time_in_batch(GraphEditor(graph))
    editor = GraphEditor(_grappler(graph, "dependency"))
    for node in editor.in_order:
        _merge_into_convolution(editor, node)
    return _grappler(editor.graph, "dependency", "dependency")


def _grappler(graph: Any, *passes: str) -> Any:
    """Only the passes named: the others bring in operations that one processor or runtime alone has."""
    from tensorflow.python.grappler.tf_optimizer import OptimizeGraph

    meta = tf.compat.v1.MetaGraphDef(graph_def=graph)
    meta.collection_def["train_op"].node_list.value.append(OUTPUT)  # what Grappler must keep
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.optimizers.extend(passes)
    config.graph_options.rewrite_options.min_graph_nodes = -1
    optimized = OptimizeGraph(config, meta)
    optimized.library.CopyFrom(graph.library)  # this process knows a loop's body by name, and refuses a changed one
    return optimized


def _merge_into_convolution(editor: GraphEditor, node: Any) -> None:
    """A scale or a shift of each channel, which is what batch norm has become by now."""
    if node.op not in ("Mul", "AddV2"):
        return
    source, constant = sorted(node.input[:2], key=lambda name: editor.per_channel(name) is not None)
    values, last = editor.per_channel(constant), editor.sole_producer(source)
    biased = last is not None and last.op == "BiasAdd" and editor.per_channel(last.input[1]) is not None
    convolution = editor.sole_producer(last.input[0]) if biased else last
    if values is None or convolution is None or convolution.op not in _CONVOLUTIONS:
        return
    kernel = editor.constant(convolution.input[1])
    if kernel is None or convolution.attr["data_format"].s != b"NHWC":
        return
    outputs = kernel.shape[3:] if convolution.op == "Conv2D" else kernel.shape[2:]
    if values.size not in (1, np.prod(outputs)):
        return
    values = np.broadcast_to(values, np.prod(outputs))
    if node.op == "Mul":
        convolution.input[1] = editor.add_constant(f"{node.name}/kernel", kernel * values.reshape(outputs))
    if biased:
        combine = np.multiply if node.op == "Mul" else np.add
        last.input[1] = editor.add_constant(f"{node.name}/bias", combine(editor.per_channel(last.input[1]), values))
    if biased or node.op == "Mul":
        editor.replace(node, "Identity", source)
    else:
        editor.replace(node, "BiasAdd", source, editor.add_constant(f"{node.name}/bias", values))
