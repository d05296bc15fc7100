"""One process of a run on several devices. It trains as a file of jobs says, and stores what it saw."""

import errno
import functools
import os
import pickle
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import keras

import keras_action as ka
from keras_action.data import loader
from keras_action.training import checkpoint, run
from keras_action.training.distribution.processes import is_chief
from keras_action.weights.assign import named_weights


def small_backbone(x):
    return ka.layers.ConvNorm(8, 3, 2, relu=True, name="stem_conv")(x)


def attempt(full_disk_in_epoch=None, **options):
    seen = {"decoded": []}
    open_video, log, take = loader.open_for_epoch, checkpoint.log_epoch, run.take_weights

    def counted_open(video, spec, epoch, *rest):
        seen["decoded"].append((epoch, video.path))
        return open_video(video, spec, epoch, *rest)

    def failing_log(folder, epoch, figures):
        if epoch == full_disk_in_epoch:
            raise OSError(errno.ENOSPC, "No space left on device")
        log(folder, epoch, figures)

    def watched_take(model, trained, workers):
        """Before the chief's weights replace this process's own."""
        seen["weights"] = {name: weight.numpy() for name, weight in named_weights(trained).items()}
        take(model, trained, workers)

    with (
        mock.patch.object(loader, "open_for_epoch", counted_open),
        mock.patch.object(checkpoint, "log_epoch", failing_log),
        mock.patch.object(run, "take_weights", watched_take),
    ):
        try:
            seen["metrics"] = ka.train(**options, verbose=False).metrics
        except ka.KerasActionError as error:
            seen["error"] = str(error)
    return seen | {"decoded": Counter(seen["decoded"])}


if __name__ == "__main__":
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        (cpu,) = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    elif keras.backend.backend() == "jax":
        from jax._src.lib import _jax

        _jax.make_gloo_tcp_collectives = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
    ka.zoo.MODELS["small"] = ka.zoo.Architecture("small", small_backbone, 0, 0)
    os.chdir(Path(sys.argv[1], "0" if is_chief() else "1"))  # as on machines that share no disk
    jobs = pickle.loads(Path("jobs").read_bytes())
    Path("seen").write_bytes(pickle.dumps([attempt(**job) for job in jobs]))
