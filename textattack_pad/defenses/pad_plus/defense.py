"""PAD with three more parts: an input repair, low-rank deltas that learn from attacked rows, and a word scorer."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from textattack_pad.data import Examples, Source
from textattack_pad.defenses.defense import Step
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.defenses.pad.model import PADEnsemble
from textattack_pad.defenses.pad_plus import guards
from textattack_pad.defenses.pad_plus.filler import Filler
from textattack_pad.defenses.pad_plus.remarks import repair_remarks, scorer_remarks
from textattack_pad.defenses.pad_plus.scorer_budget import Mixtures, obstacle
from textattack_pad.defenses.pad_plus.scorer_training import trained_scorer
from textattack_pad.defenses.pad_plus.substitutions import Substituter
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.errors import ResourceError
from textattack_pad.lexicon.synonym_lists import Synonyms, merged, read_synonyms
from textattack_pad.lexicon.synonym_table import counter_fitted_synonyms, wordnet_synonyms
from textattack_pad.lexicon.synonyms import load_thesaurus
from textattack_pad.networks.defended_model import load_undefended
from textattack_pad.networks.tokens import whole_words
from textattack_pad.repair import Repairer
from textattack_pad.runtime import fast
from textattack_pad.runtime.backprop import run_members
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.scorer.threat import WORDNET, Threat
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage.outputs import shareable_name
from textattack_pad.text import Text, fields

LOG = logging.getLogger(__name__)

ADAPTER_RANK = 16
ADVERSARIAL_WEIGHT = 0.5
FILLER_WEIGHT = 0.15
_DIVERSITY_ROWS = 2
_OTHER_BUDGETS = (0.5, 1.0, 2.0, 3.0, 5.0)


class PADPlus(PAD):
    learning_rate = 1.5e-3
    min_steps = 30
    takes = ("synonyms", "protect")

    def build(self, model: str, dataset: Source) -> tuple[TorchClassifier, Examples]:
        """By default the plugins go in the last layer, where the members share nearly all of their work."""
        settings = self.settings
        self._lists = [(shareable_name(path), read_synonyms([path])) for path in settings.synonyms]
        base, tokenizer = load_undefended(model)
        layer = getattr(base.config, "num_hidden_layers", 1) - 1 if settings.layer is None else settings.layer
        config = PADConfig(settings.members, layer, settings.max_length, ADAPTER_RANK)
        classifier = self.served(PADEnsemble(base, tokenizer, config)).single_label()
        return classifier, classifier.read_examples(dataset)

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        settings = self.settings
        try:
            thesaurus = load_thesaurus()
            self._lists.insert(0, (WORDNET, wordnet_synonyms()))
        except ResourceError as error:
            thesaurus = None
            LOG.warning("Training on typos only, and on any synonyms that you gave. %s", error)
        if neighbours := counter_fitted_synonyms():
            self._lists.append(("the counter-fitted vectors", neighbours))
        self._synonyms = merged(listed for _, listed in self._lists)
        texts = (" ".join(fields(text)) for text in examples.texts)  # a pair is one row, for the privacy rule
        parts = {"fold": settings.fold, "spelling": settings.spelling}
        fitted = Repairer.fit(texts, whole_words(classifier.tokenizer), settings.protect, **parts)
        repairer = guards.harmless_repair(fitted, classifier, [held_out, examples], settings.max_clean_loss)
        classifier.serving = replace(classifier.serving, repairer=repairer, windows=True)
        if repairer:
            self.tell(repair_remarks(classifier, examples))
        self._substitute = Substituter(classifier, examples, self._synonyms, thesaurus, fitted)
        self._filler = Filler(classifier, examples)

    def synonyms(self) -> Synonyms:
        return self._synonyms

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """The members learn from the clean rows, from their worst substitutions, and from a few rows among filler."""
        chance, model = random.Random(int(torch.randint(2**31, ()))), classifier.model
        members = self.members(classifier)
        if not (fast.covers(model.base) and model.config.layer == model.base.config.num_hidden_layers - 1):
            members = [chance.choice(members)]  # each would cost a pass of its own

        def logits_of(inputs: Mapping[str, Tensor]) -> Tensor:
            with mixed_precision(classifier.device):
                return run_members(model, members, inputs).logits

        prepared, embed = classifier.prepare(texts), members[0].get_input_embeddings()
        inputs = classifier.encoder.pad(classifier.encoder.rows(prepared), classifier.device)
        embeddings = embed(inputs["input_ids"])
        logits = logits_of(inputs | {"inputs_embeds": embeddings})
        clean = classifier.loss(logits, labels) + self.other_labels.drift(logits, texts)
        clean, slope = _with_slope(clean, embeddings, [weight for weight in model.parameters() if weight.requires_grad])

        attacked = self._substitute(prepared, labels.tolist(), embeddings, slope, embed, chance)
        logits = logits_of(classifier.encode(attacked))
        cross_entropy = torch.lerp(clean, classifier.loss(logits, labels), ADVERSARIAL_WEIGHT)
        padded = self._filler_loss(classifier, logits_of, texts, labels, chance)

        few = classifier.encode(texts[:_DIVERSITY_ROWS])
        reward, volume = self.diversity_reward(self.attention(classifier, few), few["attention_mask"])
        return Step(cross_entropy + FILLER_WEIGHT * padded - reward, logits, cross_entropy.item(), volume)

    def _filler_loss(
        self, classifier: TorchClassifier, logits_of: Callable, texts: Sequence[Text], labels: Tensor, chance: Any
    ) -> Tensor | float:
        """A row keeps its label among filler. Filler alone should say no more than how common each class is."""
        rows, padded = self._filler.around(texts, labels.tolist(), chance)
        if not rows:
            return 0.0
        logits = logits_of(classifier.encode([*padded, self._filler.alone(chance)]))
        kept = classifier.loss(logits[:, :-1], labels[rows])
        alone = classifier.loss(logits[:, -1:].expand(-1, len(labels), -1), labels)
        drift = self.other_labels.drift(logits[:, :-1], [texts[row] for row in rows])
        return (len(rows) * (kept + drift) + alone) / (len(rows) + 1)

    def merit(self, classifier: TorchClassifier, held_out: Examples) -> float:
        """The last checkpoint is kept: clean accuracy would favour the least hardened. `finished` guards it."""
        return 0.0

    def finished(self, classifier: TorchClassifier, examples: Examples, yardstick: Yardstick) -> TorchClassifier:
        strengths, verdict = guards.weaken_to_budget(classifier, yardstick, self.settings.max_clean_loss)
        self.findings["strengths"] = strengths._asdict()
        classifier = classifier.with_serving(replace(classifier.serving, calibration=verdict.calibration))
        return self._with_scorer(classifier, examples, yardstick) if self.settings.scorer else classifier

    def _with_scorer(self, classifier: TorchClassifier, examples: Examples, yardstick: Yardstick) -> TorchClassifier:
        budget = self.settings.max_clean_loss
        if not (reason := obstacle(examples, bool(self._synonyms))):
            threat = Threat.of(self._synonyms, tuple(name for name, _ in self._lists), classifier.catch is not None)
            scorer = trained_scorer(classifier, examples, threat, self.settings.seed)
            mixtures = Mixtures(classifier, scorer, yardstick, examples)
            self.findings["budgets"] = offers = mixtures.offers([budget, *_OTHER_BUDGETS])
            if offers:
                self.tell(scorer_remarks(threat, offers, budget))
            if chosen := mixtures.within(budget):
                return classifier.with_serving(chosen.serving)
            reason = f"it certifies hardly any validation row within --max-clean-loss {budget:g}"
        self.tell(f"The word scorer is left out, since {reason}. The model gives no certificates.")
        return classifier


def _with_slope(loss: Tensor, embeddings: Tensor, weights: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """A stand-in for `loss`, and the gradient of `loss` at `embeddings`, from one backward pass.

    That pass uses up the graph, but it also yields each weight's gradient g. The gradient of `sum(weight * g)` is g
    again, so the loop can call `backward` on that sum and get the same result as from `loss`, without a second pass
    through the network. Adding and subtracting constants then gives the sum the value of `loss`.
    """
    slope, *gradients = torch.autograd.grad(loss, [embeddings, *weights], materialize_grads=True)
    replay = torch.stack([(weight * g).sum() for weight, g in zip(weights, gradients, strict=True)]).sum()
    return replay - replay.detach() + loss.detach(), slope
