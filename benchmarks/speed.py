"""A three-member PAD ensemble against its peers, side by side: the tables of docs/speed.md.

Needs the benchmark extra and an idle machine. Where a peer runs the base, one pass is timed and counted three times.
"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import speed_peers
import torch
from measure import process_cost, timed
from workspace import SST2, Task, Workspace, argument_parser

from textattack_pad import PADEnsemble, PADModelWrapper, PADTrainer, build_attack, load
from textattack_pad.attacks import bert_attack
from textattack_pad.attacks.parts import meaning, paraphraser
from textattack_pad.data import Examples, iter_texts, read_examples
from textattack_pad.defenses.defense import accuracy
from textattack_pad.evaluation.attempts import Assault
from textattack_pad.evaluation.subjects import Subject
from textattack_pad.host import textattack
from textattack_pad.registry import ATTACKS
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import float_kernel, half_dtype
from textattack_pad.text import Text
from textattack_pad.wrappers import textattack_dataset

PASSES = 3
MAX_LENGTH = 256
TASKS = {
    "distilbert": SST2,
    "bert": Task(
        "mr-bert-brief",
        "mr",
        "google-bert/bert-base-uncased",
        {"num_examples": 1000, "epochs": 2, "max_length": 512},
        {"num_examples": 640, "epochs": 1},
    ),
}
_BASE_ALONE = """
import json, sys, torch, transformers
model = transformers.AutoModelForSequenceClassification.from_pretrained(sys.argv[1])
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
texts = sorted((json.loads(line)["text"] for line in open(sys.argv[2])), key=len)
with torch.inference_mode():
    for start in range(0, len(texts), 32):
        inputs = tokenizer(texts[start : start + 32], padding=True, return_tensors="pt")
        print([model(**inputs).logits.argmax(-1) for _ in range(3)])
