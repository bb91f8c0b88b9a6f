import csv
from collections import defaultdict

import numpy as np
import soundfile
import soxr
from sklearn.metrics import roc_auc_score

import phonedist
from bench.common import CORPORA, OCEAN
from support import table

LEAST_SAID = 4


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main(scratch, part="all"):
    """PART is accents, copies or all."""
    for name, measure in (("accents", accents), ("copies", copies)):
        if part in (name, "all"):
            measure(scratch)


def accents(_):
    speakers = [row for row in rows(CORPORA / "accents/speakers.tsv") if row["split"] == "test"]
    text = next(iter(table(CORPORA / "accents/kaldi/data/test/text").values()))
    found = phonedist.grade([CORPORA / f"accents/audio/{row['spk']}.opus" for row in speakers], text=text)
    natives, scored = (
        {row["spk"] for row in speakers if row["l1"] == "english"},
        [a for a in found if a.score is not None],
    )
    auc = roc_auc_score([one.speaker in natives for one in scored], [one.score for one in scored])
    flagged = sum(bool(one.flag) for one in found)
    print(f"accents test set: {len(scored)} of {len(found)} scored, {flagged} flagged, AUC of natives {auc:.3f}")


def copies(scratch):
    """Every fifth test speaker, as recorded, degraded in three ways, and with another utterance's text."""
    texts, owners, human = (table(OCEAN / "kaldi/data/test" / name) for name in ("text", "utt2spk", "spk2score"))
    chosen, shifted = list(human)[::5], dict(zip(texts, np.roll(list(texts.values()), 1007), strict=True))
    for utt in (utt for utt in texts if owners[utt] in chosen):
        x = soundfile.read(OCEAN / "audio" / owners[utt] / f"{utt}.opus")[0].clip(-1, 1)
        kinds = {"clean": (x, 16000), "MP3": (x, 16000), "8 kHz": (soxr.resample(x, 16000, 8000), 8000)}
        kinds |= {"-20 dB": (x / 10, 16000)} | ({"unrelated": (x, 16000)} if list(texts).index(utt) % 10 == 0 else {})
        for kind, sound in kinds.items():
            stem = scratch / kind / (utt if kind == "unrelated" else f"{owners[utt]}/{utt}")
            stem.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(stem.with_suffix(".mp3" if kind == "MP3" else ".wav"), *sound)
            stem.with_suffix(".txt").write_text((shifted if kind == "unrelated" else texts)[utt])
    clean = phonedist.grade(scratch / "clean")
    scores, truth = np.array([one.score for one in clean]), np.array([float(human[s]) for s in chosen])
    print(
        f"{len(chosen)} speakers: PCC {np.corrcoef(scores, truth)[0, 1]:.3f}, MSE {np.mean((scores - truth) ** 2):.3f}"
    )
    feedback(clean)
    off = phonedist.grade(scratch / "unrelated")
    caught = sum("does not match" in one.flag or one.score is None for one in off)
    print(f"unrelated sentences: {caught} of {len(off)} caught; highest score {max(one.score or 0 for one in off):.1f}")
    for kind in ("MP3", "8 kHz", "-20 dB"):
        moved = np.abs([one.score for one in phonedist.grade(scratch / kind)] - scores)
        print(f"{kind}: scores move by {moved.mean():.3f} on average", flush=True)


def feedback(assessments):
    """The rival names as many sounds: those that experts scored lowest over all training speakers."""
    utterances = {row["utt"]: row for row in rows(OCEAN / "scores/utt_scores.tsv")}
    usual, own = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for row in (row for row in rows(OCEAN / "scores/phone_scores.tsv") if row["accuracy"] != "NA"):
        utterance = utterances[row["utt"]]
        scores = usual if utterance["split"] == "train" else own[utterance["spk"]]
        scores[row["phone"].rstrip("012")].append(float(row["accuracy"]))
    hardest, pairs = sorted(usual, key=lambda phone: np.mean(usual[phone])), []
    for one in assessments:
        said = own[one.speaker]
        if ours := [item["phones"][0] for item in one.practise if said[item["phones"][0]]]:
            theirs = [phone for phone in hardest if len(said[phone]) >= LEAST_SAID][: len(ours)]
            pairs.append([np.mean([np.mean(said[phone]) for phone in picks]) for picks in (ours, theirs)])
    ours, theirs = np.transpose(pairs)
    print(
        f"feedback for {len(pairs)} speakers: experts gave our sounds {ours.mean():.3f} of 2, and the fixed rule's "
        f"{theirs.mean():.3f} (standard error of the gap {np.std(ours - theirs) / np.sqrt(len(pairs)):.3f})",
        flush=True,
    )
