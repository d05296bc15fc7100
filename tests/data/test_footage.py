"""Parts of recordings, and keeping footage on one side."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import Video, VideoSet, require_apart
from keras_action.data.overlap import shared_footage
from tests.support import frame_numbers, write_numbered_video

pytestmark = pytest.mark.any_backend
WHOLE_FRAMES = ka.ClipSpec(4, resize=(48, 64), crop=(48, 64))


@pytest.fixture
def listed(tmp_path):
    """Reads a list beside match.mp4, which lasts 10 s at 25 fps."""
    write_numbered_video(tmp_path / "match.mp4", 250)

    def read(text, **options):
        (tmp_path / "list.csv").write_text(text)
        return VideoSet.from_list(tmp_path / "list.csv", **options)

    return read


def test_clips_come_from_their_part(listed):
    videos = listed("video,label,start,end\nmatch.mp4,serve,0:02,0:03.6\nmatch.mp4,volley,8.4,")
    clips, labels = videos.loader(WHOLE_FRAMES).batch(0, 0)
    assert [frame_numbers(clip) for clip in clips] == [[55, 65, 75, 85], [215, 225, 235, 245]]
    assert labels.tolist() == [0, 1]


def test_parts_past_the_end_are_unreadable(listed):
    videos = listed("video,label,start,end\nmatch.mp4,a,8,10.3\nmatch.mp4,a,5,200\nmatch.mp4,b,01:30:00,\nx.mp4,b,1,2")
    kept, problems = videos.without_unreadable()
    assert ([video.start for video in kept], kept.class_names) == ([8], ["a", "b"])
    assert ["ends at 10 s" in problem for problem in problems] == [True, True, False]


def test_background_fills_only_the_gaps(listed):
    rows = "match.mp4,serve,1,2,train\nmatch.mp4,serve,1.5,2.5,train\nmatch.mp4,serve,6,7,train\nmatch.mp4,x,3,6,val"
    videos = listed(f"video,label,start,end,split\n{rows}", subset="train", background="none")
    assert videos.class_names == ["serve", "x", "none"]
    spans = [(video.start, video.end) for video in videos if video.label == "none"]
    assert len(spans) == 3 and all(end - start == 1 and (end <= 1 or 7 <= start <= 9) for start, end in spans)
    with pytest.raises(ka.UsageError, match=r"list\.csv.*start and end"):
        listed("match.mp4,serve", background="none")


_PARTS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.none() | st.integers(1, 6)), max_size=8)


def _videos(parts):
    return [Video(Path(f"{name}.mp4"), ("x",), start, length and start + length) for name, start, length in parts]


def _share(a, b):
    seconds = [set(range(video.start, video.end or 99)) for video in (a, b)]
    return a.path == b.path and bool(seconds[0] & seconds[1])


@given(_PARTS, _PARTS)
def test_shared_footage_agrees_with_trying_every_pair(first, second):
    train, val = _videos(first), _videos(second)
    pairs = shared_footage(train, val)
    assert [scored for _, scored in pairs] == [video for video in val if any(_share(video, t) for t in train)]
    assert all(trained in train and _share(trained, scored) for trained, scored in pairs)


@given(_PARTS, st.integers(0, 99))
def test_a_split_never_shares_footage(parts, seed):
    videos = VideoSet(_videos([*parts, ("d", 0, 1), ("e", 0, 1)]))
    train, val = videos.split(0.3, seed)
    assert not {video.path for video in train} & {video.path for video in val}
    train, val = videos.split(0.3, seed, groups=range(len(videos)))
    assert not any(_share(a, b) for a in train for b in val)


@pytest.mark.parametrize("duplicate", [os.symlink, os.link, shutil.copy])
def test_links_and_copies_are_one_recording(duplicate, tmp_path):
    for number in range(6):
        (tmp_path / f"{number}.mp4").write_bytes(bytes([number]) + bytes(20_000))  # alike but for their first byte
        duplicate(tmp_path / f"{number}.mp4", tmp_path / f"{number} again.mp4")
    videos = VideoSet((path, "x") for path in sorted(tmp_path.iterdir()))
    train, val = videos.split(0.5)
    assert len(val) == 6 and len({video.path.name[0] for video in val}) == 3
    require_apart(train, val)
    with pytest.raises(ka.UsageError, match=r"0\.mp4 is in both .* as .*0 again\.mp4"):
        require_apart(videos.videos[:1], videos.videos[1:])


def test_copied_folders_of_frames_are_one_recording(tmp_path):
    for folder, last in (("a", b"x"), ("b", b"x"), ("c", b"y")):
        (tmp_path / folder).mkdir()
        for number, content in enumerate((b"1", b"2", last)):
            (tmp_path / folder / f"{folder}{number}.jpg").write_bytes(content)
    a, b, c = (Video(tmp_path / folder) for folder in "abc")
    assert shared_footage([a], [b, c]) == [(a, b)]


class TestSeveralLabels:
    TEXT = "video,labels,start,end\nmatch.mp4,left;wave,0,1\nmatch.mp4,,1,2\nmatch.mp4,Right,2,3"
    SPEC = ka.ClipSpec.for_size(32, num_segments=2, class_names=("wave", "left", "right"), multi_label=True)

    def test_labels_are_multi_hot(self, listed):
        ((_, labels),) = listed(self.TEXT, allow_unlabelled=True).py_dataset(self.SPEC)
        assert labels.dtype == np.float32 and labels.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]

    def test_a_flip_swaps_paired_labels(self, listed):
        loader = listed(self.TEXT, allow_unlabelled=True).loader(self.SPEC, training=True, flip=[("left", "right")])
        seen = {tuple(row) for epoch in range(12) for row in loader.batch(epoch, 0)[1].tolist()}
        assert seen == {(1, 1, 0), (1, 0, 1), (0, 0, 0), (0, 0, 1), (0, 1, 0)}

    def test_a_model_that_picks_one_class_is_refused(self, listed):
        with pytest.raises(ka.UsageError, match=r"match\.mp4 .* has 2 labels.*multi_label=True"):
            listed(self.TEXT, allow_unlabelled=True).loader(WHOLE_FRAMES)

    def test_both_sides_of_a_split_stay_multi_label(self):
        videos = VideoSet([("0.mp4", ["a", "b"]), *((f"{i}.mp4", "ab"[i % 2]) for i in range(1, 9))])
        assert [side.multi_label for side in videos.split(0.25)] == [True, True]
