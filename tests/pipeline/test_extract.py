"""Stage 3 on small inputs whose right answer is known."""

import gzip
import random
import struct
from itertools import combinations

import numpy as np
import pytest
from praatio import textgrid

from phonedist.features.extraction import Extraction
from phonedist.kaldi import alignment_source, ctm
from phonedist.pipeline import extract_plan
from phonedist.pipeline.extract import extract
from phonedist.runtime.errors import UserError
from support import ROOT, arks, formula, run, table, write_data, write_features, write_table

SPANS = [
    ("SIL", 0, 29),
    ("K_B", 29, 57),
    ("AA1_I", 57, 90),
    ("K_E", 90, 93),
    ("K_B", 93, 98),
    ("AA0_E", 98, 120),
    ("SIL", 120, 180),
    ("B_S", 180, 300),
]
FEATURES = {
    key: np.random.default_rng(k).normal(0, 1, (300, 4)).astype(np.float32)
    for k, key in enumerate(["a-1", "a-2", "b-1"])
}


def lines(keys=FEATURES, spans=SPANS, shift=0.01, offset=0.0, channel="1"):
    return "".join(
        f"{key} {channel} {offset + a * shift:.3f} {(b - a) * shift:.3f} {p}\n" for key in keys for p, a, b in spans
    )


def expected(speaker):
    def frames(phone):
        mine = (x for key, x in FEATURES.items() if key[0] == speaker)
        return np.concatenate([x[a:b] for x in mine for p, a, b in SPANS if p.startswith(phone)])

    return [formula(frames(p), frames(q)) for p, q in combinations(["AA", "B", "K"], 2)]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_data(tmp_path / "set", FEATURES, lines())


def extracted(data, ali="phone.ctm", **options):
    extract(data, data / ali, data.parent / "out", **options)
    return data.parent / "out"


def assert_right(out):
    assert (out / "pairs.txt").read_text() == "AA B\nAA K\nB K\n"
    found = arks(out / "distances.ark")
    np.testing.assert_allclose([found["a"], found["b"]], [expected("a"), expected("b")], rtol=1e-5)


def fluency(out, speaker):
    return dict(zip((out / "fluency.txt").read_text().split(), arks(out / "fluency.ark")[speaker], strict=True))


def test_distances_statistics_and_fluency(data):
    out = extracted(data)
    assert_right(out)
    b = FEATURES["b-1"][180:]
    np.testing.assert_allclose(arks(out / "stats.ark")["b"][1], [120, *b.sum(0), *(b * b).sum(0)], rtol=1e-4)
    known = {
        "speaking_rate": 3 / 2.71,
        "articulation_rate": 6 / 2.11,
        "vowel_frequency": 2 / 2.71,
        "speech_share": 2.11 / 3,
    }
    known |= {
        "long_silences_per_word": 1 / 3,
        "silence_duration_mean": 0.6,
        "word_duration_spread": np.std([0.64, 0.27, 1.2]),
    }
    assert {name: fluency(out, "a")[name] for name in known} == pytest.approx(known, rel=1e-5)
    assert table(out / "spk2flag")["b"] == "too little speech (2.1 s)"


def test_neighbours_of_one_phone_stay_two_instances(data):
    spoken = Extraction(extracted(data)).speech(1).spoken
    assert (spoken["end"] - spoken["start"]).tolist() == [28, 33, 3, 5, 22, 120]


def test_disfluencies_come_from_the_words(data):
    words = [
        ("UM", 29, 57),
        ("the", 57, 90),
        ("THE(2)", 90, 98),
        ("ca-", 98, 120),
        ("<eps>", 120, 180),
        ("cat", 180, 300),
    ]
    (data / "word.ctm").write_text(lines(spans=words))
    found = fluency(extracted(data), "b")
    assert [found[name] for name in ("words_per_utterance", "disfluency_share", "filler_share")] == pytest.approx(
        [5, 0.6, 0.2]
    )


