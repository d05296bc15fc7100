"""A repair to how Keras lists a model's weights for PyTorch.

It lists them by path, and two streams have the same paths. One stream's gradients would then never be cleared, and
`fit` would silently add each to all the earlier ones. Keras alone builds a loaded model, so the repair is in Keras.
"""

from typing import Any

import keras


def list_every_parameter() -> None:
    if keras.backend.backend() != "torch":
        return
    from keras.src.backend.torch.layer import TorchLayer

    by_path = TorchLayer._track_variables

    def track_variables(layer: Any) -> None:
        by_path(layer)
        variables = layer.variables
        listed = {variable.path: variable for variable in variables}
        for number, variable in enumerate(variables):
            if listed[variable.path] is not variable:
                layer._torch_params[f"{variable.path}:{number}"] = variable.value

    TorchLayer._track_variables = track_variables
