import csv
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import keras_action as ka
from keras_action.data import VideoSet
from tests.support import write_numbered_video

pytestmark = pytest.mark.any_backend


def _write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _rows(videos, root):
    return [(video.path.relative_to(root).as_posix(), *video.labels) for video in videos]


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.txt", beside=(), **options):
        _write(tmp_path, {name: content, **dict(beside)})
        return VideoSet.from_list(tmp_path / name, **options)

    return read


@pytest.fixture
def rows(read, tmp_path):
    return lambda *arguments, **options: _rows(read(*arguments, **options), tmp_path)


def _frames(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        Image.new("RGB", (8, 8)).save(folder / f"img_{number + 1:05}.jpg")


CLIPS = [("day 1/a, b.mp4", "high jump"), ("día/走る.MOV", "run"), ("#3.avi", "run")]
BODY = '"day 1/a, b.mp4",high jump\ndía/走る.MOV,run\n#3.avi,run\n'


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "sep=,\nMy clips,\n\n" + BODY,
        "video,label\n" + BODY,
        ("\ufeffFile Name , Class\n" + BODY).replace("\n", "\r\n"),
        ("# path,action\n# checked twice\n" + BODY).replace("\n", "\r"),
        "Video label list,\nExported,2024-01-01\n,\nvideo,label,,\n\n" + BODY + "video,label,,\n , \n",
        "sep=;\nLabel;Path\nhigh jump;day 1\\a, b.mp4\nRun;día\\走る.MOV\nrun;#3.avi",
        "video\tlabel\nday 1/a, b.mp4\thigh\xa0 jump \ndía/走る.MOV\trun\n#3.avi\trun".encode("utf-16"),
        ',video_id,filename,label\n0,x,"day 1/a, b",high jump\n1,y,DÍA/走る.mov,run\n2,z,./#3.avi,run',
        "day 1/a, b.mp4 high jump\ndía/走る.MOV   run\n\n#3.avi run\n",
        'video label\n"day 1/a, b.mp4" high jump\ndía/走る.MOV run\n#3.avi run\n',
        "day 1/a, b.mp4;high jump\ndía/走る.MOV;run\n#3.avi;run\n",
        unicodedata.normalize("NFD", BODY),
        json.dumps([{"video": path, "label": label} for path, label in CLIPS]),
        "\n".join(json.dumps({"path": path, "labels": [label]}) for path, label in CLIPS),
    ],
)
def test_forms_of_one_list(content, rows):
    assert rows(content, beside={path: "" for path, _ in CLIPS}) == CLIPS


