import json

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import FAMILIES, TEXTS, tiny_classifier
from textattack_pad import PADEnsemble, PADError, PADModelWrapper, PADTrainer, load, train
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.none import FineTuning
from textattack_pad.host import textattack
from textattack_pad.training.batches import shuffled_batches
from textattack_pad.training.loop import Loop
from textattack_pad.training.rows import split_rows
from textattack_pad.wrappers import textattack_dataset


@pytest.mark.parametrize("family", FAMILIES)
def test_the_trainer_moves_the_plugins_and_not_one_bit_of_the_base(family, reviews, tmp_path):
    base, tokenizer = tiny_classifier(family)
    ensemble = PADEnsemble.from_base(base, tokenizer=tokenizer)
    before = {name: weight.clone() for name, weight in ensemble.state_dict().items()}
    arguments = textattack.TrainingArgs(num_epochs=1, gradient_accumulation_steps=3, output_dir=tmp_path)
    rows = textattack_dataset(read_examples(reviews).sample(20, 0))
    trainer = PADTrainer(PADModelWrapper(ensemble), train_dataset=rows, training_args=arguments, diversity_weight=0)
    assert isinstance(trainer, textattack.Trainer)
    trainer.train()  # 18 rows don't fill one group of 3 x 8, which must still be stepped
    changed = {name for name, weight in ensemble.state_dict().items() if not weight.equal(before[name])}
    assert changed >= {name for name in before if name.startswith("plugins") and name.endswith("weight")}
    assert not any(name.startswith("base") for name in changed)
    assert all(map(torch.equal, base.parameters(), tiny_classifier(family)[0].parameters(), strict=True))
    assert (
        PADEnsemble.from_pretrained(tmp_path / "best_model", base=base)
        .plugins[0]
        .key.weight.equal(ensemble.plugins[0].key.weight)
    )


@pytest.mark.parametrize("measure", ["det", "logdet"])
def test_the_diversity_weight_makes_members_diverse(trained_base, reviews, tmp_path, measure):
    options = {"defense": "pad", "epochs": 4, "diversity_measure": measure}
    without = train(trained_base, reviews, tmp_path / "without", diversity_weight=0, **options)
    result = train(trained_base, reviews, tmp_path / "with", **options)
    assert result.diversity > 10 * without.diversity
    assert (result.train_rows, result.validation_rows, result.base_accuracy, result.accuracy) == (144, 16, 1, 1)


def test_none_makes_a_classifier_from_an_encoder(reviews, tmp_path):
    model, tokenizer = tiny_classifier(labels="abc")
    model.base_model.save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")
    options = {"defense": "none", "epochs": 25, "learning_rate": 3e-3, "catch": "negative", "threshold": 0.4}
    result = train(tmp_path / "encoder", reviews, tmp_path / "out", **options)
    assert result.accuracy == 1 and result.base_accuracy is None
    assert transformers.AutoConfig.from_pretrained(tmp_path / "out").id2label == {0: "negative", 1: "positive"}
    train(tmp_path / "out", reviews, tmp_path / "hardened", defense="pad", epochs=1, diversity_weight=0)
    for folder in ("out", "hardened"):
        serving = load(tmp_path / folder).serving
        assert (serving.catch, serving.threshold) == ("negative", {"negative": 0.4})


def test_the_best_checkpoint_is_kept(trained_base, reviews, tmp_path, monkeypatch):
    scores, seen = iter([0.1, 0.9, 0.2, 0.3]), []

    def scripted_merit(defense, classifier, held_out):
        seen.append(classifier.member_logits(TEXTS))
        return next(scores)

    monkeypatch.setattr(FineTuning, "merit", scripted_merit)
    train(trained_base, reviews, tmp_path, defense="none", epochs=1, batch_size=36, learning_rate=1e-3)
    assert not torch.allclose(seen[1], seen[3])
    torch.testing.assert_close(load(tmp_path).member_logits(TEXTS), seen[1])


def test_a_subclass_of_the_trainer_is_asked_through_textattacks_hooks(tiny_base):
    class Frozen(PADTrainer):
        def training_step(self, model, tokenizer, batch):
            loss, predictions, labels = super().training_step(model, tokenizer, batch)
            shapes.append((predictions.shape, labels.shape))
            return 0 * loss, predictions, labels

    ensemble, shapes = PADEnsemble.from_base(tiny_base), []
    before = ensemble.identity()
    rows = textattack.datasets.Dataset([("good", 1), ("dull", 0)] * 5)
    arguments = textattack.TrainingArgs(num_epochs=1, weight_decay=0.0)
    Frozen(PADModelWrapper(ensemble), train_dataset=rows, training_args=arguments, diversity_weight=0).fit()
    assert sorted(shapes) == [((1,), (1,)), ((8,), (8,))] and ensemble.identity() == before


@given(st.lists(st.integers(0, 3), min_size=2, max_size=300), st.integers(0, 9))
def test_the_validation_rows_have_each_classes_share(labels, seed):
    examples = Examples([str(row) for row in range(len(labels))], labels, tuple("abcd"))
    rest, held_out = split_rows(examples, seed)
    assert sorted(rest.rows + held_out.rows) == examples.rows and len(held_out) == -(-len(labels) // 10)
    for label in range(4):
        assert abs(held_out.labels.count(label) - labels.count(label) * len(held_out) / len(labels)) <= 1


@pytest.mark.parametrize("defense", ["pad", "pad-plus", "shield", "none"])
def test_an_interrupted_run_resumes_to_the_same_weights(defense, trained_base, reviews, tmp_path, monkeypatch):
    options = {"defense": defense, "epochs": 2}
    train(trained_base, reviews, tmp_path / "straight", **options)
    real_step, calls = Loop.loss, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return real_step(*arguments)

    monkeypatch.setattr(Loop, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(trained_base, reviews, tmp_path / "resumed", **options)
    with pytest.raises(PADError, match="unfinished run"):
        train(trained_base, reviews, tmp_path / "resumed", seed=1, **options)
    train(trained_base, reviews, tmp_path / "resumed", **options)
    assert len(calls) == 8 + 4
    assert load(tmp_path / "resumed").identity() == load(tmp_path / "straight").identity()
    assert {path.name for path in tmp_path.iterdir()} == {"straight", "resumed"}


def test_labels_in_the_wrong_order_are_called_out(trained_base, reviews, tmp_path):
    rows = [json.loads(line) for line in reviews.read_text().splitlines()]
    swapped = tmp_path / "swapped.jsonl"
    swapped.write_text("".join(json.dumps(row | {"label": int(row["label"] == "negative")}) + "\n" for row in rows))
    with pytest.raises(PADError, match="below chance"):
        train(trained_base, swapped, tmp_path / "out")


@given(st.lists(st.integers(1, 300), max_size=400), st.integers(1, 40), st.integers(0, 9))
def test_batches_hold_every_row_once(lengths, size, seed):
    batches = shuffled_batches(lengths, size, seed)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)
