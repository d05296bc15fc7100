from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import VideoSet

pytestmark = pytest.mark.any_backend


def _touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_from_folder_finds_videos_and_decodes_nothing(tmp_path):
    _touch(tmp_path, "b/2.MP4", "b/day one/1.mov", "a/1.avi", "a/._1.avi", "a/Thumbs.db", "a/notes.txt", ".git/x.mp4")
    _touch(tmp_path, "__MACOSX/a/1.avi", "README.md")
    (tmp_path / "a" / "loop").symlink_to(tmp_path / "a")
    videos = VideoSet.from_folder(tmp_path)
    assert videos.class_names == ["a", "b"]
    found = [(video.path.relative_to(tmp_path).as_posix(), video.label) for video in videos]
    assert found == [("a/1.avi", "a"), ("b/2.MP4", "b"), ("b/day one/1.mov", "b")]


def test_folders_of_frames_count_as_videos(tmp_path):
    _touch(tmp_path, "a/one/1.jpg", "a/one/2.JPG", "a/one/._3.jpg", "a/day 2/two/f1.png", "a/day 2/two/f2.png")
    _touch(tmp_path, "b/1.mp4", "b/2.mp4", "b/thumbs/1.jpg", "b/thumbs/2.mp4.jpg", "b/art/cover.jpg")
    _touch(tmp_path, "b/2/img_1.jpg", "b/2/img_2.jpg", "b/3.jpg", "b/4.jpg")
    found = [video.path.relative_to(tmp_path).as_posix() for video in VideoSet.from_folder(tmp_path)]
    assert found == ["a/day 2/two", "a/one", "b/1.mp4", "b/2.mp4"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no such directory"),
        (["1.mp4"], "no class folders"),
        (["a/1.mp4", "b/1.txt"], "b holds no video"),
        (["a/1.jpg", "a/2.jpg"], "only images"),
        (["train/a/1.mp4", "train/b/1.mp4", "Val/a/1.mp4"], "is split already"),
    ],
)
def test_a_wrong_layout_is_explained(names, message, tmp_path):
    _touch(tmp_path / "data", *names)
    with pytest.raises(ka.UsageError, match=message):
        VideoSet.from_folder(tmp_path / "data")


def test_videos_outside_the_classes_are_reported(tmp_path):
    _touch(tmp_path, "a/1.mp4", "stray.mp4")
    with pytest.warns(UserWarning, match="stray.mp4"):
        assert len(VideoSet.from_folder(tmp_path)) == 1


def _videos(sizes):
    return VideoSet((f"{label}/{i}.mp4", str(label)) for label, size in enumerate(sizes) for i in range(size))


@given(st.lists(st.integers(2, 40), min_size=1, max_size=6), st.floats(0.05, 0.95), st.integers(0, 99))
def test_split_is_a_stratified_partition(sizes, fraction, seed):
    videos = _videos(sizes)
    train, val = videos.split(fraction, seed)
    assert sorted([*train, *val]) == sorted(videos)
    assert train.class_names == val.class_names == videos.class_names
    held_out = Counter(video.label for video in val)
    for label, size in enumerate(sizes):
        assert held_out[str(label)] == min(max(round(fraction * size), 1), size - 1)


def test_split_follows_the_seed():
    videos = _videos([20, 20])
    assert videos.split(0.2, 1)[1].videos == videos.split(0.2, 1)[1].videos != videos.split(0.2, 2)[1].videos


@given(st.lists(st.integers(8, 40), min_size=1, max_size=4), st.integers(1, 4), st.integers(0, 99))
def test_groups_stay_together(sizes, group_size, seed):
    def recording(path: Path):
        return int(path.stem) // group_size

    videos = _videos(sizes)
    train, val = videos.split(0.25, seed, groups=recording)
    assert not {recording(video.path) for video in train} & {recording(video.path) for video in val}
    assert {video.label for video in train} == {video.label for video in val} == set(videos.class_names)
    assert videos.split(0.25, seed, groups=[recording(video.path) for video in videos])[1].videos == val.videos


def test_an_impossible_split_is_refused():
    with pytest.raises(ka.UsageError, match="nothing can be held out"):
        _videos([3, 3]).split(0.2, groups=lambda path: path.parent)
    with pytest.raises(ka.UsageError, match="between 0 and 1"):
        _videos([3, 3]).split(20)
