from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_action import ClipSpec
from keras_action.data.clips import load_clip, load_footage
from keras_action.data.video import VideoArray, video_file
from tests.support import frame_numbers, numbered_frame, write_numbered_video

pytestmark = pytest.mark.any_backend


class Counting(VideoArray):
    reads = 0

    def read(self, choose, size):
        self.reads += 1
        return super().read(choose, size)


def views(video, spec, clips=1, crops=1, name="clips"):
    return [view[name] for view in load_footage(video, [spec], clips)[0].views(crops)]


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        ("segments", [[12, 62, 112, 162], [37, 87, 137, 187]]),
        ("dense", [[0, 16, 32, 48], [68, 84, 100, 116], [136, 152, 168, 184]]),
    ],
)
def test_clips_spread_over_the_video(sampling, expected, tmp_path):
    video = video_file(write_numbered_video(tmp_path / "a.mp4", 200))
    spec = ClipSpec(4, sampling=sampling, resize=(48, 64), crop=(48, 64))
    assert [frame_numbers(clip) for clip in views(video, spec, len(expected))] == expected


@given(st.integers(0, 40), st.booleans())
def test_crops_are_those_of_the_papers(spare, upright):
    frames = np.random.default_rng(0).integers(256, size=(1, 16, 16 + spare, 3), dtype="uint8")
    turn = (lambda x: x.swapaxes(1, 2)) if upright else (lambda x: x)
    three = views(VideoArray(turn(frames), 25), ClipSpec(1, resize=(16, 16), crop=(16, 16)), crops=3)
    np.testing.assert_array_equal(three, [turn(frames[:, :, left : left + 16]) for left in (0, spare // 2, spare)])

    middle = (4 + spare) // 2
    five = [frames[:, rows, columns] for rows in (np.s_[:12], np.s_[4:]) for columns in (np.s_[:12], np.s_[-12:])]
    five.append(frames[:, 2:14, middle : middle + 12])
    ten = views(VideoArray(frames, 25), ClipSpec(1, resize=(16, 16), crop=(12, 12)), crops=10)
    np.testing.assert_array_equal(ten, five + [crop[:, :, ::-1] for crop in five])


def test_all_views_streams_and_models_share_one_read():
    video = Counting(np.stack([numbered_frame(number, (64, 80)) for number in range(30)]), 25)
    both = ClipSpec.for_size(56, num_segments=2, modality="both", flow_length=2)
    specs = [replace(both, modality="rgb", num_segments=5, frames_per_segment=5), both]
    footage = load_footage(video, specs, clips=3)
    assert video.reads == 1
    for spec, part in zip(specs, footage, strict=True):
        middle = list(part.views(3))[4]
        for name, alone in load_clip(video, spec)[0].items():
            np.testing.assert_array_equal(middle[name], alone)


def test_a_mirrored_view_turns_the_flow_around():
    scene = np.kron(np.random.default_rng(0).integers(256, size=(8, 8, 3)), np.ones((8, 8, 1))).astype("uint8")
    video = VideoArray(np.stack([np.roll(scene, 2 * number, axis=1) for number in range(4)]), 25)
    spec = ClipSpec(1, resize=(64, 64), crop=(56, 56), modality="flow", flow_length=1, flow_bound=4)
    across = [np.median(view[..., 0]) for view in views(video, spec, crops=10, name="flow")]
    assert across == pytest.approx([128 + 63.5] * 5 + [128 - 63.5] * 5, abs=6)
