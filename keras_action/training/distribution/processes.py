"""Starting and joining the processes of one run, which comes before a backend computes anything."""

import json
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from keras_action.backend import configured_backend
from keras_action.errors import UsageError

_ADDRESS, _COUNT, _NUMBER = (f"KERAS_DISTRIBUTION_{name}" for name in ("JOB_ADDRESSES", "NUM_PROCESSES", "PROCESS_ID"))
_TORCHRUN_COUNT = "WORLD_SIZE"


def join_processes() -> None:
    """Meet the other processes, if the environment names any. A cluster is never guessed."""
    if _count() == 1:
        return
    import keras

    backend = keras.backend.backend()
    if backend == "tensorflow":
        raise UsageError(
            "Keras cannot train in several processes on TensorFlow; set KERAS_BACKEND to jax or torch, "
            "or start one process, which uses all the GPUs of its machine"
        )
    if backend == "torch":
        _join_torch()
    else:
        _join_jax()


def processes_to_start() -> int:
    """PyTorch needs one for each GPU, unless a launcher has started this one."""
    if configured_backend() != "torch" or {_COUNT, _TORCHRUN_COUNT} & os.environ.keys() or not find_spec("torch"):
        return 1
    import torch

    return max(torch.cuda.device_count(), 1)


def is_chief() -> bool:
    return int(os.environ.get("RANK" if _TORCHRUN_COUNT in os.environ else _NUMBER, "0")) == 0


def run_in_processes(command: Sequence[str], count: int) -> None:
    """Run `command` under torchrun, on this machine."""
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import parse_args, run

    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        run(parse_args([*loopback, f"--nproc-per-node={count}", "--no-python", *command]))
    except SignalException as error:
        raise KeyboardInterrupt from error
    except ChildFailedError as error:
        raise UsageError(f"process {error.get_first_failure()[0]} of {count} failed; its reason is above") from error
    finally:
        for number, handler in handlers.items():  # torchrun leaves its own
            signal.signal(number, handler)


def _count() -> int:
    for name in (_COUNT, _TORCHRUN_COUNT):
        if name in os.environ:
            return _whole_number(name)
    with suppress(KeyError, ValueError):
        cluster = json.loads(os.environ["TF_CONFIG"])["cluster"]
        return max(len(cluster.get("chief", ())) + len(cluster.get("worker", ())), 1)
    return 1


def _whole_number(name: str) -> int:
    if not os.environ[name].isdecimal():
        raise UsageError(f"{name} is {os.environ[name]!r}; set it to a whole number")
    return int(os.environ[name])


def _place() -> tuple[str, int, int]:
    """The first process's address, the number of processes, and this one's."""
    if missing := [name for name in (_ADDRESS, _COUNT, _NUMBER) if not os.environ.get(name)]:
        raise UsageError(f"training in several processes needs {' and '.join(missing)}; see docs/scaling.md")
    address, count, number = os.environ[_ADDRESS].split(",")[0], _whole_number(_COUNT), _whole_number(_NUMBER)
    if not address.rpartition(":")[2].isdecimal():
        raise UsageError(f"{_ADDRESS} is {address!r}; give the first machine as host:port")
    if number >= count:
        raise UsageError(f"{_NUMBER} is {number}, and {_COUNT} is {count}; number the processes from 0")
    return address, count, number


def _join_torch() -> None:
    import keras

    keras.distribution.initialize(*() if _TORCHRUN_COUNT in os.environ else _place())


def _join_jax() -> None:
    import jax

    if jax.distributed.is_initialized():
        return
    try:
        # The call behind `keras.distribution.initialize`, which cannot turn off JAX's search for a cluster.
        jax.distributed.initialize(*_place(), cluster_detection_method="deactivate")
    except RuntimeError as error:
        raise UsageError(
            f"cannot join the other processes ({error}); check {_ADDRESS}, and train before any other use of JAX"
        ) from error
