import shutil
from fractions import Fraction

import av
import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import VideoArray
from keras_action.localization import Extractor, FeatureFolder, extract
from keras_action.models.classifier import pooled_features
from tests.localization.small import small_model
from tests.support import assert_close, write_numbered_video


@pytest.fixture(scope="module")
def extractor():
    keras.utils.set_random_seed(0)
    return Extractor.build(small_model("both"))


def test_a_snippet_has_the_features_of_the_same_frames_as_a_clip(extractor, tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", 170)
    features, model = extractor.features(path), extractor.models["rgb"]
    np.testing.assert_allclose(features.times, np.minimum(0.64 * (np.arange(11)[:, None] + [0, 1]), 6.8))
    spec = ka.ClipSpec.of(model)
    frames = ka.data.read_frames(path, range(9 * 16, 10 * 16 + 1), short_side=spec.resize[0])
    expected = pooled_features(model).predict_on_batch(load_batch_of_one(VideoArray(frames, 25), spec))
    assert_close(features.rgb[9:10], expected["rgb"])
    assert_close(features.flow[9:10], expected["flow"])


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_times_are_true_when_the_rate_varies(self, extractor, tmp_path):
        with av.open(tmp_path / "a.mkv", "w") as container:
            stream = container.add_stream("ffv1", width=32, height=32, time_base=Fraction(1, 1000))
            for milliseconds in (500, 600, 1200, 1300, 9500, 9700):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "uint8"))
                frame.pts, frame.time_base = milliseconds, Fraction(1, 1000)
                container.mux(stream.encode(frame))
        np.testing.assert_allclose(extractor.features(tmp_path / "a.mkv").times, [[0, 0.7], [0.7, 9], [9, 9.4]])

    @pytest.mark.parametrize("tail", [b"", b"half", bytes(4096)])
    def test_it_resumes_within_a_video(self, tail, extractor, tmp_path, monkeypatch):
        path, stream, skips = write_numbered_video(tmp_path / "a.mp4", 200), extractor.stream, []

        def interrupted(video, skip):
            skips.append(skip)
            for records in stream(video, skip):
                yield records
                if len(skips) == 1:
                    raise KeyboardInterrupt

        expected = extractor.features(path)
        monkeypatch.setattr(extractor, "stream", interrupted)
        with pytest.raises(KeyboardInterrupt):
            extract(path, tmp_path / "out", extractor=extractor)
        assert FeatureFolder(tmp_path / "out").names == []
        with next((tmp_path / "out").glob("*.partial")).open("ab") as draft:
            draft.write(tail)
        for _ in range(2):
            features = extract(path, tmp_path / "out", extractor=extractor).folder[path]
        assert skips == [0, 7]
        for field in ("times", "rgb", "flow"):
            np.testing.assert_allclose(getattr(features, field), getattr(expected, field), atol=1e-6)

    def test_shards_merge_by_copying_and_need_no_videos_afterwards(self, extractor, tmp_path):
        lengths = {"1/cam": 20, "2/cam": 40, "a": 50, "b": 70, "d": 90}
        for name, count in lengths.items():
            write_numbered_video(tmp_path / "videos" / f"{name}.mp4", count)
        (tmp_path / "videos" / "bad.mp4").write_text("no video")
        shards = [extract(tmp_path / "videos", tmp_path / f"{k}", extractor=extractor, shard=(k, 2)) for k in (1, 2)]
        assert all(shard.done for shard in shards) and sum(len(shard.done) for shard in shards) == 5
        assert ["bad.mp4" in error for shard in shards for error in shard.errors] == [True]
        shutil.copytree(tmp_path / "2", tmp_path / "1", dirs_exist_ok=True)
        shutil.rmtree(tmp_path / "videos")
        merged = FeatureFolder(tmp_path / "1")
        assert {name: round(25 * merged[f"/elsewhere/{name}.mp4"].times[-1, 1]) for name in merged.names} == lengths

    def test_an_edited_video_is_extracted_again(self, extractor, tmp_path):
        for count in (20, 40):
            path = write_numbered_video(tmp_path / "a.mp4", count)
            assert extract(path, tmp_path / "out", extractor=extractor).folder[path].times[-1, 1] == count / 25

    def test_another_models_features_are_refused(self, extractor, tmp_path):
        path, other = write_numbered_video(tmp_path / "a.mp4", 20), Extractor.build(small_model("both", seed=1))
        extract(path, tmp_path / "ours", extractor=extractor)
        for options in (
            {"extractor": other},
            {"extractor": Extractor.build(extractor.models["rgb"], snippet_seconds=1)},
        ):
            with pytest.raises(ka.UsageError, match=f"holds features of .*{extractor.id}"):
                extract(path, tmp_path / "ours", **options)
        extract(path, tmp_path / "theirs", extractor=other)
        for file in (tmp_path / "theirs").glob("a.*"):
            shutil.copy(file, tmp_path / "ours")
        with pytest.raises(ka.UsageError, match="made by another model"):
            FeatureFolder(tmp_path / "ours")[path]
        assert extract(path, tmp_path / "again", model=str(tmp_path / "ours")).folder[path].extractor == extractor.id

    def test_a_named_model_is_the_same_in_every_process(self):
        ids = set()
        for seed in (1, 2):
            keras.utils.set_random_seed(seed)
            ids.add(Extractor.build("tea_tiny:none", size=32).id)
        assert len(ids) == 1

    def test_models_for_each_stream(self, tmp_path):
        flow = small_model("flow", size=24)
        mixed = Extractor.build(small_model("both", fusion="concat"), flow)
        mixed.save(tmp_path / "saved")
        assert Extractor.load(tmp_path / "saved").features(write_numbered_video(tmp_path / "a.mp4", 9)).widths == (8, 4)
        with pytest.raises(ka.UsageError, match="takes only flow"):
            Extractor.build(flow)
        with pytest.raises(ka.UsageError, match="no flow stream"):
            Extractor.build(small_model("rgb"), small_model("rgb"))

    def test_i3d_features_in_both_layouts(self, tmp_path):
        both = np.random.default_rng(0).random((7, 2048), "float32")
        arrays = {
            "split/test/rgb/a": both[:, :1024],
            "split/test/flow/a": both[[*range(7), 0], 1024:],
            "joint/v_a": both,
        }
        arrays |= {"bad/rgb/lone": both, "bad/crops": both[None], "bad/code": np.array([{}])}
        for name, array in arrays.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            np.save(tmp_path / name, array)
        for layout in ("split", "joint"):
            features = FeatureFolder(tmp_path / layout)["a"]
            np.testing.assert_array_equal(np.c_[features.rgb, features.flow], both)
            np.testing.assert_allclose(features.times[-1], [6 * 16 / 25, 7 * 16 / 25])
        for name, message in (("lone", "other stream"), ("crops", "not snippet features"), ("code", "not a whole")):
            with pytest.raises(ka.UsageError, match=f"{name}.npy.*{message}"):
                FeatureFolder(tmp_path / "bad")[name]
