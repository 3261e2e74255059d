"""PAD with two more parts: the input is repaired, and shared low-rank deltas learn from worst-case substitutions."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Step, Validation, mean_cross_entropy
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.defenses.pad_plus.substitutions import Substituter
from textattack_pad.errors import ResourceError
from textattack_pad.lexicon.synonyms import load_thesaurus
from textattack_pad.networks.tokens import whole_words
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.text import Text, fields

LOG = logging.getLogger(__name__)

CLEAN_TOLERANCE = 0.01
"""The clean accuracy that a part may cost before it is dropped."""
ADVERSARIAL_WEIGHT = 0.5
_REPAIR_CHECK_ROWS = 2000
_DIVERSITY_ROWS = 4
_STRENGTHS = [*((share, 1.0) for share in (1.0, 0.9, 0.8, 0.7, 0.6, 0.45, 0.3)), (0.6, 0.6), (0.3, 0.3), (0.0, 0.0)]
"""Of the deltas and of the plugins. At the last, each member is the base."""


class PADPlus(PAD):
    learning_rate = 1e-3
    epochs = 3
    min_steps = 30
    adapter_rank = 16

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        try:
            thesaurus = load_thesaurus()
        except ResourceError as error:
            thesaurus = None
            LOG.warning("Training on typos only, not on synonyms. %s", error)
        texts = (part for text in examples.texts for part in fields(text))
        vocabulary = whole_words(classifier.tokenizer)
        repairer = Repairer.fit(texts, vocabulary)
        harmless = _harmless_parts(repairer, classifier, examples, held_out)
        classifier.serving = replace(classifier.serving, repairer=harmless)
        self._substitute = Substituter(classifier, thesaurus, harmless or repairer)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """One member, chosen at random, learns from the clean rows and from their worst substitutions."""
        chance, model = random.Random(int(torch.randint(2**31, ()))), classifier.model
        member = chance.choice(self.members(classifier))
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        texts = classifier.prepare(texts)
        inputs = classifier.encoder.pad(classifier.encoder.rows(texts), classifier.device)
        few = {name: rows[:_DIVERSITY_ROWS] for name, rows in inputs.items()}

        # One backward pass over the clean rows serves both to learn from them and to choose the substitutions.
        embed = member.get_input_embeddings()
        embeddings = embed(inputs.pop("input_ids"))
        with mixed_precision(classifier.device):
            logits = member(inputs_embeds=embeddings, **inputs).logits[None]
        clean = mean_cross_entropy(logits, labels)
        slope, *gradients = torch.autograd.grad(clean, [embeddings, *weights], materialize_grads=True)
        linear = torch.stack([(w * gradient).sum() for w, gradient in zip(weights, gradients, strict=True)]).sum()
        clean = clean.detach() + linear - linear.detach()  # the same value and gradient, without a second pass

        attacked = classifier.encode(self._substitute(texts, embeddings, slope, embed, chance))
        with mixed_precision(classifier.device):
            adversarial = mean_cross_entropy(member(**attacked).logits[None], labels)
        reward, volume = self.diversity_reward(model.member_attention(few), few["attention_mask"])
        cross_entropy = torch.lerp(clean, adversarial, ADVERSARIAL_WEIGHT)
        return Step(cross_entropy - reward, logits, cross_entropy.item(), volume)

    def merit(self, validation: Validation) -> float:
        """The last checkpoint is kept: clean accuracy would favour the least hardened. `after_training` guards it."""
        return 0.0

    def after_training(self, classifier: TorchClassifier, held_out: Examples) -> None:
        """Weaken the shared deltas, and if need be the plugins, until clean accuracy is back within the tolerance."""
        before, model = _right(classifier.undefended(), held_out), classifier.model
        deltas = [delta.get_parameter("up") for delta in model.get_submodule("adapter").children()]
        parts = [deltas, list(model.get_submodule("plugins").parameters())]
        trained = [[weight.detach().clone() for weight in part] for part in parts]
        for strengths in _STRENGTHS:
            for strength, part, full in zip(strengths, parts, trained, strict=True):
                for weight, values in zip(part, full, strict=True):
                    weight.detach().copy_(strength * values)
            if _is_harmless(before, _right(classifier, held_out), len(held_out)):
                break
        if strengths != _STRENGTHS[0]:
            LOG.warning(
                "Training cost clean accuracy, so the deltas are kept at %.0f%% strength and the plugins at %.0f%%.",
                *(100 * strength for strength in strengths),
            )


def _right(classifier: TorchClassifier, examples: Examples) -> set[int]:
    guesses = classifier.predict(examples.texts)
    return {row for row, label in enumerate(examples.labels) if guesses[row] == label}


def _is_harmless(right_before: set[int], right_after: set[int], rows: int) -> bool:
    """Whether the rows lost are within the tolerance, give or take one standard error."""
    return len(right_before) - len(right_after) - len(right_before ^ right_after) ** 0.5 <= CLEAN_TOLERANCE * rows


def _harmless_parts(repairer: Repairer, classifier: TorchClassifier, *sets: Examples) -> Repairer | None:
    """The repair, less any part that costs the base clean accuracy on the user's rows."""
    texts = [text for examples in sets for text in examples.texts[:_REPAIR_CHECK_ROWS]]
    labels = [label for examples in sets for label in examples.labels[:_REPAIR_CHECK_ROWS]]
    base, repaired = classifier.undefended(), classifier.undefended()
    candidates = {"Spelling repair": repairer, "Character folding": repairer.with_parts(spelling=False)}
    for part, candidate in candidates.items():
        repaired.serving = replace(repaired.serving, repairer=candidate)
        changed = [index for index, text in enumerate(repaired.prepare(texts)) if text != texts[index]]
        before, after = (
            sum(
                guess == labels[index]
                for index, guess in zip(changed, model.predict(texts[i] for i in changed), strict=True)
            )
            for model in (base, repaired)
        )
        if before - after <= max(1, CLEAN_TOLERANCE / 2 * len(texts)):
            return candidate
        LOG.warning("%s costs clean accuracy on your data, so it is left out.", part)
    return None
