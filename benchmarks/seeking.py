"""Time and memory to take eight frames spread over a one-hour 720p file, in a new process, on simulated footage.

python benchmarks/seeking.py [mp4 mkv ts flv]

Each file takes 900 MB of the temporary folder while it is measured.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from footage import repeat, write_stretch

GOP, REPEATS, ROUNDS = 250, 360, 3
KILOBITS = 2240  # x264 falls 11% short of it here

# The middles of eight equal parts, as a model samples them. Here they fall all along their GOPs.
READ = """
import json, sys, time
import numpy as np
import keras_action as ka

def memory(field):
    return next(int(line.split()[1]) / 1000 for line in open("/proc/self/status") if line.startswith(field))

read_frames, numbers = ka.data.read_frames, 11_250 * np.arange(8) + 5_500 + (np.arange(8) * 250 + 125) // 8
before, marks = memory("VmRSS"), [(time.perf_counter(), time.process_time())]
for _ in range(2):
    assert read_frames(sys.argv[1], numbers).shape == (8, 720, 1280, 3)
    marks.append((time.perf_counter(), time.process_time()))
(first, processor), (again, _) = np.diff(marks, axis=0)
print(json.dumps([first, processor, again, memory("VmHWM") - before, memory("VmHWM")]))
"""
# As the command line does, so that the memory is not that of Keras and its backend.
WITHOUT_KERAS = "import keras_action_launcher"


def measure(path):
    command = [sys.executable, "-c", WITHOUT_KERAS + READ, path]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main():
    print("| file | first read | its processor time | later read | added memory | peak memory |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        write_stretch(stretch := Path(scratch, "stretch.mp4"), (720, 1280), GOP, KILOBITS)
        for suffix in sys.argv[1:] or ["mp4", "mkv", "ts"]:
            repeat(stretch, path := Path(scratch, f"hour.{suffix}"), REPEATS)
            cells = "{:.2f} s | {:.2f} s | {:.2f} s | {:.0f} MB | {:.0f} MB".format(*measure(path))
            print(f"| {suffix.upper()}, {path.stat().st_size / 1e6:.0f} MB | {cells} |", flush=True)
            path.unlink()


if __name__ == "__main__":
    main()
