"""Stages 0 and 1, and validation."""

import hashlib
import json
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile

from phonedist.pipeline import audio, prepare
from phonedist.runtime.errors import UserError
from support import run, table

SOUND = np.random.default_rng(0).normal(0, 0.1, 16000)


@pytest.fixture
def folder(tmp_path):
    for name in ("007.wav", "Ann Lee/one.wav", "Ann Lee/two.flac", "c.WAV", "d.wav"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "in" / name, SOUND, 16000)
    return tmp_path / "in"


def test_folder_with_a_spreadsheet(folder, tmp_path):
    (folder / "Ann Lee/one.txt").write_text("Hello,\r\nworld")
    (folder / "marks.csv").write_text(
        "Class 3\n\nStudent;Score;First language;Split;Notes\n7;7,5;Thai;train;x\nann lee;4;;train;\nC;6;thai;Test;\n"
    )
    prepare.folder(tmp_path / "out", corpus_dir=folder)
    assert table(tmp_path / "out/train/spk2utt") == {"007": "007", "Ann_Lee": "Ann_Lee-one Ann_Lee-two", "d": "d"}
    assert table(tmp_path / "out/train/spk2score") == {"007": "7,5", "Ann_Lee": "4"}
    assert table(tmp_path / "out/train/text") == {"Ann_Lee-one": "Hello, world"}
    assert table(tmp_path / "out/test/spk2l1") == {"c": "thai"}


def test_two_files_of_one_name_are_refused(folder, tmp_path):
    soundfile.write(folder / "d.flac", SOUND, 16000)
    with pytest.raises(UserError, match="would all be called 'd'"):
        prepare.folder(tmp_path / "out", corpus_dir=folder)


def test_bad_files_are_named_and_stop_no_others(folder, tmp_path):
    (folder / "empty.wav").touch()
    (folder / "text.mp3").write_text("not audio")
    (folder / "cut.wav").write_bytes((folder / "d.wav").read_bytes()[:9000])
    soundfile.write(folder / "quiet.wav", 0 * SOUND, 16000)
    (folder / "split.csv").write_text("speaker,split\nc,test\n")
    prepare.folder(tmp_path / "out", corpus_dir=folder)
    audio.make_plp(tmp_path / "out/train", tmp_path / "plp")
    lost = table(tmp_path / "plp/lost")
    causes = {"cut": "cut off", "empty": "is empty", "quiet": "silent", "text": "not audio"}
    assert lost.keys() == causes.keys() and all(cause in lost[name] for name, cause in causes.items())
    assert list(table(tmp_path / "plp/utt2num_frames").values()) == ["98"] * 4


def test_segments_of_a_piped_recording(folder, tmp_path):
    (folder / "wav.scp").write_text(f"r cat {folder}/d.wav |\n")
    (folder / "segments").write_text("a r 0 0.5\nb r 0.25 -1\nc r 0.5 9\n")
    (folder / "utt2spk").write_text("a s\nb s\nc s\n")
    audio.make_plp(folder, tmp_path / "plp")
    assert table(tmp_path / "plp/utt2num_frames") == {"a": "48", "b": "73"}
    assert "segment ends at 9 s" in table(tmp_path / "plp/lost")["c"]


def test_speechocean762_is_downloaded_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    release = tmp_path / "speechocean762"
    for split, utts in (("train", "ab"), ("test", "c")):
        (release / split).mkdir(parents=True)
        (release / split / "wav.scp").write_text("".join(f"{utt}\tWAVE/{utt}.WAV\n" for utt in utts))
        (release / split / "utt2spk").write_text("".join(f"{utt} {split}1\n" for utt in utts))
    (release / "scores.json").write_text(json.dumps({"a": {"total": 7}, "b": {"total": 8}, "c": {"total": 3}}))
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(release, release.name)
    checksum = hashlib.sha256((tmp_path / "a.tar.gz").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = ["--url", f"http://127.0.0.1:{server.server_port}/a.tar.gz"]
        assert "SHA-256" in run("local/prepare_speechocean762.sh", *url, tmp_path / "wrong", fails=True)
        run("local/prepare_speechocean762.sh", *url, "--sha256", checksum, tmp_path / "out")
        server.shutdown()
    assert table(tmp_path / "out/train/spk2score") == {"train1": "7.50"}


def test_validation_reports_every_problem_at_once(home):
    assert "is fit" in run("utils/validate_data.sh", "data/test", cwd=home)
    for name, line in (("spk2score", "b000 99x"), ("feats.scp", "x gone.ark:1"), ("phone.ctm", "b000-0 1 0")):
        with (home / "data/test" / name).open("a") as file:
            file.write(f"{line}\n")
    said = run("utils/validate_data.sh", "data/test", cwd=home, fails=True)
    assert all(part in said for part in ("spk2score:17", "gone.ark", "has no speaker", "phone.ctm:"))