"""

Row = dict[str, str]


def same(first: Sequence[int], second: Sequence[int]) -> str:
    return f"{100 * sum(a == b for a, b in zip(first, second, strict=True)) / len(first):.1f}%"


@dataclass
class Bench:
    space: Workspace
    task: Task
    folder: str
    bulk_reviews: int
    attacked_rows: int
    training_rows: int

    @cached_property
    def classifier(self) -> TorchClassifier:
        return load(self.folder, max_length=MAX_LENGTH)

    @cached_property
    def test_rows(self) -> Examples:
        return read_examples(self.space.data(self.task.data, "test"), self.classifier.label_names)

    def texts(self, data: str, count: int) -> list[Text]:
        texts = list(dict.fromkeys(iter_texts(self.space.data(data, "test"))))
        return [texts[i] for i in torch.randperm(len(texts), generator=torch.Generator().manual_seed(1))[:count]]

    def inputs(self) -> Iterator[tuple[str, list[Text]]]:
        for kind, data in {"sentences": "mr", "pairs": "snli", "reviews": "imdb"}.items():
            for count in (1, 32, self.bulk_reviews if data == "imdb" else 1000):
                yield kind, self.texts(data, count)

    def predict(self) -> Iterator[Row]:
        onnx = self.space.folder / self.task.name / "onnx"
        ways = speed_peers.predictors(self.space.base(self.task), MAX_LENGTH, onnx)
        ways |= {
            f"our {p}": TorchClassifier(self.classifier.model, p, MAX_LENGTH).predict for p in ("auto", "int8", "fp32")
        }
        for kind, texts in self.inputs():
            seconds, labels = {}, {}
            repeats = 9 if len(texts) == 1 else 3 if len(texts) == 32 and kind != "reviews" else 1
            for way, predict in ways.items():
                predict(texts[:2])
                seconds[way], labels[way] = timed(partial(predict, texts), repeats)
            peer = PASSES * min(seconds["transformers"], seconds["onnx"])
            int8 = PASSES * seconds["onnx int8"] / seconds["our int8"]
            yield {
                "input": f"{len(texts)} {kind}",
                **{way: f"{len(texts) / (s if 'our' in way else PASSES * s):.1f}/s" for way, s in seconds.items()},
                "default": f"{peer / seconds['our auto']:.2f}x, {same(labels['our auto'], labels['our fp32'])} same",
                "int8": f"{int8:.2f}x, {same(labels['our int8'], labels['our fp32'])} same",
                "fp32": f"{peer / seconds['our fp32']:.2f}x",
            }

    def wrapper(self) -> Iterator[Row]:
        """As the stock command calls it: 32 texts at a time, so more texts than that add nothing."""
        ours = PADModelWrapper(self.classifier)
        peer = textattack.models.wrappers.HuggingFaceModelWrapper(self.classifier.model.base, self.classifier.tokenizer)
        for kind, texts in self.inputs():
            if len(texts) <= 32:
                ours(texts[:1]), peer(texts[:1])
                own, other = (timed(partial(call, texts), 3 if len(texts) == 1 else 1)[0] for call in (ours, peer))
                yield {
                    "input": f"{len(texts)} {kind}",
                    "ours": f"{len(texts) / own:.1f}/s",
                    "ratio": f"{PASSES * other / own:.1f}x",
                }

    def attacks(self) -> Iterator[Row]:
        rows = self.test_rows.sample(self.attacked_rows, 1)
        victim = speed_peers.PaddedMembers(self.classifier)
        for name in ATTACKS:
            assault = Assault(Subject("pad", self.classifier, "votes"), name, {}, ["adaptive"])
            arguments = textattack.AttackArgs(num_examples=-1, silent=True, disable_stdout=True)
            attacker = textattack.Attacker(build_attack(name, victim), textattack_dataset(rows), arguments)
            _forget_candidates()
            own, attempts = timed(
                lambda a=assault: [a.attempts(*row)[0] for row in zip(rows.rows, rows.texts, rows.labels, strict=True)]
            )
            _forget_candidates()
            other, results = timed(attacker.attack_dataset)
            broken = sum(isinstance(result, textattack.attack_results.SuccessfulAttackResult) for result in results)
            successes = f"{sum(attempt.outcome == 'success' for attempt in attempts)} and {broken} of {len(rows)}"
            yield {
                "attack": name,
                "ours": f"{own / len(rows):.2f} s/row",
                "ratio": f"{other / own:.2f}x",
                "successes": successes,
            }

    def training(self) -> Iterator[Row]:
        """One epoch from the same start. Our time includes the warm-up and the validations."""
        rows = read_examples(self.space.data(self.task.data, "train"), self.classifier.label_names)
        rows, held_out = rows.sample(self.training_rows + 60, 1).split(60, 0)
        for way in ("plain loop", "ours"):
            torch.manual_seed(0)
            classifier = TorchClassifier(PADEnsemble.from_base(self.space.base(self.task)))
            train = partial(speed_peers.plain_training, classifier, rows.texts, rows.labels)
            if way == "ours":
                arguments = textattack.TrainingArgs(num_epochs=1, learning_rate=1e-3, per_device_train_batch_size=32)
                data = {"train_dataset": textattack_dataset(rows), "eval_dataset": textattack_dataset(held_out)}
                train = PADTrainer(PADModelWrapper(classifier), training_args=arguments, **data).fit
            seconds, _ = timed(train)
            share = accuracy(classifier, self.test_rows.texts, self.test_rows.labels)
            yield {"training": way, "speed": f"{len(rows) / seconds:.1f} rows/s", "accuracy": f"{share:.1%}"}

    def command(self) -> Iterator[Row]:
        """Whole processes, start-up included."""
        file = self.space.folder / "speed-texts.jsonl"
        for count in (1, 1000):
            file.write_text("".join(json.dumps({"text": text}) + "\n" for text in self.texts("mr", count)))
            ours = process_cost("-m", "textattack_pad", "predict", self.folder, "--dataset", str(file))
            peer = process_cost("-c", _BASE_ALONE, self.space.base(self.task), str(file))
            yield {
                "command": f"{count} sentences",
                "seconds": f"{ours[0]:.1f} against {peer[0]:.1f}",
                "peak MB": f"{ours[1]:.0f} against {peer[1]:.0f}, {ours[1] / peer[1]:.2f}x",
            }

    def limit(self) -> Iterator[Row]:
        """The share of `predict`'s time that its matrix products would take alone, at their best speed."""
        config, texts = self.classifier.model.base.config, self.texts("mr", 500)
        width, dtype = config.hidden_size, half_dtype(self.classifier.device)
        kernel, x = float_kernel(torch.randn(4 * width, width), None, dtype), torch.randn(1024, width, dtype=dtype)
        per_product = timed(partial(kernel, x), 50)[0] / (1024 * 4 * width**2)
        self.classifier.predict(texts)
        seconds, logits = timed(lambda: self.classifier.member_logits(texts, "auto", until_decided=True))
        lengths = torch.tensor([len(row["input_ids"]) for row in self.classifier.encoder.rows(texts)])
        tokens = int((~logits[..., 0].isnan() * lengths).sum())
        products = tokens * width**2 * (12 * (config.num_hidden_layers - 1) + 2)
        yield {"GFLOP/s": f"{2e-9 / per_product:.0f}", "share of the limit": f"{products * per_product / seconds:.0%}"}

    def pad_plus(self) -> Iterator[Row]:
        texts = self.texts("mr", 1032)
        for folder in (self.folder, self.space.model(self.task, "pad-plus")):
            classifier = load(folder)
            classifier.predict(texts[1000:])
            yield {"model": folder, "speed": f"{1000 / timed(partial(classifier.predict, texts[:1000]))[0]:.0f}/s"}


def _forget_candidates() -> None:
    """So that the second to run doesn't inherit the first one's work."""
    for cached in (
        meaning.embedding,
        meaning.entailment,
        paraphraser.paraphrases,
        bert_attack._predictions,
        bert_attack._proposals,
    ):
        cached.cache_clear()


PARTS = ("predict", "wrapper", "attacks", "training", "command", "limit")

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--parts", nargs="*", choices=(*PARTS, "pad_plus"), default=PARTS)
    parser.add_argument("--bulk-reviews", type=int, default=1000, help="how many IMDB reviews make the largest input")
    parser.add_argument("--attacked-rows", type=int, default=20)
    parser.add_argument("--training-rows", type=int, default=640)
    options = parser.parse_args()
    workspace = Workspace(options.work, options.data_dir)
    folders = {name: workspace.model(TASKS[name], "pad") for name in options.models}
    print(f"{os.cpu_count()} cores, {torch.get_num_threads()} threads")
    for model, model_folder in folders.items():
        bench = Bench(
            workspace, TASKS[model], model_folder, options.bulk_reviews, options.attacked_rows, options.training_rows
        )
        for part in options.parts:
            for row in getattr(bench, part)():
                print(model, part, *(f"{name}: {value}" for name, value in row.items()), sep=" | ", flush=True)