_NAME = st.text("ab éß走,;'\"|#(", min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(
    st.dictionaries(_NAME, st.sampled_from(["run", "high jump", "走る", "it's"]), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.permutations(["video", "label", "notes"]),
)
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, labels, delimiter, quoting, columns):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=delimiter, quoting=quoting)
        writer.writeheader()
        writer.writerows({"video": f"{name}.mp4", "label": label, "notes": "a\nb"} for name, label in labels.items())
    assert _rows(VideoSet.from_list(path), path.parent) == [(f"{name}.mp4", label) for name, label in labels.items()]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lists no videos"),
        ("video,label\n", "lists no videos"),
        ("video,label\né.mp4,a".encode("cp1252"), "UTF-8"),
        (b"PK\x03\x04", "workbook"),
        ("video,kind\na.mp4,run", "no header names a label"),
        ("Datei;Klasse\na.mp4;run\nb.mp4;run", "line 1: 'Datei' is not a video"),
        ("Ordner Klasse\na1 run\na2 run", "line 1: 'Ordner' is not a video"),
        ("run,a.mp4\nrun,b.mp4", "is a file's name"),
        ("video,label\na.mp4,run\nb.mp4,run\nTotal,2", "line 4: 'Total' is not a video"),
        ("a.mp4,run\nvideo,label\nb.mp4,run", "line 1: a video comes before the header"),
        ("video,label\nrun,a.mp4\nrun,b.mp4", "is a file's name"),
        ("video,label,Label\na.mp4,run,jump", "two columns"),
        ("video,label\na.mp4,run,jump", "line 2: it has more cells"),
        ("video,label,start,end\na.mp4,run,1,5,2,5", "line 2: it has more cells"),
        ('video,label,notes\na.mp4,run,"oops\nb.mp4,run,', "line 2.*quotes"),
        ('video,label\na.mp4,"run\nb.mp4,run"', "line 2.*several lines"),
        ("video,label\na.mp4,run\nb.mp4,", "line 3: b.mp4 has no label"),
        ("video,label\n,run", "line 2: it names no video"),
        ("video,label\na.mp4,run\nb.mp4,N/A", "line 3.*missing label"),
        ("youtube_id,label\n#NAME?,run", "line 2.*spreadsheet's error"),
        ("video,label\na.mp4,run\n./a.mp4,jump", "line 3.*'jump' here and 'run' in line 2"),
        ("video,label,start_frame,end_frame\na.mp4,run,1,50", "'start_frame' is not understood"),
        ("video,label,Start (ms),End (ms)\na.mp4,run,1,50", r"'Start \(ms\)' is not understood"),
        ("video,label,start\na.mp4,run,0\na.mp4,jump,5", "no ends"),
        ("id,actions\na.mp4,c092 11.90 21.20;c147 0.00 12.60", "line 2.*hold times"),
        ("video,label,start,end\na.mp4,run,5,5", "not after its start"),
        ("video,label,start,end\na.mp4,run,-1,5", "negative"),
        ("a.mp4,run,train\nb.mp4,run,test", "line 1: it is not clear"),
        ("a.mp4 0 5.5 run\nb.mp4 1 2 run", "line 1: it is not clear"),
        ("a.mp4 run\nb.mp4 jump\nc.mp4 run jump", "line 3.*one label or several"),
        ('video,label\na.mp4,run\nb.mp4,"run, jump"', "line 3.*one label or several"),
        ('video,label\na.mp4,"run, jump"', "one label or several"),
        ('video,labels\na.mp4,"Lifting it, then dropping it"', "one label or several"),
        ("video,label,split\na.mp4,run,train\nb.mp4,run,test", "subsets test, train"),
        ('{"a.mp4": "run"}', "not a list of videos"),
        ('[{"id": "1"}]', "no label"),
    ],
)
def test_what_is_unclear_is_refused(content, cause, read):
    with pytest.raises(ka.UsageError, match=f"list.txt.*{cause}"):
        read(content, beside={"a1/1.jpg": ""})


@pytest.mark.parametrize(
    "content",
    [
        "video,label,start,end\na.mp4,run,1.5,90\na.mp4,run,3725.25,",
        "a.mp4,run,1.5,90\na.mp4,run,3725.25,1:10:00\n",
        "a.mp4 run 0:01.5 1:30\na.mp4 run 62:05.25 70:00\n",
        "Video;Label;Start (s);End time\na.mp4;run;1,500;90 s\na.mp4;run;1:02:05,25;",
        "video,label,begin [hh:mm:ss],duration\na.mp4,run,00:00:01.5,88.5\na.mp4,run,01:02:05.250,",
    ],
)
def test_times(content, read):
    first, second = read(content)
    assert (first.start, first.end, second.start) == (1.5, 90, 3725.25)
    assert second.end in (None, 4200)


def test_repeated_rows_count_once(rows):
    with pytest.warns(UserWarning, match="line 3: it repeats"):
        assert rows("a.mp4 run\nb.mp4 run\na.mp4 Run") == [("a.mp4", "run"), ("b.mp4", "run")]


