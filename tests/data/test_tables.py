import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import VideoSet
from keras_action.data.quantities import parse_seconds
from keras_action.data.tables import read_table

pytestmark = pytest.mark.any_backend


def _times(tmp_path, *cells):
    (tmp_path / "t.csv").write_text("\n".join(f"x;{cell}" for cell in ("start", *cells)), "utf-8")
    return [row.seconds("start") for row in read_table(tmp_path / "t.csv", ["start"])]


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 59), st.integers(0, 99), st.sampled_from(".,"))
def test_every_form_of_a_time_agrees(hours, minutes, seconds, hundredths, mark):
    whole, part = 3600 * hours + 60 * minutes + seconds, f"{mark}{hundredths:02}"
    for text in (f"{hours}:{minutes:02}:{seconds:02}", f"{60 * hours + minutes}:{seconds:02}", str(whole)):
        assert parse_seconds(text + part) == pytest.approx(whole + hundredths / 100)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.250", "3.500"], [1.25, 3.5]),
        (["1.257", "3"], [1.257, 3]),
        (["1,250", "3,5"], [1.25, 3.5]),
        (["1,250.5", "1.250,5", "1\xa0250,5", "1 250"], [1250.5, 1250.5, 1250.5, 1250]),
        (["１２", "1.5e1", "7 sec"], [12, 15, 7]),
    ],
)
def test_numbers_in_their_files_manner(cells, expected, tmp_path):
    assert _times(tmp_path, *cells) == expected


@pytest.mark.parametrize(
    "cells",
    [["1,250"], ["1,250", "3.5"], ["1.250", "3,5"], ["1.250", "10"], ["1:75"], ["0:00:01:12"], ["12:01:30 AM"],
     ["nan"], ["1e999"], ["5 ms"], ["1_0"], [""]],
)  # fmt: skip
def test_unclear_times_are_refused_with_their_line(cells, tmp_path):
    with pytest.raises(ka.UsageError, match=r"t\.csv, line 2: the start"):
        _times(tmp_path, *cells)


_WORDS = ["video", "label", "start", "end", "split", "youtube_id", "a.mp4", "run", "0", "1.5", "2:00", "é", "/", ".."]


@given(st.lists(st.sampled_from([*_WORDS, *',,;\t  \n\n\n"\\[]{}:#|']), max_size=25))
@pytest.mark.filterwarnings("ignore:.*repeats")
def test_any_text_is_read_or_refused(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text("".join(words), "utf-8")
    try:
        videos = VideoSet.from_list(path)
    except ka.UsageError as error:
        assert "any.txt" in str(error)
    else:
        assert all(video.labels and set(video.labels) <= set(videos.class_names) for video in videos)
