"""Looking into a TensorFlow graph of constants, and changing its nodes in place."""

from collections import Counter
from typing import Any

import numpy as np

from keras_action.backend import import_tensorflow

tf = import_tensorflow()


class GraphEditor:
    """Each name keeps its value for the nodes that still use it.

    Attributes:
        in_order: The nodes that the graph came with, inputs first.
    """

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.nodes = {node.name: node for node in graph.node}
        self.uses = Counter(name for node in graph.node for name in node.input)
        with tf.Graph().as_default() as imported:
            tf.import_graph_def(graph, name="")
        operations = imported.get_operations()
        self.in_order = [self.nodes[op.name] for op in operations]
        self.shapes = {tensor.name.removesuffix(":0"): tensor.shape for op in operations for tensor in op.outputs}

    def sole_producer(self, name: str) -> Any:
        """The node that computes `name`, unless another node needs its value as it is."""
        node = self.nodes.get(name) if self.uses[name] == 1 else None
        return self.sole_producer(node.input[0]) if node is not None and node.op == "Identity" else node

    def constant(self, name: str) -> Any:
        node = self.nodes.get(name)
        return tf.make_ndarray(node.attr["value"].tensor) if node is not None and node.op == "Const" else None

    def per_channel(self, name: str) -> Any:
        """The constant `name`, if it varies along the last axis alone."""
        value = self.constant(name)
        varies_elsewhere = value is None or value.ndim > 4 or np.prod(value.shape[:-1]) > 1
        return None if varies_elsewhere else value.reshape(-1)

    def add(self, name: str, op: str, *inputs: str, attr: Any = None) -> str:
        self.nodes[name] = self.graph.node.add(name=name, op=op, input=inputs, attr=attr)
        self.uses.update(inputs)
        return name

    def add_constant(self, name: str, value: np.ndarray) -> str:
        node, tensor = self.nodes[self.add(name, "Const")], tf.make_tensor_proto(np.asarray(value, order="C"))
        node.attr["value"].tensor.CopyFrom(tensor)
        node.attr["dtype"].type = tensor.dtype
        return name

    def add_reshape(self, name: str, source: str, shape: Any, dtype: Any) -> str:
        """The first side of `shape` is left open."""
        self.shapes[name] = shape
        sides = self.add_constant(f"{name}/shape", np.array([-1, *shape[1:]], "int32"))
        return self.add(name, "Reshape", source, sides, attr={"T": dtype})

    def replace(self, node: Any, op: str, *inputs: str) -> None:
        for key in set(node.attr) - {"T"}:
            del node.attr[key]
        node.op, node.input[:] = op, inputs