class TestLabels:
    def test_numbers_sort_as_numbers(self, read):
        assert read("a.mp4 10\nb.mp4 2.0\nc.mp4 02\nd.mp4 1.00e+00").class_names == ["1", "2", "10"]
        assert read("a.mp4;10,0\nb.mp4;2,0").class_names == ["2", "10"]

    def test_spellings_of_one_class_are_joined(self, read):
        labels = ["café run", "café run", "Café_Run", "cafe\u0301run", "café-run.", "x 1 1", "x 11"]
        videos = read("video,label\n" + "\n".join(f"{i}.mp4,{label}" for i, label in enumerate(labels)))
        assert videos.class_names == ["café run", "x 1 1", "x 11"]

    def test_given_classes_keep_their_order_and_case(self, read):
        videos = read("1.mp4 a\n2.mp4 A\n3.mp4 RUN", classes=["run", "a", "A", "unused"])
        assert ([v.label for v in videos], videos.class_names) == (["a", "A", "run"], ["run", "a", "A", "unused"])
        with pytest.raises(ka.UsageError, match="line 2: 'b' is not among"):
            read("1.mp4 a\n2.mp4 b", classes=["a", "c"])

    @pytest.mark.parametrize(
        "content",
        [
            "video,label\na.mp4,run;jump\nb.mp4,run",
            "a.mp4 run | jump\nb.mp4 run",
            'video,labels\na.mp4,"run, jump"\nb.mp4,run',
            "video,labels\na.mp4,run\nb.mp4,run\na.mp4,jump",
            "video,label,label 2\na.mp4,run,jump\nb.mp4,run,",
            "video,label\na.mp4,\"['run', 'jump']\"\nb.mp4,['run']",
            '[{"video": "a.mp4", "label": ["run", "jump"]}, {"video": "b.mp4", "label": "run"}]',
        ],
    )
    def test_several_labels(self, content, read, tmp_path):
        videos = read(content)
        assert videos.multi_label and _rows(videos, tmp_path) == [("a.mp4", "run", "jump"), ("b.mp4", "run")]

    def test_a_comma_can_belong_to_a_name(self, read):
        videos = read("12;Lifting it, then dropping it\n13;Lifting it up, then dropping it\n14;Poking it")
        assert not videos.multi_label and videos.class_names[1] == "Lifting it, then dropping it"

    def test_rows_without_a_label_can_be_allowed(self, rows):
        assert rows("video,labels\na.mp4,\nb.mp4,run", allow_unlabelled=True) == [("a.mp4",), ("b.mp4", "run")]

    @pytest.mark.parametrize(
        ("content", "names", "expected"),
        [
            ("x.mp4 1\ny.mp4 2", "1 a\n2 b\n3 c", "ab"),
            ("x.mp4 1\ny.mp4 2", "0 a\n1 b\n2 c", "bc"),
            ("x.mp4 0\ny.mp4 2", "a\nb\nc", "ac"),
            ("x.mp4 1\ny.mp4 3", "a\nb\nc", "ac"),
            ("b/x.mp4 1\nc/y.mp4 2", "1 a\n2 b\n3 c", "bc"),
            ("a/x.mp4 1\nb/y.mp4 2", "a\nb\nc", "ab"),
        ],
    )
    def test_numbers_count_from_0_or_1(self, content, names, expected, read):
        videos = read(content, beside={"classes.txt": names})
        assert ([video.label for video in videos], videos.class_names) == (list(expected), ["a", "b", "c"])

    @pytest.mark.parametrize(
        ("content", "names", "cause"),
        [
            ("x.mp4 1\ny.mp4 2\nz.mp4 2?", "1 a\n2 b", "line 3.*not among"),
            ("x.mp4 1\ny.mp4 2", "a\nb\nc", "from 0 or from 1"),
            ("x.mp4 1\ny.mp4 0", "1 a\n2 b", "line 2.*no class 0"),
        ],
    )
    def test_numbers_that_do_not_fit_are_refused(self, content, names, cause, read):
        with pytest.raises(ka.UsageError, match=cause):
            read(content, beside={"classes.txt": names})


class TestFrameCounts:
    def test_folders_with_spaces_and_numbers_in_their_names(self, rows, tmp_path):
        _frames(tmp_path / "take", 9)
        _frames(tmp_path / "take 2", 5)
        assert rows("take 9 7\ntake 2 5 1 3") == [("take", "7"), ("take 2", "1", "3")]

    def test_the_videos_tell_a_count_from_a_label(self, rows, tmp_path):
        for name in "ab":
            write_numbered_video(tmp_path / f"{name}.mp4", 12)
        assert rows("a.mp4 12 3\nb.mp4 12 4") == [("a.mp4", "3"), ("b.mp4", "4")]
        assert rows("a.mp4,12,high jump\nb.mp4,12,run") == [("a.mp4", "high jump"), ("b.mp4", "run")]
        assert rows("a.mp4 1 3\nb.mp4 4") == [("a.mp4", "1", "3"), ("b.mp4", "4")]
        with pytest.raises(ka.UsageError, match="line 1: 1 is not the video's frame count"):
            rows("a.mp4 1 3\nb.mp4 2 4")
        assert rows("video labels\na.mp4 1 3\nb.mp4 2 4") == [("a.mp4", "1", "3"), ("b.mp4", "2", "4")]
        assert rows("video frames label\na.mp4 1 3\nb.mp4 2 4") == [("a.mp4", "3"), ("b.mp4", "4")]


