"""An inference step and a training step of one model, from the same weights and the same uint8 clips in host memory."""

import os
import sys
from pathlib import Path

import safetensors.numpy

sys.path.insert(0, str(Path(__file__).parent.parent))
from reference import synthetic


def baseline_steps(name, weights, clips, labels, args, compiled=False):
    import torch

    from reference import baseline

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True  # as the authors' scripts do
    state = {key: torch.from_numpy(value).to(device) for key, value in safetensors.numpy.load_file(weights).items()}
    trained = [value.requires_grad_() for key, value in state.items() if key.endswith(("weight", "bias"))]
    optimizer = torch.optim.SGD(trained, 1e-5, 0.9)
    mean, std, targets = (torch.from_numpy(array).to(device) for array in (synthetic.MEAN, synthetic.STD, labels))
    network = torch.compile(baseline.MODELS[name]) if compiled else baseline.MODELS[name]

    def logits(training):
        frames = ((torch.from_numpy(clips).to(device) - mean) / std).permute(0, 1, 4, 2, 3).contiguous()
        with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
            return network(baseline.Net(state, args.segments, training), frames).float()

    def train():
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(logits(True), targets)
        loss.backward()
        optimizer.step()
        loss.item()

    return {"inference": torch.no_grad()(lambda: logits(False).cpu()), "training": train}, device


def keras_steps(name, weights, clips, labels, args, compiled=False):
    import keras

    import keras_action as ka
    from keras_action.training.device import find_device

    keras.config.set_dtype_policy("mixed_bfloat16" if args.bfloat16 else "float32")
    model = ka.zoo.get(name)(weights, num_segments=args.segments, image_size=args.size, dropout=0)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(1e-5, 0.9), loss, jit_compile=compiled or "auto")
    steps = {
        "inference": lambda: model.predict_on_batch(clips),
        "training": lambda: model.train_on_batch(clips, labels),
    }
    return steps, "cuda" if find_device().is_gpu else "cpu"


def steps_of(contender, *arguments):
    """`contender` is "baseline" or a backend, with "+onednn" or "+compile". It needs a fresh process."""
    backend, _, option = contender.partition("+")
    # Contenders share one GPU, so none may reserve it whole.
    os.environ.update(KERAS_BACKEND=backend, TF_FORCE_GPU_ALLOW_GROWTH="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    if option == "onednn":
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    return (baseline_steps if backend == "baseline" else keras_steps)(*arguments, compiled=option == "compile")


def peak_gpu_bytes(contender):
    if contender.startswith("tensorflow"):
        return sys.modules["tensorflow"].config.experimental.get_memory_info("GPU:0")["peak"]
    if contender.startswith("jax"):
        return sys.modules["jax"].local_devices()[0].memory_stats()["peak_bytes_in_use"]
    return sys.modules["torch"].cuda.max_memory_allocated()
