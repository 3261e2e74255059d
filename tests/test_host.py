"""A first run: an empty home, and no network."""

import os
import subprocess
import sys

OFFLINE_COMMAND = """
import logging, socket, sys

def unreachable(*_, **__):
    raise socket.gaierror("there is no network")

socket.getaddrinfo = socket.socket.connect = unreachable
sys.prefix = sys.argv.pop(1)  # so that NLTK finds no data in this environment
logger = logging.getLogger("made.before.textattack")

from textattack_pad.cli import main

main(standalone_mode=False)
logger.warning("still heard")
"""


def test_a_first_run_prints_only_its_results(trained_base, reviews, tmp_path):
    home, prefix = tmp_path / "home", tmp_path / "environment"
    for folder in (home, prefix):
        folder.mkdir()
    caches = ("TA_CACHE_DIR", "NLTK_DATA", "XDG_CACHE_HOME", "HF_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in caches} | {"HOME": str(home)}
    arguments = [prefix, "evaluate", trained_base, "--dataset", reviews, "--output", tmp_path / "report"]
    options = ["--attack=deepwordbug", "--num-examples=2", "--min-similarity=-1"]
    command = [sys.executable, "-c", OFFLINE_COMMAND, *map(str, arguments), *options]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    assert run.returncode == 0, run.stderr
    assert list(home.glob(".cache/textattack/post_install*")), "TextAttack didn't take this for a first run"
    messages = [line for line in run.stderr.splitlines() if line.strip() and "%|" not in line]  # but progress bars
    assert messages == ["still heard"] and "Report:" in run.stdout and "nltk" not in run.stdout
