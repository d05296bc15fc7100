import shutil

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.data import VideoSet
from keras_action.demo.footage import write_video
from tests.support import frame_numbers, write_numbered_video

SPEC = ka.ClipSpec.for_size(32, num_segments=4)


def _epoch(dataset):
    return [np.concatenate(part) for part in zip(*dataset.as_numpy_iterator(), strict=True)]


def test_tf_dataset_has_a_length_and_each_video_once(clips):
    videos = VideoSet.from_folder(clips)
    dataset = videos.dataset(SPEC, batch_size=8, training=True)
    x, y = _epoch(dataset)
    assert (len(dataset), x.shape, x.dtype) == (3, (20, 4, 32, 32, 3), np.uint8)
    assert np.bincount(y).tolist() == [5] * 4 and y.tolist() != sorted(y)


def test_augmentation_differs_between_epochs_and_repeats_under_a_seed(clips):
    videos = VideoSet.from_folder(clips)
    first, again, other = (videos.dataset(SPEC, training=True, seed=seed) for seed in (1, 1, 2))
    epochs = [_epoch(first)[0] for _ in range(2)]
    assert not {clip.tobytes() for clip in epochs[0]} & {clip.tobytes() for clip in epochs[1]}
    assert not np.array_equal(_epoch(other)[0], epochs[0])
    plain = videos.py_dataset(SPEC, training=True, seed=1)
    for expected in epochs:
        assert np.array_equal(_epoch(again)[0], expected)
        assert np.array_equal(np.concatenate([plain[i][0] for i in range(len(plain))]), expected)
        plain.on_epoch_end()


@pytest.mark.any_backend
def test_tf_dataset_of_several_labels(clips):
    videos = VideoSet([(clips / "up" / "000.mp4", ["a", "c"]), (clips / "up" / "001.mp4", "b")])
    dataset = videos.dataset(ka.ClipSpec.for_size(32, num_segments=4, multi_label=True))
    assert dataset.element_spec[1].shape.as_list() == [None, 3]
    assert _epoch(dataset)[1].tolist() == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("form", ["dataset", "py_dataset"])
