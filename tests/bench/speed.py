"""Time and peak memory of everything that a user can call. Commands get one core, unless they say otherwise."""

import shutil
import sys

from bench import audio, extraction
from bench.common import OCEAN, show, timed
from bench.copies import HOME, LANG, replicate
from support import ROOT, table, write_table

FIXED_PASSES = "siamese.epochs=1 siamese_grader.epochs=1 dnn.iterations=10"
API_DISTANCES = """import numpy, phonedist
phonedist.phone_distances(numpy.random.rand(6000, 13), [f"p{k // 10 % 39}" for k in range(6000)])"""


def main(scratch, *parts):
    for name in parts or PARTS:
        (folder := scratch / name).mkdir()
        PARTS[name](folder)
        shutil.rmtree(folder)


def stepper(title, cwd):
    def step(script, *arguments, note=""):
        show(title, {f"{script}.sh {note}": timed(ROOT / f"steps/{script}.sh", *arguments, cwd=cwd)})

    return step


def one_speaker(scratch):
    texts, owners = (table(OCEAN / "kaldi/data/test" / name) for name in ("text", "utt2spk"))
    speaker, step = min(owners.values()), stepper("one speaker", scratch)
    folder, data = shutil.copytree(OCEAN / "audio" / speaker, scratch / "class" / speaker), scratch / "data"
    data.mkdir()
    paths = {path.stem: path for path in sorted(folder.iterdir())}
    for name, values in {"wav.scp": paths, "text": texts, "utt2spk": owners}.items():
        write_table(data / name, {utt: values[utt] for utt in paths})
    for utt, path in paths.items():
        path.with_suffix(".txt").write_text(texts[utt])
    calls = {
        "phonedist --help": ["-m", "phonedist", "--help"],
        "phonedist grade": ["-m", "phonedist", "grade", "--jobs", 1, "class"],
        "phonedist.grade()": ["-c", "import phonedist; phonedist.grade('class')"],
        "phonedist.phone_distances()": ["-c", API_DISTANCES],
    }
    for name, words in calls.items():
        show("one speaker", {name: min(timed(sys.executable, *words, cwd=scratch) for _ in range(2))})
    step("make_plp", "--nj", 1, "data", "plp")
    step("recognize", "--nj", 1, "--ignore-text", "true", "plp", "text")
    step("align", "--nj", 1, "plp", "ali")
    step("extract_phone_distances", "--nj", 1, "plp", "ali", "distances")
    step("extract_embeddings", "--nj", 1, "plp", "distances", "embeddings")
    made = "--distances", "distances", "--embeddings", "embeddings"
    step("grade", *made, "--num-threads", 1, ROOT / "steps/phonedist/bundled", "data", "grades")


def corpus(scratch):
    """From Kaldi's features and alignments."""
    whole = [ROOT / "run.sh", "--stage", 3, "--exp", scratch / "exp", "--nj", 1, "--num-threads", 1]
    for name in ("run.sh --stage 3", "the same, with nothing to do"):
        show("speechocean762", {name: timed(*whole, cwd=HOME)})
    stages(stepper("speechocean762", HOME), "data/train", "data/test", scratch / "steps", ["grade"])


def at_scale(hours):
    def measure(scratch):
        """The test set is a tenth of the training set."""
        extraction.main(scratch, hours)
        train, test = replicate(scratch / "train", hours), replicate(scratch / "test", hours / 10, "new")
        stages(stepper(f"{hours} hours", scratch), train, test, scratch / "exp", ["grade", "l1", "country"])

    return measure


def stages(step, train, test, exp, tasks):
    """Stages 3 to 8. The networks make a fixed number of passes, since on copies they would never stop early."""
    alone, distances = ("--num-threads", 1), {name: exp / "distances" / name for name in ("train", "test")}
    for data, name in ((train, "train"), (test, "test")):
        step("extract_phone_distances", "--nj", 1, "--lang", LANG, data, data, distances[name], note=name)
    step("train_siamese", *alone, "--set", FIXED_PASSES, distances["train"], encoder := exp / "siamese/model")
    step("extract_siamese_distances", *alone, encoder, distances["test"], exp / "siamese/test")
    for task in tasks:
        trainer, predictor = ("train_grader", "grade") if task == "grade" else ("train_classifier", "classify")
        options = [*alone, "--set", FIXED_PASSES, "--siamese", encoder, *["--task", task] * (task != "grade")]
        for system in ["best", "base_pdf", "gp", "siamese"] if task == "grade" else ["best", "pdf"]:
            model, note = exp / task / system / "model", f"{task} {system}"
            step(trainer, *options, "--system", system, train, distances["train"], model, note=note)
            step(predictor, *alone, "--distances", distances["test"], model, test, model.parent / "test", note=note)
    step("report", train, test, exp)


PARTS = {
    "speaker": one_speaker,
    "corpus": corpus,
    "audio": audio.main,
    "shapes": extraction.shapes,
    "50": at_scale(50),
    "500": at_scale(500),
}
