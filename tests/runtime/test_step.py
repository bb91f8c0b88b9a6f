import os

import pytest

from phonedist.runtime.errors import UserError
from phonedist.runtime.settings import load_settings
from phonedist.runtime.stamps import STAMP, why_stale
from phonedist.runtime.step import Step


def copy_step(source, out, setting=1, error=None):
    """Returns whether there was work to do."""
    with Step(out, {"setting": setting}, [source, source.with_name(STAMP)]) as step:
        if step.is_current():
            return False
        step.start()
        (step.draft / "copy").write_text(source.read_text())
        if error:
            raise error
    return True


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_text("one")
    return tmp_path / "source"


def test_only_a_change_redoes_work(source, tmp_path):
    out = tmp_path / "out"
    assert copy_step(source, out) and not copy_step(source, out)
    source.write_text("one")
    assert not copy_step(source, out)
    before = source.stat()
    source.write_text("two")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert copy_step(source, out) and copy_step(source, out, setting=2)
    (out / "copy").unlink()
    assert copy_step(source, out, setting=2)


def test_staleness_reaches_through_a_chain(source, tmp_path):
    copy_step(source, tmp_path / "a")
    copy_step(tmp_path / "a/copy", tmp_path / "b")
    assert why_stale(tmp_path / "b") is None
    source.write_text("two")
    assert why_stale(tmp_path / "b") == f"{source} has changed"


def test_a_failure_leaves_the_earlier_output(source, tmp_path):
    copy_step(source, tmp_path / "out")
    source.write_text("two")
    with pytest.raises(OSError, match="full"):
        copy_step(source, tmp_path / "out", error=OSError("full"))
    assert (tmp_path / "out/copy").read_text() == "one"


def test_a_users_file_is_never_replaced(source, tmp_path):
    (tmp_path / "copy").write_text("mine")
    with pytest.raises(UserError, match="not from this step"):
        copy_step(source, tmp_path)
    assert (tmp_path / "copy").read_text() == "mine"


def test_settings_overlay_the_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/dnn.toml").write_text("layers = 2\nunits = 7\n[choices]\n")
    settings = load_settings("dnn", "dnn.units=9 gp.features=pdf")
    assert (settings["layers"], settings["units"], settings["dropout"]) == (2, 9, 0.5)


@pytest.mark.parametrize("bad", ["siamese.unit=3", "siamese.units=0", "siamese.units=x", "siamese.loss=l2", "units=3"])
def test_bad_settings_are_refused(bad):
    with pytest.raises(UserError, match=bad):
        load_settings("siamese", bad)
