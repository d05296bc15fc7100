import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.any_backend

_COMPILE = """
import keras_action_launcher
from keras_action.cli.console import load_keras
load_keras()
import jax
events = []
jax.monitoring.register_event_listener(events.append)
assert jax.jit(lambda x: x * x + 1)(3.0) == 10
print(any(event.endswith("cache_hits") for event in events))
"""


def test_commands_on_jax_reuse_compiled_code_that_only_the_user_can_write(tmp_path):
    settings = {"KERAS_BACKEND": "jax", "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}

    def reused():
        result = subprocess.run([sys.executable, "-c", _COMPILE], env=os.environ | settings, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.strip() == b"True"

    assert [reused(), reused()] == [False, True]
    (tmp_path / "cache" / "compiled").chmod(0o777)
    assert not reused()