@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: "\ufeff;; header\r\n" + text.replace("_B\n", "_B 0.9\n").replace("\n", "\r\n"),
        lambda text: "".join(random.Random(0).sample(text.splitlines(True), text.count("\n"))),
        lambda text: "".join(line for line in text.splitlines(True) if "SIL" not in line),
        lambda text: text + "a-1 1 1.00 0.00 B\nelsewhere 1 0 1 ZH\n",
        lambda text: text.replace("1.800 1.200", "1.800 1.230").replace("SIL", "sp"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_ctm_shapes_in_many_pieces(data, monkeypatch, reshape, packed):
    monkeypatch.setattr(ctm, "CHUNK_BYTES", 70)
    monkeypatch.setattr(alignment_source, "_LEAST_PIECE_BYTES", 1)
    monkeypatch.setattr(extract_plan, "_SHARD_LINES", 1)
    name, text = "x.ctm.gz" if packed else "x.ctm", reshape(lines()).encode()
    (data / name).write_bytes(gzip.compress(text) if packed else text)
    assert_right(extracted(data, name, nj=2))


@pytest.mark.parametrize("by_file", [False, True])
def test_recording_level_ctm(data, by_file):
    (data / "segments").write_bytes(b"a-1 left 1.5 4.52\r\na-2 left 4.52 -1\r\nb-1 right 2 5.02\r\n")
    left, right = (("call", "A"), ("call", "B")) if by_file else (("left", "1"), ("right", "1"))
    (data / "reco2file_and_channel").write_text("left call A\nright call B\n")
    places = [(left, 1.5), (left, 4.52), (right, 2)]
    (data / "phone.ctm").write_text("".join(lines([key], offset=at, channel=side) for (key, side), at in places))
    assert_right(extracted(data))


def test_overlapping_segments_are_not_guessed_at(data):
    (data / "segments").write_text("a-1 r 0 3\na-2 r 1 4\nb-1 r 9 12\n")
    (data / "phone.ctm").write_text(lines(["r"]))
    with pytest.raises(UserError, match="two overlapping segments"):
        extracted(data)


def test_other_frame_shift(data):
    (data / "frame_shift").write_text("0.025\n")
    (data / "phone.ctm").write_text(lines(shift=0.025))
    assert_right(extracted(data))


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrids(data, form):
    for key in FEATURES:
        grid = textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier("words", [(0.29, 1.2, "cocka"), (1.8, 3, "b")], 0, 3))
        grid.addTier(
            textgrid.IntervalTier("phones", [(a / 100, b / 100, p[:-2]) for p, a, b in SPANS if p != "SIL"], 0, 3)
        )
        (data / "mfa" / key[0]).mkdir(parents=True, exist_ok=True)
        grid.save(str(data / "mfa" / key[0] / f"{key[2:]}.TextGrid"), form, includeBlankSpaces=True)
    assert_right(out := extracted(data, "mfa"))
    assert fluency(out, "a")["words_per_utterance"] == 2


def test_integer_phones_need_their_table(data):
    numbers = {symbol: k for k, symbol in enumerate(sorted({p for p, _, _ in SPANS}), 1)}
    (data / "phone.ctm").write_text(lines(spans=[(numbers[p], a, b) for p, a, b in SPANS]))
    with pytest.raises(UserError, match="integer phones"):
        extracted(data)
    (data / "lang").mkdir()
    write_table(data / "lang/phones.txt", {"<eps>": 0, **numbers, "#0": 99})
    assert_right(extracted(data, lang=data / "lang"))


def test_the_47_phones_give_1081_distances(data):
    (data / "phone.ctm").write_text(lines().replace("AA", "aa").replace("K_", "k_"))
    out = extracted(data, phones=ROOT / "conf/phones/english47.txt")
    found = dict(zip((out / "pairs.txt").read_text().splitlines(), arks(out / "distances.ark")["a"], strict=True))
    assert len(found) == 1081 and sum(value != -1 for value in found.values()) == 3
    assert found["AA K"] == pytest.approx(expected("a")[1], rel=1e-5)


def test_a_digit_is_stress_only_on_arpabet_vowels(data):
    (data / "phone.ctm").write_text(lines().replace("AA", "ang"))
    assert (extracted(data) / "phones.txt").read_text().split() == ["B", "K", "ang0", "ang1"]


