"""What `train` picks where the user and the recipe are silent."""

from pathlib import Path
from typing import Any

from keras_action import zoo
from keras_action.errors import UsageError
from keras_action.models.heads import Head
from keras_action.training.device import Device
from keras_action.training.distribution.workers import Workers
from keras_action.training.recipe import Recipe
from keras_action.weights.keras_files import is_keras_model, load_keras_model

NO_WEIGHTS = "none"
GPU_MODEL, GPU_WEIGHTS = "tsm_resnet50", "kinetics400"
CPU_MODEL, CPU_FLOW_MODEL, CPU_SIZE = "tdn_resnet18", "tsm_resnet18", 112
_VLAD_HEAD_EPOCHS = 20
_HEAD_RATES = {"vlad": 1e-2, "average": 1e-3}  # a VLAD vector has length 1, and averaged features tens


def with_defaults(recipe: Recipe, device: Device) -> Recipe:
    """`recipe` with its model, weights, rate and precision filled in."""
    model, weights, size = recipe.model, recipe.weights, recipe.size
    if model is None and weights in (None, "imagenet", NO_WEIGHTS) and not device.is_gpu:
        model, size = CPU_MODEL if recipe.modality in (None, "rgb") else CPU_FLOW_MODEL, size or CPU_SIZE
    elif model is None:
        model = _model_for(weights)
    architecture = zoo.get(model)
    if weights is None and device.is_gpu and model == GPU_MODEL:
        weights = GPU_WEIGHTS  # video pretraining matters most on small data
    elif weights is None:
        weights = "imagenet" if architecture.image_weights else NO_WEIGHTS

    from_scratch = weights == NO_WEIGHTS
    rate = {"adamw": 3e-3 if from_scratch else 1e-4, "sgd": 0.01 * recipe.batch_size / 64}[recipe.optimizer]
    filled = {"model": model, "weights": weights, "size": size, "learning_rate": recipe.learning_rate or rate}
    if from_scratch:  # then every layer is as new as the head
        filled |= dict.fromkeys({"head_rate_factor", "new_layer_rate_factor"} - recipe.model_fields_set, 1.0)
    if recipe.precision == "auto":
        filled["precision"] = device.precision
    return recipe.model_copy(update=filled)


def with_equal_parts(recipe: Recipe, workers: Workers) -> Recipe:
    """The batch is rounded up until each device gets as many clips in each step."""
    if recipe.accumulation_steps > 1 and not workers.can_accumulate:
        raise UsageError(
            "accumulation_steps does not work on several devices with TensorFlow; "
            "use rematerialize, another backend, or one GPU (CUDA_VISIBLE_DEVICES=0)"
        )
    parts = workers.devices * recipe.accumulation_steps
    return recipe.override(batch_size=-(-recipe.batch_size // parts) * parts) if recipe.batch_size % parts else recipe


def with_stages(recipe: Recipe, head: Head) -> Recipe:
    """VLAD on a pretrained backbone learns in the paper's two stages, and any other model in one."""
    filled: dict[str, Any] = {"head_epochs": 0, "head_learning_rate": _HEAD_RATES[head.pooling]}
    if head.pooling == "vlad" and recipe.weights != NO_WEIGHTS:
        filled |= {"head_epochs": _VLAD_HEAD_EPOCHS, "trained_stages": 1}
    recipe = recipe.model_copy(update={name: value for name, value in filled.items() if getattr(recipe, name) is None})
    if not recipe.epochs and not recipe.head_epochs:
        raise UsageError("epochs = 0 trains nothing; give at least 1, or set head_epochs to train the classifier alone")
    return recipe


def _model_for(weights: str | None) -> str:
    if weights in (None, "imagenet", NO_WEIGHTS):
        return GPU_MODEL
    for architecture in zoo.MODELS.values():
        if any(record.name == weights for record in architecture.video_weights):
            return architecture.name
    if weights and is_keras_model(Path(weights)):
        return load_keras_model(Path(weights)).name
    raise UsageError(f"{weights}: these weights do not say which model they are for; give the model's name (--model)")
