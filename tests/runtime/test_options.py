import re

import pytest

from support import ROOT, run

SCRIPTS = [
    "run.sh",
    *(
        str(p.relative_to(ROOT))
        for d in ("steps", "local", "utils")
        for p in sorted((ROOT / d).glob("*.sh"))
        if p.stat().st_mode & 1
    ),
]


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.sh"
    path.write_text(
        f"#!/bin/bash\nfoo_bar=1\nflag=false\ncmd=x\nconfig=\n. {ROOT}/utils/parse_options.sh\n"
        'echo "$foo_bar|$flag|$*"\n'
    )
    path.chmod(0o755)
    return path


def test_command_line_beats_config_and_is_never_evaluated(script, tmp_path):
    (tmp_path / "conf").write_text("foo_bar=2\r\nflag=true\r\n")
    said = run(script, "--foo-bar", "$(id) `id`", "--config", tmp_path / "conf", "a", "--flag", "x")
    assert said == "$(id) `id`|true|a --flag x\n"


@pytest.mark.parametrize("words", [["--nope", "1"], ["--foo-bar=1"], ["--flag", "yes"], ["--foo-bar"], ["--cmd", ""]])
def test_bad_options_are_refused(script, words):
    assert "error" in run(script, *words, fails=True)


@pytest.mark.parametrize("name", SCRIPTS)
def test_help_lists_every_option_from_anywhere(name, tmp_path):
    (tmp_path / "link.sh").symlink_to(ROOT / name)
    said = run(tmp_path / "link.sh", "--help", cwd=tmp_path, env={"PHONEDIST_PYTHON": "/no/python"})
    assert "Usage:" in said
    for option in re.findall(r"^([a-z_0-9]+)=.* # ", (ROOT / name).read_text(), re.MULTILINE):
        assert f"--{option.replace('_', '-')} " in said
