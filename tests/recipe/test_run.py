"""run.sh from stage 3, on planted accents."""

import json
import random
import shutil

import pytest

from support import SMALL, arks, predictions, run, table, write_table

GRADERS = ["best", "base", "pdf", "base_pdf", "gp", "siamese"]


def recipe(home, *options, **how):
    return run("run.sh", "--stage", 3, "--num-threads", 1, "--nj", 1, "--set", SMALL, *options, cwd=home, **how)


def results(exp):
    return json.loads((exp / "results.json").read_text())


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def exp(planted, tmp_path_factory):
    exp, before = tmp_path_factory.mktemp("run") / "exp 1 (old) JOBS", snapshot(planted)
    recipe(planted, "--exp", exp, "--scale", "bulats")
    assert snapshot(planted) == before and list(exp.parent.iterdir()) == [exp]
    return exp


def test_planted_accents_are_found(exp):
    found = results(exp)
    graders = found["grade"]["tests"]["test"]
    assert list(graders) == [*GRADERS, "training mean"]
    assert all(graders[system]["pcc"]["value"] > 0.7 for system in GRADERS)
    assert graders["best"]["mse"]["value"] < 0.1 * graders["training mean"]["mse"]["value"]
    for task in ("l1", "country"):
        systems = found[task]["tests"]["test"]
        assert systems["largest class"]["balanced_accuracy"]["value"] == 0.5
        assert all(systems[name]["balanced_accuracy"]["value"] > 0.85 for name in ("best", "pdf", "siamese"))
    assert (found["country"]["l1"], found["country"]["classes"]) == ("alpha", ["north", "south"])
    assert "Accuracy by CEFR level" in (exp / "RESULTS.md").read_text()


def test_outputs_have_their_documented_form(exp):
    chances = table(exp / "l1/pdf/test/spk2probabilities")["b000"]
    assert sum(map(float, chances.strip("[]").split())) == pytest.approx(1, abs=1e-4)
    for folder in ("siamese/test", "grade/siamese/test"):
        assert (exp / folder / "pairs.txt").read_text() == (exp / "distances/test/pairs.txt").read_text()
        assert arks(exp / folder / "distances.ark")["b000"].shape == (28,)


def test_a_rerun_does_nothing(exp, planted):
    assert f"run.sh: {exp} is up to date" in recipe(planted, "--exp", exp, "--scale", "bulats")
    assert "making" not in recipe(planted, "--exp", exp, "--scale", "bulats", "--stop-stage", 7)


@pytest.mark.parametrize("model", [*(f"grade/{system}" for system in GRADERS), "l1/best", "country/pdf"])
def test_a_copied_model_treats_one_speaker_as_in_a_batch(exp, home, tmp_path, model):
    shutil.copytree(exp / model / "model", tmp_path / "model")
    for name in ("utt2spk", "feats.scp"):
        path = home / "data/test" / name
        write_table(path, {utt: value for utt, value in table(path).items() if utt.startswith("b003")})
    script, name = ("grade", "spk2score") if "grade" in model else ("classify", "spk2probabilities")
    run(f"steps/{script}.sh", "--num-threads", 1, tmp_path / "model", "data/test", tmp_path / "out", cwd=home)
    assert table(tmp_path / "out" / name) == {"b003": table(exp / model / "test" / name)["b003"]}


def test_a_model_takes_a_set_with_fewer_phones(exp, home, tmp_path):
    ctm = home / "data/test/phone.ctm"
    ctm.write_text(
        "".join(line for line in ctm.read_text().splitlines(True) if "AA" not in line and "b001" not in line)
    )
    run("steps/grade.sh", exp / "grade/gp/model", "data/test", tmp_path / "out", cwd=home)
    assert (arks(tmp_path / "out/distances/distances.ark")["b000"] == -1).sum() == 7
    assert table(tmp_path / "out/unscored")["b001"] == "speaker: not aligned"
    assert len(table(tmp_path / "out/spk2score")) == 15


def test_a_model_refuses_other_features(exp, home, tmp_path):
    scp = home / "data/test/feats.scp"
    scp.write_text(scp.read_text().replace("\n", "[:,0:4]\n"))
    said = run("steps/grade.sh", exp / "grade/gp/model", "data/test", tmp_path / "out", cwd=home, fails=True)
    assert "'b000-0'" in said and "5 columns, not 6" in said


def test_test_labels_play_no_part(exp, home):
    for path in (home / "data/test").glob("spk2*"):
        path.unlink()
    recipe(home, "--systems", "best pdf gp", "--scale", "bulats")
    blind = predictions(home / "exp/phonedist")
    assert len(blind) > 15 and blind.items() <= predictions(exp).items()


def test_shuffled_labels_give_chance(home):
    (home / "data/train/spk2country").unlink()
    for name in ("spk2score", "spk2l1"):
        labels = table(home / "data/train" / name)
        write_table(
            home / "data/train" / name,
            dict(zip(labels, random.Random(3).sample([*labels.values()], len(labels)), strict=True)),
        )
    assert "skipping stage 7: data/train has no labels in spk2country" in recipe(home, "--systems", "best gp")
    found = results(home / "exp/phonedist")
    graders = found["grade"]["tests"]["test"]
    assert (
        min(graders[name]["mse"]["value"] for name in ("best", "gp")) > 0.7 * graders["training mean"]["mse"]["value"]
    )
    assert found["l1"]["tests"]["test"]["best"]["balanced_accuracy"]["low"] <= 0.5
    assert not list(home.glob("exp/phonedist/grade/*/test/spk2cefr"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--test", "data/test,data/train"], "needs a name of its own"),
        (["--train", "data/test"], "share the speakers b000"),
        (["--systems", "gp svm"], "no system 'svm'"),
        (["--set", "dnn.depth=2"], "no setting 'depth'"),
        (["--test-ali", "a,b"], "one alignment for each"),
        (["--nj", "0"], "--nj must be a positive whole number"),
        (["--country-l1", "klingon"], "no training speaker has that L1"),
        (["--stage", "5"], "Run stage 3"),
    ],
)
def test_bad_options(home, options, message):
    assert message in recipe(home, *options, fails=True)
