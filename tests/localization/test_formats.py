import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.localization import Segment, read_annotations, write_segments
from keras_action.localization.formats import as_csv, as_vtt
from keras_action.localization.names import NameIndex, short_names

pytestmark = pytest.mark.any_backend
FOUND = {"=a.mp4": [Segment('@x, "y"', 1.5, 3661.25, 0.75), Segment("<b>é --> &", 0, 1, 0.5)], "quiet.mp4": []}


def test_csv_and_json_are_read_back(tmp_path):
    for name in ("found.csv", "found.JSON"):
        write_segments(FOUND, tmp_path / name)
    assert read_annotations(tmp_path / "found.csv").segments == FOUND
    assert read_annotations(tmp_path / "found.JSON").segments == {"=a": FOUND["=a.mp4"], "quiet": []}
    assert as_csv(FOUND).splitlines()[1] == '''\'=a.mp4,"'@x, ""y""",1.5,3661.25,0.75'''


def test_ffmpeg_reads_the_subtitles(tmp_path):
    write_segments({"a": FOUND["=a.mp4"]}, tmp_path / "a.vtt")
    with av.open(tmp_path / "a.vtt") as container:
        cues = [(packet.pts, packet.duration, bytes(packet).decode()) for packet in container.demux() if packet.size]
    assert cues == [(0, 1000, "&lt;b&gt;é --&gt; &amp; (50%)"), (1500, 3659750, '@x, "y" (75%)')]
    with pytest.raises(ka.UsageError, match="one video"):
        as_vtt(FOUND)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("truth.csv", "\ufeffSeason 1\r\n\r\nFile;Action;Start (s);End\r\na;Run;1,5;1:02\r\na;Ambiguous;1;2\r\n"),
        ("truth.tsv", "video\tlabel\tstart\tduration\na\tRun\t1.5\t60.5\n"),
        ("Run_val.txt", "a  1.5 62\r\n\r\n"),
        ("truth.json", '\ufeff{"database": {"a": {"annotations": [{"label": "Run", "segment": ["1.5", 62]}]}}}'),
    ],
)
def test_files_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_annotations(tmp_path / name).segments == {"a": [Segment("Run", 1.5, 62)]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "video,labels\na,run\n", "no header names a start"),
        ("a.csv", "video,label,start,end\na,run,1,\n", "line 2: a segment needs"),
        ("Run_val.txt", "a 1 2\na 1\n", "line 2"),
        ("a.json", "{", "not JSON"),
    ],
)
def test_bad_files_are_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ka.UsageError, match=f"{name}.*{message}"):
        read_annotations(tmp_path / name)


@given(st.sets(st.tuples(*[st.sampled_from("abc")] * 3), min_size=1))
def test_short_names_find_their_own_video(paths):
    paths = [f"/{'/'.join(parts)}.mp4" for parts in sorted(paths)]
    index = NameIndex(paths, "the list")
    assert [index.find(name) for name in short_names(paths)] == paths


def test_a_name_in_another_folder_is_another_video():
    index = NameIndex(["monday/cam", "take.1"], "the list")
    assert [index.find(name) for name in ("tuesday/cam.mp4", "take.2", "v_take.1.MOV")] == [None, None, "take.1"]