def test_fit_sees_new_views_in_each_epoch(form, clips):
    inputs = keras.Input(SPEC.clip_shape)
    features = keras.layers.GlobalAveragePooling3D()(ka.layers.ClipPreprocessing(SPEC)(inputs))
    model = keras.Model(inputs, keras.layers.Dense(4)(features))
    model.compile(keras.optimizers.SGD(0.0), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    make = getattr(VideoSet.from_folder(clips), form)
    history = model.fit(make(model, training=True), validation_data=make(model), epochs=3, verbose=0).history
    assert len(set(np.round(history["loss"], 5))) == 3
    assert len(set(np.round(history["val_loss"], 5))) == 1


@pytest.mark.any_backend
def test_a_model_that_was_just_compiled_is_scored_on_each_batch_once(clips):
    inputs = keras.Input(SPEC.clip_shape)
    model = keras.Model(inputs, keras.layers.GlobalAveragePooling3D()(inputs))
    model.compile(loss=lambda labels, _: keras.ops.cast(labels, "float32"))
    dataset = VideoSet.from_folder(clips).py_dataset(SPEC, batch_size=5)
    assert model.evaluate(dataset, verbose=0) == pytest.approx(np.mean([0, 1, 2, 3]))


@pytest.mark.any_backend
class TestLoader:
    @pytest.fixture
    def bright_left(self, tmp_path):
        """A still video for each of three classes, which gets darker to the right."""
        frame = np.broadcast_to(np.linspace(250, 0, 64)[None, :, None], (48, 64, 3)).astype("uint8")
        for name in ("left", "right", "wave"):
            write_video(tmp_path / name / "0.mp4", np.stack([frame] * 10))
        return VideoSet.from_folder(tmp_path)

    @staticmethod
    def _views(loader):
        """(label, whether mirrored) over many epochs."""
        batches = [loader.batch(epoch, 0) for epoch in range(20)]
        return [[(int(y), x[:, :, 0].mean() < x[:, :, -1].mean()) for x, y in zip(*b, strict=True)] for b in batches]

    def test_all_frames_of_a_clip_get_one_view(self, bright_left):
        x, _ = bright_left.loader(SPEC, training=True, flip=True).batch(0, 0)
        assert np.ptp(x.astype(int), axis=1).max() <= 2 < np.ptp(x.astype(int), axis=0).max()

    def test_flips_are_off_unless_asked_for(self, bright_left):
        for options, expected in [
            ({"training": True}, {False}),
            ({"flip": True}, {False}),
            ({"training": True, "flip": True}, {False, True}),
        ]:
            assert {
                flipped for epoch in self._views(bright_left.loader(SPEC, **options)) for _, flipped in epoch
            } == expected

    @pytest.mark.parametrize(("name", "plain", "mirrored"), [("left", 0, 1), ("right", 1, 0), ("wave", 2, 2)])
    def test_a_flip_swaps_paired_labels(self, name, plain, mirrored, bright_left):
        one = VideoSet([video for video in bright_left if video.label == name], bright_left.class_names)
        views = self._views(one.loader(SPEC, training=True, flip=[("left", "right")]))
        assert {epoch[0] for epoch in views} == {(plain, False), (mirrored, True)}

    @pytest.mark.parametrize("flip", [[("left", "rihgt")], ("left", "right"), [("left", "right"), ("left", "wave")]])
    def test_bad_pairs_are_refused(self, flip, bright_left):
        with pytest.raises(ka.UsageError, match="left"):
            bright_left.loader(SPEC, training=True, flip=flip)

    def test_labels_follow_the_models_names(self, bright_left):
        spec = ka.ClipSpec.for_size(32, class_names=("wave", "other", "right", "left"))
        assert bright_left.loader(spec).batch(0, 0)[1].tolist() == [3, 2, 0]
        with pytest.raises(ka.UsageError, match=r"0\.mp4 is labelled 'right'"):
            bright_left.loader(ka.ClipSpec(class_names=("left", "wave")))
        with pytest.raises(ka.UsageError, match="5 unnamed classes and the videos have 3"):
            bright_left.loader(ka.zoo.tea_tiny(classes=5))

    @pytest.mark.parametrize(("count", "expected"), [(1, [0] * 4), (2, [0, 0, 1, 1]), (40, [5, 15, 25, 35])])
    def test_short_videos_repeat_frames(self, count, expected, tmp_path):
        videos = VideoSet([(write_numbered_video(tmp_path / "a.mp4", count), "a")])
        x, _ = videos.loader(ka.ClipSpec(4, resize=(48, 64), crop=(48, 64))).batch(0, 0)
        assert frame_numbers(x[0]) == expected

    def test_the_last_batch_can_be_filled(self, clips):
        loader = VideoSet.from_folder(clips).loader(SPEC, 8, training=True)
        loader.fill_last_batch()
        assert [len(loader.batch(0, number)[1]) for number in range(len(loader))] == [8, 8, 8]

    def test_shards_make_up_the_batch(self, clips):
        whole, *parts = (VideoSet.from_folder(clips).loader(SPEC, 8, training=True, seed=1) for _ in range(3))
        for shard, loader in enumerate(parts):
            loader.keep_shard(shard, 2)
        for expected, *halves in zip(*(loader.batch(3, 1) for loader in (whole, *parts)), strict=True):
            assert np.array_equal(np.concatenate(halves), expected)

    @pytest.mark.parametrize("form", ["dataset", "py_dataset"])
    def test_all_unreadable_files_are_named_up_front(self, form, clips, tmp_path):
        root = shutil.copytree(clips, tmp_path / "clips")
        for name in ("left/bad.mp4", "up/worse.mp4"):
            (root / name).write_text("not a video")
        with pytest.raises(ka.VideoError, match=r"(?s)bad\.mp4.*worse\.mp4"):
            getattr(VideoSet.from_folder(root), form)(SPEC)


@pytest.mark.any_backend
def test_full_batches_have_one_shape_and_leave_no_video_out(clips):
    videos, spec = ka.data.VideoSet.from_folder(clips), ka.ClipSpec.for_size(16, num_segments=2)
    data = videos.py_dataset(spec, batch_size=7, training=True, full_batches=True)
    labels = [data[number][1] for number in range(len(data))]
    assert list(map(len, labels)) == [7, 7, 7]
    assert sorted(np.bincount(np.concatenate(labels))) == [5, 5, 5, 6]
    with pytest.raises(ka.UsageError, match="score some videos twice"):
        videos.py_dataset(spec, full_batches=True)
