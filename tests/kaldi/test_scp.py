import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonedist.kaldi import matrices
from phonedist.kaldi.scp import Scp
from phonedist.kaldi.tables import read_table
from phonedist.runtime.errors import UserError
from support import arks, shell, table, write_features

RANDOM = np.random.default_rng(0)
FEATURES = {
    "long": RANDOM.normal(3, 5, (50, 13)),
    "short": RANDOM.normal(0, 1, (5, 13)),
    "ten": RANDOM.random((10, 13)),
}


def read(path):
    block = Scp(path, read_table(path)).read()
    return np.split(block.values, block.bounds[1:-1])


def read_entry(folder, value):
    (folder / "one.scp").write_text(f"\nkey {value}\n")
    return read(folder / "one.scp")[0]


@pytest.mark.parametrize(
    "writer",
    [
        *(
            f"copy-feats --compress=true --compression-method={k} scp:feats.scp ark,scp:x.ark,x.scp"
            for k in (1, 2, 3, 5)
        ),
        "copy-feats scp:feats.scp ark,t,scp:x.ark,x.scp",
        "compute-cmvn-stats scp:feats.scp ark,scp:x.ark,x.scp",
    ],
)
@pytest.mark.parametrize("part", ["", "[1:1]", "[0:1,2:5]", "[:,3:12]"])
def test_equals_kaldi(kaldi, tmp_path, monkeypatch, writer, part):
    monkeypatch.chdir(tmp_path)
    write_features(tmp_path, FEATURES)
    shell(f"{writer} && sed -i 's/$/{part}/' x.scp && copy-feats scp:x.scp ark:plain.ark")
    for ours, theirs in zip(read(tmp_path / "x.scp"), arks("plain.ark").values(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-5)


def test_files_and_pipes(kaldi, tmp_path):
    write_features(tmp_path, FEATURES)
    source = table(tmp_path / "feats.scp")["ten"]
    shell(
        f"copy-matrix {source} 'a b.mat' && copy-matrix --binary=false {source} t.mat && gzip -k t.mat",
        tmp_path,
    )
    for value in (
        f"{tmp_path}/a b.mat",
        f"{tmp_path}/t.mat",
        f"gunzip -c {tmp_path}/t.mat.gz |",
        f"copy-feats {source} - |",
    ):
        np.testing.assert_allclose(read_entry(tmp_path, value), FEATURES["ten"], rtol=1e-5)
    np.testing.assert_allclose(read_entry(tmp_path, f"copy-feats {source} - |[2:3]"), FEATURES["ten"][2:4], rtol=1e-6)


def test_ranges_are_checked(tmp_path):
    write_features(tmp_path, FEATURES)
    source = table(tmp_path / "feats.scp")["ten"]
    assert [len(read_entry(tmp_path, source + part)) for part in ("[3:5]", "[0:11]")] == [3, 10]
    for part in ("[0:50]", "[50:60]", "[5:3]", "[0:3,0:13]", "[x]"):
        with pytest.raises(UserError, match=r"one.scp:2: 'key'.* no range"):
            read_entry(tmp_path, source + part)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut off"),
        (b"\0BFM " + struct.pack("<bibi", 4, 10**9, 4, 13), "limit"),
        (b"\0BFM " + struct.pack("<bibi", 4, 100, 4, 13) + bytes(40), "cut off"),
        (b"\0BFM " + struct.pack("<bibif", 4, 1, 4, 1, np.nan), "NaN"),
        (b"\0BCM " + struct.pack("<ffii", np.inf, 1, 1, 1) + bytes(9), "NaN"),
        (b"PKL" + pickle.dumps(np.ones((2, 2))), "not a Kaldi matrix"),
        (b" [\n 1 2\n 3 ]\n", "not a Kaldi matrix"),
    ],
)
def test_bad_entries_are_named(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(UserError, match=f"'key'.*{message}"):
        read_entry(tmp_path, tmp_path / "bad")


def test_a_pipe_that_fails_midway_is_an_error(tmp_path):
    with pytest.raises(UserError, match="failed"):
        read_entry(tmp_path, "false | echo '[ 1 2 ]' |")


@given(
    st.sampled_from([b"FM ", b"DM ", b"FV ", b"CM ", b"CM2 ", b"CM3 "]),
    st.lists(st.sampled_from([0, 0, 0, 1, 4, 255])),
)
def test_no_header_reaches_past_its_file(token, body):
    data, header = np.frombuffer(b"\0B" + token + bytes(body), np.uint8), np.empty(1, matrices.HEADER)
    matrices.read_headers(data, np.zeros(1, np.int64), header)
    assert header["kind"] >= matrices.NOT_BINARY or header["at"] + header["rows"] * header["columns"] <= len(data)
