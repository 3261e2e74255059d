"""Two CPU processes on loopback against one."""

import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch

from tests.analysis.tiny_lm import save_tiny_lm
from tests.tiny import TEXTS
from textattack_pad import analyze_likelihood, evaluate, load, processes, train


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launcher, "-m", "textattack_pad", *map(str, arguments)]
    return subprocess.run(command, check=True, timeout=300, stdout=subprocess.PIPE, text=True).stdout


def test_evaluation_is_exactly_the_same(trained_pad, reviews, tmp_path):
    evaluate(
        trained_pad, reviews, tmp_path / "one", attacks=["deepwordbug", "viper"], num_examples=6, min_similarity=-1.0
    )
    options = ["--attack=deepwordbug", "--attack=viper", "--num-examples=6", "--min-similarity=-1"]
    printed = torchrun("evaluate", trained_pad, "--dataset", reviews, "--output", tmp_path / "two", *options)
    for name in ("examples.jsonl", "summary.json"):
        assert (tmp_path / "two" / name).read_text() == (tmp_path / "one" / name).read_text()
    assert len(list((tmp_path / "two").glob("*/*.jsonl"))) == 2 and printed.count("Report:") == 1


def test_training_matches(trained_base, reviews, tmp_path):
    """The last batch has one row, which leaves the second process with none."""
    one = train(trained_base, reviews, tmp_path / "one", defense="pad", epochs=2, num_examples=129)
    options = ["--defense=pad", "--epochs=2", "--num-examples=129"]
    printed = torchrun("train", "--model", trained_base, "--dataset", reviews, "--output", tmp_path / "two", *options)
    first, second = load(tmp_path / "one"), load(tmp_path / "two")
    assert second.model.training_record["accuracy"] == one.accuracy and printed.count("Saved to") == 1
    torch.testing.assert_close(second.member_logits(TEXTS), first.member_logits(TEXTS), atol=0.05, rtol=0.02)
    for name, weight in first.model.plugin_state().items():
        if name.endswith("weight"):
            assert (second.model.plugin_state()[name] - weight).norm() < 0.02 * weight.norm()


def test_likelihood_is_exactly_the_same(reviews, tmp_path):
    model = save_tiny_lm(tmp_path / "lm")
    analyze_likelihood(model, tmp_path / "one", dataset=reviews)
    printed = torchrun("likelihood", "--model", model, "--dataset", reviews, "--output", tmp_path / "two")
    assert (tmp_path / "two" / "layers.csv").read_text() == (tmp_path / "one" / "layers.csv").read_text()
    assert printed.count("Report:") == 1


@pytest.mark.parametrize(
    ("gpus", "has_nccl", "variables", "expected"),
    [
        (0, True, {}, "gloo"),
        (2, True, {}, "cpu:gloo,cuda:nccl"),
        (2, False, {}, "gloo"),
        (1, True, {}, "gloo"),
        (2, True, {"ACCELERATE_USE_CPU": "true"}, "gloo"),
    ],
)
def test_nccl_is_used_only_where_it_can_work(monkeypatch, gpus, has_nccl, variables, expected):
    for name, value in {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "LOCAL_RANK": "1", **variables}.items():
        monkeypatch.setenv(name, value)
    fake = Mock()
    fake.is_initialized.return_value, fake.is_nccl_available.return_value = False, has_nccl
    fake.cuda.is_available.return_value, fake.cuda.device_count.return_value = gpus > 0, gpus
    monkeypatch.setattr(processes, "distributed", fake)
    monkeypatch.setattr(processes, "torch", fake)
    processes.Processes.join()
    assert fake.init_process_group.call_args.args == (expected,)
    assert [call.args[0] for call in fake.cuda.set_device.call_args_list] == [gpus - 1][:gpus]
