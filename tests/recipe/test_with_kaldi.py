"""Real data, beside Kaldi's own programs."""

import gzip
import json
import shutil
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from support import arks, formula, run, shell, table, write_features

pytestmark = pytest.mark.usefixtures("kaldi")


@pytest.fixture(scope="module")
def ocean(corpora):
    return corpora / "speechocean762/kaldi"


def extract(home, out, *options, data="data/test", ali="data/test/phone.ctm.gz", **how):
    return run("steps/extract_phone_distances.sh", *options, data, ali, out, cwd=home, **how)


def distances(out):
    return np.array(list(arks(out / "distances.ark").values()))


@pytest.fixture(scope="module")
def reference(ocean, tmp_path_factory):
    extract(ocean, out := tmp_path_factory.mktemp("reference"), "--nj", 1)
    return out


def test_distances_equal_the_formula(ocean, reference, tmp_path):
    shell(f"copy-feats scp:data/test/feats.scp ark:{tmp_path}/plain.ark", ocean)
    features, speaker_of = arks(tmp_path / "plain.ark"), table(ocean / "data/test/utt2spk")
    names = {
        number: symbol.split("_")[0].rstrip("012") for symbol, number in table(ocean / "data/lang/phones.txt").items()
    }
    frames = defaultdict(lambda: [np.empty((0, 13))])
    with gzip.open(ocean / "data/test/phone.ctm.gz", "rt") as ctm:
        for utt, _, start, duration, phone in map(str.split, ctm):
            first = round(float(start) * 100)
            frames[speaker_of[utt], names[phone]].append(features[utt][first : first + round(float(duration) * 100)])
    phones, found = (reference / "phones.txt").read_text().split(), arks(reference / "distances.ark")
    assert (len(phones), len(found)) == (39, 125)
    for speaker in list(found)[::3]:
        pooled = [np.concatenate(frames[speaker, phone]) for phone in phones]
        expected = [formula(a, b) if min(len(a), len(b)) >= 10 else -1 for a, b in combinations(pooled, 2)]
        np.testing.assert_allclose(found[speaker], expected, rtol=1e-5, atol=1e-4)


def test_jobs_change_nothing(ocean, reference, tmp_path):
    extract(ocean, tmp_path, "--nj", 3)
    for name in ("distances.ark", "stats.ark", "fluency.ark"):
        assert (tmp_path / name).read_bytes() == (reference / name).read_bytes()


def test_cmvn_changes_nothing(ocean, reference, tmp_path):
    shell(
        "compute-cmvn-stats --spk2utt=ark:data/test/spk2utt scp:data/test/feats.scp ark:- | "
        "apply-cmvn --norm-vars=true "
        f"--utt2spk=ark:data/test/utt2spk ark:- scp:data/test/feats.scp ark,scp:{tmp_path}/x.ark,{tmp_path}/feats.scp",
        ocean,
    )
    shutil.copy(ocean / "data/test/utt2spk", tmp_path)
    extract(ocean, tmp_path / "out", data=tmp_path)
    np.testing.assert_allclose(distances(tmp_path / "out"), distances(reference), rtol=1e-4)


def test_kaldi_reads_our_archives(reference, tmp_path):
    for program, name in (("copy-vector", "distances"), ("copy-vector", "fluency"), ("copy-matrix", "stats")):
        shell(
            f"{program} scp:{reference}/{name}.scp ark:a && {program} ark:{reference}/{name}.ark ark:b && cmp a b",
            tmp_path,
        )
        for key, value in arks(reference / f"{name}.ark").items():
            assert key != "0003" or np.allclose(arks(tmp_path / "a")[key], value)


def test_alignment_dir(ocean, reference, tmp_path):
    extract(ocean, tmp_path, ali="exp/tri1_ali_test")
    assert (tmp_path / "distances.ark").read_bytes() == (reference / "distances.ark").read_bytes()


def test_chain_alignment_dir(ocean, reference, tmp_path):
    """Each frame said three times, less a rounding, is what a model at a third of the rate would align."""
    shell(f"head -40 data/test/feats.scp | copy-feats scp:- ark:{tmp_path}/plain.ark", ocean)
    shell(f"head -40 data/test/utt2spk > {tmp_path}/utt2spk", ocean)
    write_features(tmp_path, {key: x.repeat(3, axis=0)[:-1] for key, x in arks(tmp_path / "plain.ark").items()})
    ali = shutil.copytree(ocean / "exp/tri1_ali_test", tmp_path / "ali")
    assert "chain model" in extract(ocean, tmp_path / "out", data=tmp_path, ali=ali, fails=True)
    ali.chmod(0o755)
    (ali / "frame_subsampling_factor").write_text("3\n")
    extract(ocean, tmp_path / "out", "--min-frames", 30, data=tmp_path, ali=ali)
    np.testing.assert_allclose(distances(tmp_path / "out"), distances(reference)[:2], rtol=0.02)


def test_decode_dir_takes_the_best_path(ocean, reference, tmp_path):
    """Each lattice holds the true alignment, and a dearer path of its first state alone."""
    (tmp_path / "decode").mkdir()
    for name in ("final.mdl", "phones.txt"):
        shutil.copy(ocean / "exp/tri1_ali_test" / name, tmp_path)
    alignments = shell("gunzip -c exp/tri1_ali_test/ali.*.gz | copy-int-vector ark:- ark,t:-", ocean).decode()
    (tmp_path / "lattices").write_text(
        "".join(
            f"{utt}\n0 1 2 5,0,{'_'.join(ids[:1] * len(ids))}\n0 1 1 1,9,{'_'.join(ids)}\n1\n\n"
            for utt, *ids in map(str.split, alignments.splitlines())
        )
    )
    shell("lattice-copy ark:lattices ark:- | gzip -1 > decode/lat.1.gz", tmp_path)
    extract(ocean, tmp_path / "out", ali=tmp_path / "decode")
    assert (tmp_path / "out/distances.ark").read_bytes() == (reference / "distances.ark").read_bytes()


def test_published_grader_on_speechocean762(ocean, tmp_path):
    run("run.sh", "--stage", 3, "--systems", "gp", "--exp", tmp_path, cwd=ocean)
    assert json.loads((tmp_path / "results.json").read_text())["grade"]["tests"]["test"]["gp"]["pcc"]["value"] >= 0.78


def test_the_unaligned_speaker_is_named(corpora, tmp_path):
    said = extract(corpora / "accents/kaldi", tmp_path, data="data/train", ali="data/train/phone.ctm.gz")
    assert "1 speaker (s510)" in said
