"""`evaluate`: attack models on the same rows, and write the results."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from textattack_pad.attacks import AttackSpec
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.data import Source
from textattack_pad.evaluation import format_1, plan, record
from textattack_pad.evaluation.attempts import attack_rows
from textattack_pad.evaluation.clean import CleanAnswers, model_result
from textattack_pad.evaluation.findings import findings, verdict
from textattack_pad.evaluation.gate import Floors, failures, read_floors, require_planned
from textattack_pad.evaluation.journal import JOURNAL_FOLDER, Journal
from textattack_pad.evaluation.judge import load_judge
from textattack_pad.evaluation.names import short_names, way_to
from textattack_pad.evaluation.searches import Searcher, require_unchanged
from textattack_pad.evaluation.statistics import summarize
from textattack_pad.evaluation.subjects import Models, Trial, load_subjects, named, plan_trials
from textattack_pad.models.head import Thresholds
from textattack_pad.networks.pretrained import best_device
from textattack_pad.processes import Processes
from textattack_pad.reports.evaluation import evaluation_page
from textattack_pad.results import Attempt, Evaluation, ModelResult
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.settings.common import require_choice, require_range
from textattack_pad.settings.evaluation import DEFAULT_JUDGE, EVALUATION_ROWS, NO_JUDGE, clean_row_count
from textattack_pad.storage.outputs import FolderKind, Output, claim
from textattack_pad.validity import data_notes, require_better_than_chance

LOG = logging.getLogger(__name__)

_EVALUATION = FolderKind("an evaluation", JOURNAL_FOLDER)


def evaluate(
    models: Models,
    dataset: Source,
    output: str | Path,
    *,
    attacks: AttackSpec | Sequence[AttackSpec] = (),
    num_examples: int | None = EVALUATION_ROWS,
    clean_examples: int | None = None,
    catch: str | int | None = None,
    threshold: Thresholds | None = None,
    label_names: Sequence[str] | None = None,
    judge: Any = DEFAULT_JUDGE,
    fail_under: Floors = (),
    max_length: int | None = None,
    precision: str = "auto",
    device: str | None = None,
    worst_case_only: bool = False,
    **options: Any,
) -> Evaluation:
    """Write `summary.json`, `examples.jsonl` and `report.html` to `output`. `options` are `AttackSettings` fields.

    Called again on the same folder, it keeps what is finished, so a run can be resumed, or extended with more rows,
    attacks or models.

    Args:
        models: Anything that `load` takes, a list of such models, or a mapping from names to them.
        attacks: Names, `"textattack:NAME"`, or recipe classes.
        clean_examples: How many rows the clean figures rest on.
        catch: The label that attackers want to escape. Only its rows are attacked. By default the model's own, if any.
        threshold, label_names, device: As in `load`.
        judge: An inference model, a function that says whether a changed text (its second argument) keeps the meaning
            of the original, or "none".
        fail_under: Floors in percent, for all attacks together or by attack. Missed ones are listed in `failures`.
        worst_case_only: Gives the same worst case sooner, by dropping a row's views once they can't change it.
    """
    settings, floors, given = AttackSettings(**options), read_floors(fail_under), named(models)
    asked = plan.recipes([attacks] if isinstance(attacks, str | type) else list(attacks))
    require_range("num_examples", num_examples, 1)
    require_range("clean_examples", clean_examples, 1)
    require_choice("precision", precision, ("auto", "fp32"))
    processes = Processes.join()
    inputs = [*given.values(), dataset, *settings.synonyms, settings.vectors, settings.wordnet, judge]
    with claim(output, _EVALUATION, inputs, processes=processes) as folder:
        journal = Journal(folder.path)
        subjects, catch = load_subjects(
            given, catch, threshold, label_names=label_names, precision=precision, device=device
        )
        trials = plan_trials(subjects, dataset, catch, max_length, settings.seed)
        recipes = plan.planned(asked, [trial.classifier for trial in trials])
        require_planned(floors, recipes)
        conditions = record.conditions(settings, precision)
        _take_up(journal, trials, conditions)

        chosen_judge = load_judge(judge) if any(recipe.judged for recipe in recipes.values()) else None
        groups = [
            [
                Searcher(t, name, recipe, settings, journal, chosen_judge)
                for t in trials
                if not plan.obstacle(recipe, t.classifier)
            ]
            for name, recipe in recipes.items()
        ]
        rows = trials[0].attacked(num_examples)
        for note in data_notes(rows, trials[0].classifier):
            LOG.warning(note)
        clean = _clean_results(trials, clean_examples or clean_row_count(len(rows)), recipes, journal)

        processes.wait_for_all()  # each has read the journal before the first may rewrite it
        if processes.rank == 0:
            journal.save_manifest()
        processes.wait_for_all()
        journal.start()
        attempts = attack_rows([group for group in groups if group], num_examples, worst_case_only, processes)

        chosen = record.data_settings(dataset) | {
            "attacks": list(recipes),
            "num_examples": num_examples,
            "clean_examples": clean[0].rows,
            "catch": clean[0].catch,
            "judge": chosen_judge.name if chosen_judge else NO_JUDGE,
            "fail_under": floors,
            "worst_case_only": worst_case_only,
        }
        run = record.run_record(trials, rows.rows, chosen | conditions, best_device(device).type)
        evaluation = _concluded(attempts, clean, floors, run)
        if processes.rank == 0:
            _write(folder, evaluation, attempts)
    return evaluation


def _take_up(journal: Journal, trials: Sequence[Trial], conditions: Mapping[str, Any]) -> None:
    """Make sure that what the folder holds belongs to this run."""
    subjects = [trial.subject for trial in trials]
    journal.require(conditions, record.data_fingerprints(trials), {s.name: s.identity for s in subjects})
    by_key = {trial.key: trial for trial in [*trials, *map(Trial.uncut, trials)]}
    for trial in by_key.values():
        format_1.take_up(journal, trial)
        require_unchanged(trial, journal)
    ways = {subject.name: way_to(subject.location, journal.output) for subject in subjects}
    journal.manifest["locations"] = {name: way for name, way in ways.items() if way}


def _clean_results(
    trials: Sequence[Trial], count: int, recipes: Mapping[str, type[Recipe]], journal: Journal
) -> list[ModelResult]:
    names = short_names({t.subject.name: t.subject.base.name if t.subject.base else None for t in trials})
    answers, results = {}, []
    for trial in trials:
        subject = trial.subject
        answers[subject] = own = CleanAnswers.of(trial, count, journal)
        if not trial.classifier.serving.threshold:  # a threshold may trade any amount of accuracy for recall
            require_better_than_chance(float(own.right.mean()), own.rows)
        not_tried = {name: why for name, recipe in recipes.items() if (why := plan.obstacle(recipe, trial.classifier))}
        base = answers[subject.base] if subject.base else None
        results.append(model_result(trial, own, base, names[subject.name], not_tried))
    return results


def _concluded(
    attempts: Sequence[Attempt], models: list[ModelResult], floors: Mapping[str, float], run: dict[str, Any]
) -> Evaluation:
    results = summarize(attempts, models)
    own = {model.model: [result for result in results if result.model == model.model] for model in models}
    names, bases = {model.model: model.short_name for model in models}, {model.base for model in models}
    return Evaluation(
        results=results,
        findings=[line for model in models for line in findings(model, own[model.model], names)],
        run=run,
        verdicts={model.model: verdict(model, own[model.model], names) for model in models},
        models=models,
        failures=[line for m in models if m.model not in bases for line in failures(floors, m, own[m.model])],
    )


def _write(folder: Output, evaluation: Evaluation, attempts: Sequence[Attempt]) -> None:
    files = {
        "examples.jsonl": "".join(json.dumps(vars(attempt)) + "\n" for attempt in attempts),
        "summary.json": json.dumps(asdict(evaluation), indent=2) + "\n",
        "report.html": evaluation_page(evaluation, attempts),
    }
    with folder.draft() as draft:
        for name, content in files.items():
            (draft / name).write_text(content, encoding="utf-8", errors="backslashreplace")
