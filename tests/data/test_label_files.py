import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data.label_files import read_class_names

pytestmark = pytest.mark.any_backend
NAMES = ["café", "Throwing it, then catching it", "100 m sprint"]


@pytest.mark.parametrize(
    "text",
    [
        "café\nThrowing it, then catching it\n100 m sprint",
        "\ufeffcafé \r\n\r\nThrowing it, then catching it\r\n 100 m sprint\r\n\r\n",
        'café,\n"Throwing it, then catching it",\n100 m sprint,\n,\n',
        "1 café\n2 Throwing it, then catching it\n3 100 m sprint\n",
        '2;100 m sprint\n0;café\n1;"Throwing it, then catching it"\n',
        "café\t0\nThrowing it, then catching it\t1\n100 m sprint\t2\n",
        'id,name\n0,café\n1,"Throwing it, then catching it"\n2,100 m sprint\n',
        "My classes\n\nid;name\n0.0;café\n1.0;Throwing it, then catching it\n2.0;100\xa0m sprint\n",
        "Label\ncafé\nThrowing it, then catching it\n100 m sprint",
        '{"100 m sprint": "2", "café": "0", "Throwing it, then catching it": "1"}',
        '["café", "Throwing it, then catching it", "100 m sprint"]',
    ],
)
def test_forms_of_one_list(text, tmp_path):
    (tmp_path / "labels.txt").write_text(text, "utf-8", newline="")
    assert read_class_names(tmp_path / "labels.txt") == NAMES


@given(st.lists(st.from_regex(r"[A-Za-zé]+( [a-z()]+)?", fullmatch=True), min_size=1), st.booleans(), st.randoms())
def test_numbers_give_the_order(tmp_path_factory, names, from_one, random):
    lines = [f"{number} {name}" for number, name in enumerate(names, from_one)]
    random.shuffle(lines)
    path = tmp_path_factory.getbasetemp() / "numbered.txt"
    path.write_text("\n".join(lines), "utf-8")
    assert read_class_names(path) == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("é".encode("cp1252"), "UTF-8"),
        (b"1 a\n3 b", "gaps"),
        (b"{a", "JSON"),
        (b'[{"video": "a.mp4"}]', "more than class names"),
        (b"\n", "no classes"),
        (b"id,name,note\n0,a,x\n1,b,y", "two columns"),
    ],
)
def test_what_cannot_be_read_is_refused(content, cause, tmp_path):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(ka.UsageError, match=f"labels.txt.*{cause}"):
        read_class_names(tmp_path / "labels.txt")
