"""speechocean762 (OpenSLR 101; CC BY 4.0): fetching the release, and reading it."""

import gzip
import hashlib
import http.client
import logging
import shutil
import tarfile
import urllib.request
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from phonedist.runtime.errors import UserError
from phonedist.runtime.files import locked, read_json, replacing
from phonedist.runtime.progress import track
lazy from phonedist.kaldi.tables import read_pairs, read_table
lazy from phonedist.pipeline.corpora.data_dirs import Corpus

log = logging.getLogger(__name__)

_TABLES = ("wav.scp", "utt2spk", "text", "spk2gender", "spk2age")
_SCORES = {"total": "score", "accuracy": "accuracy", "fluency": "fluency", "prosodic": "prosody"}
_BLOCK = 1 << 20


def download(url: str, sha256: str | None, folder: Path) -> Path:
    """The unpacked release. The archive is checked for its length, its gzip checksum and, if given, `sha256`."""
    release, archive, partial = folder / "release", folder / "speechocean762.tar.gz", folder / ".unpacking"
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / ".lock"):
        if release.is_dir():
            return release
        if not archive.exists():
            _fetch(url, archive)
        remedy = "Remove it and run again, or unpack the corpus yourself and pass --corpus-dir."
        with archive.open("rb") as file:
            if sha256 and hashlib.file_digest(file, "sha256").hexdigest() != sha256.lower():
                raise UserError(f"{archive} does not have the SHA-256 {sha256}. {remedy}")
        shutil.rmtree(partial, ignore_errors=True)
        try:
            with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                tar.extractall(partial, filter="data")
                while stream.read(_BLOCK):  # gzip's checksum is at the very end
                    pass
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise UserError(f"{archive} is damaged ({error}). {remedy}") from None
        find_release(partial)
        partial.rename(release)
    return release


def _fetch(url: str, archive: Path) -> None:
    log.info("downloading %s", url)
    try:
        with (
            urllib.request.urlopen(url, timeout=60) as reply,
            replacing(archive) as draft,
            draft.open("wb") as file,
        ):
            size = int(reply.headers.get("Content-Length", 0))
            for _ in track(range(size // _BLOCK), "downloading (MB)"):
                file.write(reply.read(_BLOCK))
            shutil.copyfileobj(reply, file)
            if file.tell() < size:
                raise OSError(f"it broke off after {file.tell()} of {size} bytes")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise UserError(f"cannot download {url} ({error}). Try again, or pass --corpus-dir.") from None


def find_release(folder: Path) -> Path:
    for release in (folder, folder / "speechocean762"):
        if (release / "train" / "wav.scp").is_file() and (release / "test" / "wav.scp").is_file():
            return release.absolute()
    raise UserError(
        f"{folder} is not speechocean762: it has no train/wav.scp and test/wav.scp. Name the unpacked release."
    )


def source_files(release: Path) -> list[Path]:
    tables = [release / split / name for split in ("train", "test") for name in _TABLES]
    return [*tables, _resource(release, "scores.json"), _resource(release, "scores-detail.json")]


def _resource(release: Path, name: str) -> Path:
    return release / name if (release / name).exists() else release / "resource" / name


def write_data_dirs(release: Path, draft: Path) -> None:
    scores: dict[str, Any] = read_json(_resource(release, "scores.json"))
    details = read_json(path) if (path := _resource(release, "scores-detail.json")).exists() else {}
    for split in ("train", "test"):
        tables = {name: read_pairs(release / split / name) for name in _TABLES}
        speaker_of = dict(read_table(release / split / "utt2spk").select("key", "value").rows())
        tables["wav.scp"] = {utt: str(release / path) for utt, path in tables["wav.scp"].items()}
        corpus, totals = Corpus(speaker_of, tables, {"score_scale": "speechocean762"}), defaultdict(list)
        for utt, speaker in speaker_of.items():
            if scores.get(utt, {}).get("total") is None:
                raise UserError(f"{_resource(release, 'scores.json')} has no total for {utt}. Unpack it again.")
            totals[speaker].append(scores[utt]["total"])
            for field, aspect in _SCORES.items():
                if scores[utt].get(field) is not None:
                    corpus.set(f"utt2{aspect}", utt, scores[utt][field])
            if scored := _phone_scores(scores[utt]):
                corpus.set("utt2phone_scores", utt, scored)
            if ratings := details.get(utt, {}).get("total"):
                corpus.set("utt2ratings", utt, " ".join(map(str, ratings)))
        corpus.tables["spk2score"] = {speaker: f"{fmean(values):.2f}" for speaker, values in totals.items()}
        corpus.write(draft / split, frozenset(totals))


def _phone_scores(utterance: dict[str, Any]) -> str:
    pairs: list[tuple[str, float | None]] = []
    for word in utterance.get("words", []):
        phones = word["phones"].split() if isinstance(word["phones"], str) else word["phones"]
        pairs += zip(phones, word["phones-accuracy"], strict=False)
    return " ".join(f"{phone} {score}" for phone, score in pairs if score is not None)