def test_losses_are_listed(data, caplog):
    (data / "phone.ctm").write_text(lines(["a-1"]) + "a-2 1 0 3 SIL\n")
    out = extracted(data)
    assert table(out / "lost") == {"a-2": "a no speech in its alignment", "b-1": "b not aligned"}
    assert "lost 2 of 3 utterances and 1 speaker (b)" in caplog.text


def test_too_many_losses_fail(data):
    many = {f"s-{k:02}": FEATURES["a-1"] for k in range(20)}
    write_data(data, many, lines(list(many)[:14]))
    with pytest.raises(UserError, match=r"lost 6 of 20.*--max-lost"):
        extracted(data)
    assert len(table(extracted(data, max_lost=0.3) / "lost")) == 6


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("phone.ctm", "", "phone.ctm is empty"),
        ("phone.ctm", lines() + "b-1 1 x 1 B\n", "phone.ctm:25: cannot read"),
        ("phone.ctm", lines(["x"]), "ids such as 'x'"),
        ("phone.ctm", lines(shift=0.01 / 3), r"chain model.*--frame-shift=0\.03"),
        ("phone.ctm", lines(spans=[*SPANS, ("SIL", 300, 310)], shift=0.008), "stops short"),
        ("phone.ctm", lines(shift=0.03), "'a-1' run to"),
        ("phone.ctm", lines() + lines(["a-2"]), "'a-2' overlap"),
        ("word.ctm", lines(spans=[("w", 29, 300)], shift=0.003), "do not cover"),
        ("utt2spk", "", "utt2spk is empty"),
        ("utt2spk", "a-1 a\na-2\nb-1 b\n", "utt2spk:2"),
        ("utt2spk", "a-1 a\na-2 a\nb-1 b\na-1 b\n", "utt2spk:4: a key is repeated"),
        ("utt2spk", "a-1 a\na-2 a\n", "feats.scp:3: an utterance has no speaker"),
        ("spk2utt", "a a-1\nb a-2 b-1\n", "spk2utt:2: disagrees"),
        ("feats.scp", "a-1 gone.ark:4\n", r"feats.scp:1: 'a-1'.*No such file"),
        ("segments", "a-1 r 3 1\n", "segments:1"),
        ("frame_shift", "10\n", "frame_shift must hold"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(data, name, text, message):
    (data / name).write_text(text)
    with pytest.raises(UserError, match=message):
        extracted(data)
    assert not [path for path in data.parent.glob("out/**/*") if path.is_file() and path.name != ".lock"]


@pytest.mark.parametrize("nj", [1, 2])
@pytest.mark.parametrize(("bad", "message"), [(np.full((300, 4), np.nan), "NaN"), (np.ones((300, 5)), "5 columns")])
def test_bad_features_name_the_utterance(data, bad, message, nj):
    write_features(data, FEATURES | {"b-1": bad})
    with pytest.raises(UserError, match=f"'b-1'.*{message}"):
        extracted(data, nj=nj)


def test_an_unrelated_inventory_is_refused(data):
    (data / "ipa.txt").write_text("ɑ\nʃ\nŋ\n")
    with pytest.raises(UserError, match="another phone set"):
        extracted(data, phones=data / "ipa.txt")


def test_a_rewritten_ark_is_noticed(data):
    write_features(data, {key: matrix[::-1] for key, matrix in FEATURES.items()})
    extracted(data)
    write_features(data, FEATURES)
    assert_right(extracted(data))


@pytest.mark.parametrize(("rows", "fault"), [(10**9, "past the limit of 50,000,000 rows"), (49_000_000, "is cut off")])
def test_a_huge_header_is_refused_under_a_memory_cap(home, rows, fault):
    """Believing the header would take 52 or 2.5 GB."""
    with (home / "data/test/feats.ark").open("r+b") as ark:
        ark.seek(len("b000-0 "))
        ark.write(b"\0BFM " + struct.pack("<bibi", 4, rows, 4, 13))
    command = f"ulimit -d 2000000; {ROOT}/steps/extract_phone_distances.sh --nj 1 data/test data/test out"
    said = run("/bin/bash", "-c", command, cwd=home, fails=True)
    assert "'b000-0'" in said and fault in said
