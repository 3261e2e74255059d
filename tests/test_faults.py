"""Kills and full disks."""

import resource
import signal
import subprocess
import sys
import time

import pytest

from textattack_pad import load, train
from textattack_pad.writing import staged


def command(*arguments):
    return [sys.executable, "-m", "textattack_pad", *map(str, arguments)]


def test_a_killed_training_leaves_the_earlier_model_and_resumes(trained_base, reviews, tmp_path):
    output, options = tmp_path / "model", {"defense": "pad", "epochs": 12}
    train(trained_base, reviews, output, defense="pad", epochs=1)
    earlier = load(output).model.identity()
    arguments = ["--model", trained_base, "--dataset", reviews, "--output", output, "--defense=pad", "--epochs=12"]
    with subprocess.Popen(command("train", *arguments, "--overwrite")) as process:
        while process.poll() is None and not (tmp_path / "model.unfinished" / "progress.safetensors").exists():
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL and load(output).model.identity() == earlier
    train(trained_base, reviews, output, overwrite=True, **options)
    train(trained_base, reviews, tmp_path / "straight", **options)
    assert load(output).model.identity() == load(tmp_path / "straight").model.identity()


def test_a_disk_that_takes_no_more_gives_one_error_and_loses_nothing(trained_base, reviews, tmp_path):
    train(trained_base, reviews, tmp_path / "model", defense="pad", epochs=1)
    earlier = load(tmp_path / "model").model.identity()
    arguments = ["--model", trained_base, "--dataset", reviews, "--output", tmp_path / "model", "--overwrite"]
    done = subprocess.run(
        command("train", *arguments, "--defense=pad"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    assert load(tmp_path / "model").model.identity() == earlier


def test_an_interruption_between_the_two_renames_puts_the_old_folder_back(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old").touch()

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.replace", interrupted)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "model") as draft:
        draft.mkdir()
    assert [str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")] == ["model", "model/old"]
