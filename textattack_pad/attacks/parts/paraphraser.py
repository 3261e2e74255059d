"""Paraphrases steered toward SCPN's ten syntactic templates, by an instruction and a forced opening.

Left to itself a generator copies most of the sentence. So further drafts forbid some of its words, as in Hu et al.,
"ParaBank", AAAI 2019.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
import transformers

from textattack_pad.attacks.parts.helper_models import helper_model


class Template(NamedTuple):
    name: str
    opening: str
    favoured: str = ""
    """A word that gets a bonus until it has been written."""


TEMPLATES = (
    Template("plain statement", ""),
    Template("bare predicate", "Seems"),
    Template("bare noun phrase", "A"),
    Template("lone subordinate clause", "Because"),
    Template("two clauses with a conjunction", "It", favoured="and"),
    Template("list marker and predicate", "- Is"),
    Template("wh-question", "Why"),
    Template("fronted prepositional phrase", "In"),
    Template("fronted adverb", "Actually,"),
    Template("fronted subordinate clause", "When"),
)
_FAVOUR = 3.0
_INSTRUCTION = "Paraphrase this sentence: "


class _SteerToTemplates(transformers.LogitsProcessor):
    def __init__(self, tokenizer: Any, prompt_length: int) -> None:
        self.openings = [tokenizer.encode(t.opening, add_special_tokens=False) for t in TEMPLATES]
        self.favoured = [t.favoured and tokenizer.encode(" " + t.favoured, add_special_tokens=False) for t in TEMPLATES]
        self.prompt_length = prompt_length

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        step = input_ids.shape[1] - self.prompt_length
        for row, (opening, favoured) in enumerate(zip(self.openings, self.favoured, strict=True)):
            if step < len(opening):
                scores[row] = -torch.inf
                scores[row, opening[step]] = 0
            elif favoured and favoured[0] not in input_ids[row, self.prompt_length :]:
                scores[row, favoured[0]] += _FAVOUR
        return scores


class _Forbid(transformers.LogitsProcessor):
    """Each row may not start any of its words."""

    def __init__(self, tokenizer: Any, words: Sequence[Sequence[str]]) -> None:
        self.ids = [[token for word in row for token in _starts(tokenizer, word)] for row in words]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        for row, ids in enumerate(self.ids):
            scores[row, ids] = -torch.inf
        return scores


def _starts(tokenizer: Any, word: str) -> list[int]:
    """The first token of a word in each case, not counting a token that is only the space before it."""
    spellings = (tokenizer.encode(f" {form}", add_special_tokens=False) for form in (word, word.lower(), word.title()))
    return [token for ids in spellings for token in [t for t in ids if tokenizer.decode(t).strip()][:1]]


class _AnyGenerator:
    """Stands in for an `Auto` class, and loads an encoder-decoder or a decoder-only model."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        is_seq2seq = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).is_encoder_decoder
        auto_class = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModelForCausalLM
        return auto_class.from_pretrained(name, **options)


def load_generator(name: str) -> tuple[Any, Any]:
    return helper_model(_AnyGenerator, name, "--paraphraser")


@lru_cache(1024)
@torch.inference_mode()
def paraphrases(name: str, sentence: str, forbidden: tuple[tuple[str, ...], ...] = ()) -> list[str]:
    """One greedy paraphrase for each template, without that template's `forbidden` words."""
    model, tokenizer = load_generator(name)
    prompt = _INSTRUCTION + sentence
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": prompt}]
        ids = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt").to(model.device)
    else:
        ids = tokenizer(prompt, return_tensors="pt").input_ids.to(model.device)
    inputs = {"input_ids": ids.repeat(len(TEMPLATES), 1)}
    inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
    prompt_length = ids.shape[1]
    if model.config.is_encoder_decoder:  # the templates share one pass of the encoder
        encoded = model.get_encoder()(input_ids=ids, return_dict=True)
        encoded.last_hidden_state = encoded.last_hidden_state.repeat(len(TEMPLATES), 1, 1)
        inputs["encoder_outputs"], prompt_length = encoded, 1
    generated = model.generate(
        **inputs,
        max_new_tokens=len(tokenizer.tokenize(sentence)) + 12,
        do_sample=False,
        num_beams=1,
        logits_processor=[_Forbid(tokenizer, forbidden), _SteerToTemplates(tokenizer, prompt_length)],
        pad_token_id=tokenizer.pad_token_id if tokenizer.pad_token_id is not None else tokenizer.eos_token_id,
    )
    texts = tokenizer.batch_decode(generated[:, prompt_length:], skip_special_tokens=True)
    return [text.strip().partition("\n")[0] or sentence for text in texts]
