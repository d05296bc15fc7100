import os

import numpy as np
import pytest
from PIL import Image

import keras_action as ka
from keras_action.data import probe, read_frames
from keras_action.data.video import frame_times, stream_frames, video_file
from tests.support import frame_numbers, numbered_frame, write_numbered_frames

pytestmark = pytest.mark.any_backend


@pytest.mark.parametrize("name", ["{}.jpg", "img_{:05}.JPG", "Кадр {}.PNG", "take2-{}.bmp", "%d ({}).webp", "{}.tif"])
def test_frames_are_in_natural_order(name, tmp_path):
    folder = write_numbered_frames(tmp_path / "動画 1.mp4", 12, name)
    assert frame_numbers(read_frames(folder)) == list(range(12))
    assert frame_numbers(read_frames(folder, [10, 2, 10], short_side=24)) == [10, 2, 10]
    assert probe(folder) == ka.data.VideoInfo(12, 25, 0.48, 64, 48)
    assert read_frames(folder, []).shape == (0, 48, 64, 3)


def test_clutter_is_passed_over(tmp_path):
    write_numbered_frames(tmp_path, 3, "img_{}.jpg")
    for name in ("flow_x_{}.jpg", "flow_y_{}.jpg", ".{}.jpg"):
        write_numbered_frames(tmp_path, 5, name)
    for name in ("._img_1.jpg", ".DS_Store", "Thumbs.db", "notes.txt", "jpg"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    (tmp_path / "img_7.jpg").mkdir()
    assert frame_numbers(read_frames(tmp_path)) == [0, 1, 2]
    write_numbered_frames(tmp_path, 1, "cover.jpg")
    with pytest.warns(UserWarning, match=r"left out, such as cover\.jpg"):
        assert frame_numbers(read_frames(tmp_path)) == [0, 1, 2]


@pytest.mark.parametrize("other", ["{}.jpg", "{}_mask.png", "right_{:03}.png"])
def test_two_series_are_not_shuffled_together(other, tmp_path):
    write_numbered_frames(write_numbered_frames(tmp_path, 3), 3, other)
    with pytest.raises(ka.VideoError, match="have the same number"):
        probe(tmp_path)


def test_kinds_and_sizes_of_image_may_be_mixed(tmp_path):
    grey = np.full((48, 64), 100, "uint8")
    images = [Image.fromarray(grey).convert(mode) for mode in ("RGB", "L", "LA", "RGBA")]
    images += [Image.fromarray(grey).quantize(), Image.fromarray(grey.astype("uint16") * 257)]
    images += [images[0].resize((200, 90))]
    for number, image in enumerate(images):
        image.save(tmp_path / f"{number}.png")
    images[0].convert("CMYK").save(tmp_path / "7.jpg")
    images[0].save(tmp_path / "8.jpg", "PNG")
    np.testing.assert_allclose(read_frames(tmp_path), np.full((9, 48, 64, 3), 100), atol=1)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    Image.fromarray(np.rot90(numbered_frame(13))).save(tmp_path / "1.jpg", exif=exif)
    frames = read_frames(tmp_path)
    assert (frames.shape, frame_numbers(frames)) == ((1, 48, 64, 3), [13])


@pytest.mark.parametrize(("text", "fps"), [("30", 30), ("\ufeff12,5 FPS\r\n", 12.5), ("30000/1001\n", 30000 / 1001)])
def test_the_rate_can_be_stated(text, fps, tmp_path):
    assert probe(write_numbered_frames(tmp_path, 4)).fps == 25
    (tmp_path / "fps.txt").write_text(text, "utf-8")
    assert frame_times(tmp_path) == pytest.approx(np.arange(4) / fps)
    assert [time for time, _ in stream_frames(tmp_path, (8, 8))] == pytest.approx(np.arange(4) / fps)


@pytest.mark.parametrize("text", ["", "0", "-5", "1/0", "fast"])
def test_an_unclear_rate_is_refused(text, tmp_path):
    (write_numbered_frames(tmp_path, 2) / "fps.txt").write_text(text)
    with pytest.raises(ka.VideoError, match=r"fps\.txt: it does not hold a frame rate"):
        probe(tmp_path)


def test_bad_images_are_left_out_and_the_rest_keep_their_times(tmp_path):
    write_numbered_frames(tmp_path, 6)
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:60])
    (tmp_path / "4.png").unlink()
    os.mkfifo(tmp_path / "4.png")
    with pytest.warns(UserWarning, match=r"damaged \(2\.png cannot be read\); using the 4 frames"):
        assert frame_numbers(read_frames(tmp_path)) == [0, 1, 3, 5]
    with pytest.warns(UserWarning, match="damaged"):
        streamed = [time for time, _ in stream_frames(tmp_path, (8, 8))]
    assert streamed == frame_times(tmp_path).tolist() == [0, 0.04, 0.12, 0.2]


def test_a_folder_without_frames_is_named(tmp_path):
    with pytest.raises(ka.VideoError, match=f"{tmp_path.name}: .*no images"):
        probe(tmp_path)
    (tmp_path / "1.jpg").touch()
    with pytest.raises(ka.VideoError, match=f"{tmp_path.name}: none of its images decodes"):
        probe(tmp_path)


def test_the_key_follows_each_image(tmp_path):
    key = video_file(write_numbered_frames(tmp_path, 3)).key
    assert video_file(tmp_path).key == key
    Image.fromarray(numbered_frame(85)).save(tmp_path / "1.png")
    assert video_file(tmp_path).key != key
    assert frame_numbers(read_frames(tmp_path)) == [0, 85, 2]
