import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonedist.evaluation.truth import Truth
from phonedist.runtime.errors import UserError


def truth_of(folder, name, text, speakers=("007", "b2", "Ann_Lee")):
    (folder / "utt2spk").write_text("".join(f"{s}-1 {s}\n" for s in speakers))
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Truth(folder)


@pytest.mark.parametrize(
    "text",
    [
        "007 7.5\nb2 10\n",
        "\ufeff007\t7.5\r\n\r\nb2\t10\r\nAnn_Lee\t\r\n",
        "speaker,score\n007,7.5\nb2,10\nAnn_Lee,\n,\n",
        "Spring exam\n\nSpeaker;Score\n7;7,5\nB2;10\nAnn Lee;n/a",
        '"id","score"\r"007","7,5"\r"b2","10"\r',
        "007 7,5\nb2   10\nAnn_Lee\n",
        "name,class,score,notes\n007,3,7.5,late\nb2,4,10,\n",
        "score,speaker\n7.5,007\n10,b2\n",
        "007, 7.5\nb2, 10\nsomeone_else, 3\n",
    ],
)
def test_scores_as_people_keep_them(tmp_path, text):
    assert truth_of(tmp_path, "spk2score", text).speaker_scores() == {"007": 7.5, "b2": 10}


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_classes_ignore_case_and_spacing(tmp_path, separator):
    text = f"007{separator}El Salvador\nb2{separator}el_salvador\nAnn_Lee{separator}el salvador\n"
    classes = truth_of(tmp_path, "spk2country.csv", text).classes("spk2country")
    assert classes == dict.fromkeys(("007", "b2", "Ann_Lee"), "el_salvador")


def test_cefr_levels_are_scores_on_their_own_scale(tmp_path):
    truth = truth_of(tmp_path, "spk2score", "007 a2\nb2 C1\nAnn_Lee Pre-A1\n")
    assert truth.speaker_scores() == {"007": 2, "b2": 5, "Ann_Lee": 0}
    assert truth.scale(None).level(3.6) == "B2"


def test_only_a_scale_with_a_mapping_has_levels(tmp_path):
    truth = truth_of(tmp_path, "spk2score", "007 2\nb2 10\n")
    assert [truth.scale(name).level(10) for name in (None, "speechocean762", "bulats")] == [None, None, "A2"]
    assert [truth.scale("bulats").level(score) for score in (1.9, 2, 28.9, 29)] == [
        "pre-A1",
        "A1",
        "C1",
        "C2",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("007 7\nb2 good\n", "spk2score:2: 'good' is no score"),
        ("007 7\nb2 inf\n", "spk2score:2"),
        ("007 7\n007 8\n", "spk2score:2: '007' has '8', but '7'"),
        ("007 7\nb2 B1\n", "mixed"),
        ("007,7,5\nb2,8,5\n", "more than an id and a value"),
        ("007;1,250\n", "decimals or thousands"),
        ("x 1\ny 2\n", "no id"),
        ("007 7\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        truth_of(tmp_path, "spk2score", text).speaker_scores()


def test_an_id_without_its_zeros_must_be_unique(tmp_path):
    with pytest.raises(UserError, match="could be any of"):
        truth_of(tmp_path, "spk2score", "7 5\n", speakers=("07", "007")).speaker_scores()


@given(
    st.dictionaries(st.from_regex(r"[a-z]{1,2}[0-9]{1,3}", fullmatch=True), st.integers(0, 3000), min_size=1),
    st.sampled_from(" \t;"),
    st.sampled_from(".,"),
)
def test_any_table_survives_its_separators(tmp_path_factory, hundredths, separator, point):
    text = "".join(f"{key}{separator}{value // 100}{point}{value % 100:02}\n" for key, value in hundredths.items())
    scores = truth_of(tmp_path_factory.mktemp("labels"), "spk2score", text, hundredths).speaker_scores()
    assert scores == pytest.approx({key: value / 100 for key, value in hundredths.items()})
