"""The likelihood analysis against a loop over single sentences, and its memory as sentences are added.

python benchmarks/likelihood_speed.py speed
python benchmarks/likelihood_speed.py memory
"""

import argparse
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import torch

from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.samples import Sample, draw, wordnet_samples
from textattack_pad.analysis.likelihood.scoring import ORIGINAL, score
from textattack_pad.analysis.likelihood.statistics import summarize
from textattack_pad.analysis.likelihood.store import stored_scores
from textattack_pad.settings.likelihood import DEFAULT_BAND, DEFAULT_MODEL, PRECISIONS, Settings


@torch.inference_mode()
def one_at_a_time(stock: LanguageModel, samples: Sequence[Sample]) -> np.ndarray:
    """Two passes of the stock model per sentence. Gives [original and perturbed, sentences, 1 + layers]."""
    rows = []
    for sentence in stock.encode(samples):
        ids, word = torch.tensor([sentence.ids]), slice(sentence.first, sentence.stop)
        for _ in range(2):
            output = stock.model(input_ids=ids, output_attentions=True)
            logits = output.logits[0, word]
            likelihood = logits.softmax(1).gather(1, ids[0, word, None]).mean().item()
            rows.append([likelihood, *torch.cat(output.attentions)[:, :, word, word].mean((1, 2, 3)).tolist()])
            logits[:, stock.tokenizer.all_special_ids] = torch.inf
            ids[0, word] = logits.argmin(1)
    return np.stack([rows[0::2], rows[1::2]])


def batched(model: LanguageModel, samples: Sequence[Sample]) -> np.ndarray:
    """The same figures from the product, which also works out the Mann-Whitney test and evenness."""
    scores = score(model, samples, Settings())
    sides = scores[ORIGINAL], scores[DEFAULT_BAND]
    return np.stack([np.column_stack([side["likelihood"], side["token_attention"]]) for side in sides])


def speed(name: str) -> None:
    samples = draw(wordnet_samples(), 500, seed=0)
    ways: dict[str, Callable[[Sequence[Sample]], np.ndarray]] = {"loop": partial(one_at_a_time, LanguageModel(name))}
    ways |= {precision: partial(batched, LanguageModel(name).accelerate(precision)) for precision in PRECISIONS}
    print(f"{name}, {len(samples)} sentences, {torch.get_num_threads()} thread(s)")
    seconds, results = {}, {}
    for way, run in ways.items():
        run(samples[:8])
        start = time.perf_counter()
        results[way] = run(samples)
        seconds[way] = time.perf_counter() - start
        same = np.isclose(results[way], results["loop"], rtol=0, atol=1e-4).all(axis=(0, 2)).mean()
        print(
            f"{way}: {len(samples) / seconds[way]:.1f} sentences/s, {seconds['loop'] / seconds[way]:.1f}x, "
            f"{same:.1%} of sentences within 1e-4 of the loop"
        )


def peak_megabytes(name: str, samples: Sequence[Sample]) -> float:
    summarize(name, stored_scores(name, samples, Settings(precision="bf16"), None))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB


def memory(name: str) -> None:
    twice = 2 * list(wordnet_samples())
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for count in (2_000, 10_000, 40_000):
            peak = fresh_process.submit(peak_megabytes, name, draw(twice, count, seed=0)).result()
            print(f"{count} sentences: {peak:.0f} MB at the peak", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("speed", "memory"))
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    {"speed": speed, "memory": memory}[arguments.part](arguments.model)