class TestTheFieldsLists:
    def test_ucf101(self, rows):
        beside = {"lists/classInd.txt": "1 Archery\r\n2 Biking\r\n", "UCF-101/Biking/v_Biking_g08_c01.avi": ""}
        expected = [("UCF-101/Biking/v_Biking_g08_c01.avi", "Biking")]
        assert rows("Biking/v_Biking_g08_c01.avi 2\r\n", "lists/trainlist01.txt", beside) == expected
        assert rows("Biking/v_Biking_g08_c01.avi\r\n", "lists/testlist01.txt") == expected

    def test_hmdb51(self, rows, tmp_path):
        beside = {"splits/run_test_split1.txt": "d.avi 1 \n", "splits/run_test_split2.txt": "d.avi 2 \n", "v/x": ""}
        arguments = "#a.avi 1 \nb.avi 2 \nc.avi 0 \n", "splits/brush_hair_test_split1.txt", beside
        train = rows(*arguments, root=tmp_path / "v", subset="train")
        assert train == [("v/brush_hair/#a.avi", "brush_hair"), ("v/run/d.avi", "run")]
        assert rows(*arguments, root=tmp_path / "v", prefer=["val", "test"]) == [("v/brush_hair/b.avi", "brush_hair")]
        with pytest.raises(ka.UsageError, match="subsets test, train, unused"):
            rows(*arguments)

    def test_kinetics_clips_are_cut_once(self, read, tmp_path):
        files = {"train/air_drumming/-a_000002_000004.mp4": 50, "b.mp4": 50, "air drumming/c.mkv": 150}
        for name, frames in files.items():
            write_numbered_video(tmp_path / name, frames)
        body = "".join(f"air drumming,{video},2,4,train,0\n" for video in ("-a", "b", "c", "gone"))
        videos, problems = read("label,youtube_id,time_start,time_end,split,is_cc\n" + body).without_unreadable()
        assert _rows(videos, tmp_path) == [(name, "air drumming") for name in files]
        assert [info.num_frames for info in videos.probe()] == [50, 50, 50]
        assert len(problems) == 1 and "gone_000002_000004.mp4: no such file" in problems[0]

    def test_something_something(self, read, tmp_path):
        entry = {"id": "7", "label": "lifting a cup, then", "template": "Lifting [something], then", "placeholders": []}
        names = {"Poking something": "0", "Lifting something, then": "1"}
        beside = {"labels/labels.json": json.dumps(names), "20bn-something-something-v2/7.webm": ""}
        videos = read(json.dumps([entry]), "labels/train.json", beside)
        assert _rows(videos, tmp_path) == [("20bn-something-something-v2/7.webm", "Lifting something, then")]
        assert videos.class_names == list(names)


@pytest.mark.parametrize("dataset", ["something", "kinetics400"])
@pytest.mark.parametrize("row", ["{}.mp4 {}", '{}.mp4,"{}"', "{};{}"])
def test_real_class_names_stay_whole(dataset, row, read, real_data):
    names = (real_data / "labels" / f"{dataset}.txt").read_text("utf-8").splitlines()
    assert [video.label for video in read("\n".join(row.format(*pair) for pair in enumerate(names)))] == names


def test_subsets_share_their_class_names(read):
    content = "video,label,split\na.mp4,run,Training\nb.mp4,jump,train\nc.mp4,run,validation"
    val = read(content, subset="val")
    assert ([video.path.name for video in val], val.class_names) == (["c.mp4"], ["jump", "run"])
    assert (len(read(content, prefer=["train"])), len(read(content, subset="all"))) == (2, 3)
    with pytest.raises(ka.UsageError, match="no split column"):
        read("a.mp4 run", subset="val")


def test_a_name_that_fits_two_files_is_refused(read):
    with pytest.raises(ka.UsageError, match=r"7\.mp4 or 7\.webm"):
        read("id,label\n7,run", beside={"7.mp4": "", "7.webm": ""})
