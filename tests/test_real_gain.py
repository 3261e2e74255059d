import pytest

from textattack_pad import evaluate, train


@pytest.mark.real
def test_hardening_a_real_encoder_gains_in_the_worst_case(tmp_path):
    base, hardened = tmp_path / "base", tmp_path / "hardened"
    train("google/bert_uncased_L-2_H-128_A-2", "sample:train", base, defense="none", epochs=6)
    train(base, "sample:train", hardened)
    options = {"attacks": ["viper", "deepwordbug"], "num_examples": 40, "min_similarity": -1, "worst_case_only": True}
    evaluation = evaluate(hardened, "sample:test", tmp_path / "report", **options)
    gains = [result for result in evaluation.results if result.gain is not None]
    assert len(gains) == 3 and all(result.gain > 0.15 and result.p_value < 0.05 for result in gains)
    assert evaluation.models[1].accuracy > evaluation.models[0].accuracy - 0.06
