import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import hypothesis
import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.cli import app
from keras_action.demo.footage import write_dataset
from tests.support import ROOT

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis.settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored


@pytest.fixture(autouse=True)
def _fresh_state(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_ACTION_CACHE", str(tmp_path / "cache"))
    keras.utils.set_random_seed(0)
    yield
    keras.config.set_dtype_policy("float32")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("KERAS_ACTION_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"the real videos are not at {folder}")
    return folder


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Five videos in each of down, left, right and up."""
    root = tmp_path_factory.mktemp("clips")
    write_dataset(root, 5, np.random.default_rng(0))
    return root


@pytest.fixture
def tiny():
    return ka.zoo.tea_tiny(classes=["down", "left", "right", "up"], num_segments=4, image_size=32)


@pytest.fixture
def server():
    """Serves `server.routes`, from path to bytes or to a function of the request handler."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            route = httpd.routes.get(self.path)
            if route is None:
                self.send_error(404)
            elif callable(route):
                route(self)
            else:
                self.reply(route)

        do_HEAD = do_GET

        def reply(self, body, length=None, headers=()):
            self.send_response(200)
            for name, value in (("Content-Length", str(length or len(body))), *headers):
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.routes, httpd.requests, httpd.url = {}, [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command in this process and in `tmp_path`, and give (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["keras-action", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            app.run()
        return (caught.value.code or 0, *capsys.readouterr())

    return run
