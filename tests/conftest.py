import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from phonedist.runtime.errors import UserError
from phonedist.speech.whisper.hub import find_whisper
from support import make_recipe_dir

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("PHONEDIST_CORPORA"):
        pytest.skip("real data: set PHONEDIST_CORPORA to the folder that holds speechocean762/ and accents/")
    return Path(os.environ["PHONEDIST_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def kaldi():
    if not shutil.which("copy-feats"):
        pytest.skip("Kaldi's binaries are not on PATH")


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """A user's recipe dir with planted accents. Tests must not change it."""
    return make_recipe_dir(tmp_path_factory.mktemp("planted"))


@pytest.fixture
def home(planted, tmp_path):
    """A copy of `planted` that a test may change."""
    return Path(shutil.copytree(planted, tmp_path / "home"))


@pytest.fixture(scope="session")
def whisper():
    try:
        return find_whisper("openai/whisper-base")
    except UserError as error:
        pytest.skip(str(error))
