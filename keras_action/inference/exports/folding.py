"""Exact rewrites that leave a traced graph with as little to do for each clip as we can."""

from collections import Counter
from typing import Any

import numpy as np

from keras_action.backend import import_tensorflow
from keras_action.inference.exports.formats import OUTPUT

tf = import_tensorflow()

_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")
_ELEMENTWISE = ("AddV2", "Sub", "Mul", "Relu", "Relu6", "Sigmoid")


def folded(graph: Any) -> Any:
    """Constants computed, batch norm merged into convolutions, and time left in the batch where it can be."""
    graph = _grappler(graph, "constfold", "dependency")
    editor = _Editor(graph)
    for name in editor.order:
        editor.keep_time_in_batch(editor.nodes[name])
        editor.merge_into_convolution(editor.nodes[name])
    return _grappler(graph, "dependency", "dependency")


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


class _Editor:
    """Rewrites nodes in place, inputs first. Each name keeps its value for the nodes that still use it."""

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.nodes = {node.name: node for node in graph.node}
        self.uses = Counter(name for node in graph.node for name in node.input)
        with tf.Graph().as_default() as imported:
            tf.import_graph_def(graph, name="")
        self.order = [op.name for op in imported.get_operations()]
        self.shapes = {op.name: op.outputs[0].shape for op in imported.get_operations() if op.outputs}

    def keep_time_in_batch(self, node: Any) -> None:
        """Each layer gives time its own axis back. That would stop runtimes from fusing across layers."""
        if node.op == "Reshape" and (unfolding := self._unfolding(node.input[0])):
            node.input[0] = unfolding.input[0]
            self.uses[node.input[0]] += 1
            shape = self.shapes[node.name]
            if shape.rank == 4 and shape[1:].is_fully_defined() and shape[1:] == self.shapes[node.input[0]][1:]:
                self._replace(node, "Identity", node.input[0])
        elif node.op in _ELEMENTWISE:
            unfoldings = {name: self._unfolding(name) for name in node.input if self._per_channel(name) is None}
            if unfoldings and all(unfoldings.values()) and len({str(self.shapes[name]) for name in unfoldings}) == 1:
                first = next(iter(unfoldings.values()))
                sources = [unfoldings[name].input[0] if name in unfoldings else name for name in node.input]
                on_frames = self._add(f"{node.name}/frames", node.op, *sources)
                on_frames.attr["T"].CopyFrom(node.attr["T"])
                self.shapes[on_frames.name] = self.shapes[first.input[0]]
                self._replace(node, "Reshape", on_frames.name, first.input[1])
                node.attr["Tshape"].CopyFrom(first.attr["Tshape"])

    def merge_into_convolution(self, node: Any) -> None:
        """A scale or a shift of each channel, which is what batch norm has become by now."""
        if node.op not in ("Mul", "AddV2"):
            return
        source, constant = sorted(node.input[:2], key=lambda name: self._per_channel(name) is not None)
        values, last = self._per_channel(constant), self._sole_producer(source)
        biased = last is not None and last.op == "BiasAdd" and self._per_channel(last.input[1]) is not None
        convolution = self._sole_producer(last.input[0]) if biased else last
        if values is None or convolution is None or convolution.op not in _CONVOLUTIONS:
            return
        kernel = self._constant(convolution.input[1])
        if kernel is None or convolution.attr["data_format"].s != b"NHWC":
            return
        outputs = kernel.shape[3:] if convolution.op == "Conv2D" else kernel.shape[2:]
        if values.size not in (1, np.prod(outputs)):
            return
        values = np.broadcast_to(values, np.prod(outputs))
        if node.op == "Mul":
            convolution.input[1] = self._add_constant(f"{node.name}/kernel", kernel * values.reshape(outputs))
        if biased:
            combine = np.multiply if node.op == "Mul" else np.add
            last.input[1] = self._add_constant(f"{node.name}/bias", combine(self._per_channel(last.input[1]), values))
        if biased or node.op == "Mul":
            self._replace(node, "Identity", source)
        else:
            self._replace(node, "BiasAdd", source, self._add_constant(f"{node.name}/bias", values))

    def _unfolding(self, name: str) -> Any:
        """The node `name`, if it reshapes frames into clips."""
        node = self.nodes.get(name)
        if node is None or node.op != "Reshape" or node.input[0] not in self.shapes:
            return None
        while self.nodes[node.input[0]].op == "Identity" and self.nodes[node.input[0]].input[0] in self.shapes:
            node.input[0] = self.nodes[node.input[0]].input[0]
        clips, frames = self.shapes[name], self.shapes[node.input[0]]
        unfolds = (clips.rank, frames.rank) == (5, 4) and clips[1:].is_fully_defined() and clips[2:] == frames[1:]
        return node if unfolds else None

    def _sole_producer(self, name: str) -> Any:
        """The node that computes `name`, unless another node needs its value as it is."""
        node = self.nodes.get(name) if self.uses[name] == 1 else None
        return self._sole_producer(node.input[0]) if node is not None and node.op == "Identity" else node

    def _constant(self, name: str) -> Any:
        node = self.nodes.get(name)
        return tf.make_ndarray(node.attr["value"].tensor) if node is not None and node.op == "Const" else None

    def _per_channel(self, name: str) -> Any:
        """The constant `name`, if it varies along the last axis alone."""
        value = self._constant(name)
        varies_elsewhere = value is None or value.ndim > 4 or np.prod(value.shape[:-1]) > 1
        return None if varies_elsewhere else value.reshape(-1)

    def _add(self, name: str, op: str, *inputs: str) -> Any:
        self.nodes[name] = self.graph.node.add(name=name, op=op, input=inputs)
        self.uses.update(inputs)
        return self.nodes[name]

    def _add_constant(self, name: str, value: np.ndarray) -> str:
        node, tensor = self._add(name, "Const"), tf.make_tensor_proto(np.ascontiguousarray(value))
        node.attr["value"].tensor.CopyFrom(tensor)
        node.attr["dtype"].type = tensor.dtype
        return name

    def _replace(self, node: Any, op: str, *inputs: str) -> None:
        for key in set(node.attr) - {"T"}:
            del node.attr[key]
        node.op, node.input[:] = op, inputs
