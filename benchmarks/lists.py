"""Time to open, split and compare long lists. The files are simulated: random bytes, at sizes that often collide.

TMPDIR=/dev/shm python benchmarks/lists.py [VIDEOS]

250,000 files take 1 GB, and a disk may need minutes to delete them.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import keras_action as ka

CLASSES = 400


def write_files(root, count):
    """Named and placed as Kinetics' downloader does. Each is 0.2 to 2 MB, of which only the middle takes up disk."""
    rng = np.random.default_rng(0)
    clips = [(f"{number:011}", f"class {number % CLASSES}") for number in range(count)]
    for label in range(CLASSES):
        (root / f"class {label}").mkdir()
    for video, label in clips:
        size = int(rng.integers(200_000, 2_000_000))
        with (root / label / f"{video}_000010_000020.mp4").open("wb") as file:
            file.truncate(size)
            file.seek(size // 2)
            file.write(rng.bytes(8))
    return clips


def lists(clips):
    paths = [(f"{label}/{video}_000010_000020", label) for video, label in clips]
    yield "CSV", "video,label\n" + "".join(f"{path}.mp4,{label}\n" for path, label in paths)
    yield "`path label`", "".join(f"{path}.mp4 {label.split()[1]}\n" for path, label in paths)
    yield "JSON, without extensions", json.dumps([{"id": path, "template": f"[{label}]"} for path, label in paths])
    yield "Kinetics CSV", "label,youtube_id,time_start,time_end\n" + "".join(f"{c},{v},10,20\n" for v, c in clips)
    parts = ((paths[number // 50][0], label, number % 50) for number, (_, label) in enumerate(clips))
    yield (
        "CSV, 50 parts a file",
        "video,label,start,end\n" + "".join(f"{p}.mp4,{c},{m}:00,{m}:30\n" for p, c, m in parts),
    )


def timed(function, *arguments):
    started, processor = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, f"{time.perf_counter() - started:.1f} s ({time.process_time() - processor:.1f})"


def main(count):
    print(f"{count} videos; processor seconds in brackets\n")
    print("| list | `from_list` | `split` | `require_apart` |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "list.txt")
        for name, text in lists(write_files(path.parent, count)):
            path.write_text(text)
            videos, opening = timed(ka.data.VideoSet.from_list, path)
            assert len(videos) == count and videos.videos[-1].path.is_file()
            parts, splitting = timed(videos.split, 0.2)
            print(f"| {name} | {opening} | {splitting} | {timed(ka.data.require_apart, *parts)[1]} |", flush=True)
            del videos, parts
        print(f"\n`from_folder`: {timed(ka.data.VideoSet.from_folder, scratch)[1]}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 250_000)
