"""The job of stage 8: gather an experiment's predictions, judge them, and write the three reports."""

from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from phonedist.evaluation.classifying import judge_classifier, true_classes
from phonedist.evaluation.error_rates import error_rates
from phonedist.evaluation.grading import Grades, judge_grader, rater_agreement
from phonedist.evaluation.scales import Scale
from phonedist.evaluation.truth import Truth
from phonedist.kaldi import losses
from phonedist.kaldi.file_names import SCORE_TABLES
from phonedist.kaldi.tables import read_numbers, read_pairs
from phonedist.models.catalogue import read_description
from phonedist.report.html import as_html
from phonedist.report.markdown import as_markdown
from phonedist.report.plots import Scatter, experiment_plots
from phonedist.report.speakers import read_roster
from phonedist.report.tables import sections
from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import read_json, write_json, write_text


def report(sets: dict[str, Path], exp: Path, fresh: list[str], stale: dict[str, str], draft: Path) -> None:
    truths = {name: Truth(data) for name, data in sets.items()}
    results: dict[str, Any] = {
        "synthetic": any((data / "synthetic").exists() for data in sets.values()),
        "sets": {name: _describe_set(exp / "distances" / name, truth) for name, truth in truths.items()},
        "stale": stale,
    }
    scale = None
    for task in ("grade", "l1", "country"):
        found = [place.split("/")[1:] for place in fresh if place.startswith(f"{task}/")]
        models = {system: read_description(exp / task / system / "model") for system, _ in found}
        if not models:
            continue
        tests = {name: {s: exp / task / s / name for s, other in found if other == name} for _, name in found}
        lead = next(iter(models.values()))
        if task == "grade":
            scale = Scale(**lead["notes"]["scale"])
            results[task] = _grade(tests, lead["notes"], scale, truths)
        else:
            if any(model["classes"] != lead["classes"] for model in models.values()):
                raise UserError(f"the models in {exp / task} have different classes. Train them again together.")
            results[task] = _classify(task, tests, lead, scale, truths)
        for part in ("curve", "cross_validation"):
            results[task][part] = {s: model["notes"][part] for s, model in models.items() if part in model["notes"]}
    errors = {name: read_numbers(exp / "text" / name / "errors") for name in sets if f"text/{name}" in fresh}
    results["recognition"] = {name: error_rates(found, truths[name], scale) for name, found in errors.items() if found}
    results |= _siamese(exp, fresh, truths)
    write_json(draft / "results.json", results)
    write_text(draft / "RESULTS.md", as_markdown(sections(results)))
    _write_page(results, exp, truths, draft)


def _write_page(results: dict[str, Any], exp: Path, truths: dict[str, Truth], draft: Path) -> None:
    """Its speakers are those of the leading system of the first task."""
    task = next((task for task in ("grade", "l1", "country") if task in results), "")
    tests, rosters, scatters = results.get(task, {}).get("tests", {}), {}, dict[str, Scatter]()
    for name, systems in tests.items():
        lead, human = next(iter(systems)), truths[name].speaker_scores()
        rosters[name] = read_roster(exp / task / lead / name)
        if known := [one for one in rosters[name].assessments if one.speaker in human and one.score is not None]:
            scatters[f"{lead} on {name}"] = (
                [human[one.speaker] for one in known],
                [one.score or 0 for one in known],
            )
    scale, plots = results.get("grade", {}).get("scale"), experiment_plots(results, scatters)
    title = "phonedist results" + " on synthetic speech" * results["synthetic"]
    write_text(draft / "report.html", as_html(title, "", rosters, scale, sections(results), plots))


def _describe_set(distances: Path, truth: Truth) -> dict[str, Any]:
    speakers = pl.read_ipc(distances / "aligned" / "speakers.arrow")
    lost = losses.read_losses(distances)
    absent = losses.lost_speakers(lost, speakers["spk"])
    if odd := sorted({*speakers["spk"], *absent} ^ {*truth.speakers}):
        raise UserError(f"{distances} was not made from {truth.data}: see {listing(odd)}. Run stage 3 on it.")
    return {
        "speakers": len(speakers),
        "utterances": int(speakers["utterances"].sum()),
        "hours_of_speech": round(float(speakers["seconds"].to_numpy().sum()) / 3600, 3),
        "too_little_speech": len(read_pairs(distances / "spk2flag")),
        "lost_speakers": absent,
        "lost_utterances": {utt: why for utt, (_, why) in lost.items()},
    }


def _grade(
    tests: dict[str, dict[str, Path]], notes: dict[str, Any], scale: Scale, truths: dict[str, Truth]
) -> dict[str, Any]:
    judged = {}
    for name, folders in tests.items():
        truths[name].check_scale(scale)
        grades = {system: _read_grades(folder) for system, folder in folders.items()}
        everyone = next(iter(grades.values())).tables["spk2score"]
        grades["training mean"] = Grades({"spk2score": {spk: [notes["mean"]] for spk in everyone}}, {})
        judged[name] = {system: judge_grader(given, truths[name], scale) for system, given in grades.items()}
    raters = {name: found for name, truth in truths.items() if (found := rater_agreement(truth, scale))}
    return {"scale": notes["scale"], "tests": judged, "raters": raters}


def _classify(
    task: str,
    tests: dict[str, dict[str, Path]],
    lead: dict[str, Any],
    scale: Scale | None,
    truths: dict[str, Truth],
) -> dict[str, Any]:
    classes, notes = lead["classes"], lead["notes"]
    judged, counts = {}, {"train": notes["counts"]}
    for name, folders in tests.items():
        known = true_classes(truths[name], task, classes, notes["l1"])
        scores = truths[name].speaker_scores() if scale and scale.cefr else {}
        levels = {speaker: scale.level(score) or "" for speaker, score in scores.items() if scale}
        chances = {system: read_numbers(folder / "spk2probabilities") for system, folder in folders.items()}
        everyone = next(iter(chances.values()))
        priors = [count / notes["speakers"] for count in notes["counts"]]
        chances["largest class"] = dict.fromkeys(everyone, priors)
        judged[name] = {system: judge_classifier(given, known, levels) for system, given in chances.items()}
        tally = Counter(known[speaker] for speaker in everyone if speaker in known)
        counts[name] = [tally[k] for k in range(len(classes))]
    return {
        "classes": classes,
        "l1": notes["l1"],
        "left_out": notes["left_out"],
        "counts": counts,
        "tests": judged,
    }


def _read_grades(folder: Path) -> Grades:
    paths = [folder / table for table in (*SCORE_TABLES, "spk2interval", "spk2halves")]
    return Grades({path.name: read_numbers(path) for path in paths if path.exists()}, read_pairs(folder / "spk2flag"))


def _siamese(exp: Path, fresh: list[str], truths: dict[str, Truth]) -> dict[str, Any]:
    """The figures of stage 4 for each set, and those of each variant of the grid."""
    found: dict[str, Any] = {"siamese": {}, "grid": {}, "pretraining": {}}
    for place in fresh:
        kind, *variant, name = place.split("/")
        if kind == "siamese":
            found["pretraining"]["Siamese pre-training"] = read_description(exp / "siamese" / "model")["notes"]["curve"]
            found[kind][name] = read_json(exp / place / "pairs.json")
        elif kind == "grid" and (exp / place / "pairs.json").exists():
            found[kind].setdefault(name, {})[variant[0]] = read_json(exp / place / "pairs.json")
        elif kind == "grid":
            scale = Scale(**read_description((exp / place).with_name("model"))["notes"]["scale"])
            found[kind].setdefault(name, {})[variant[0]] = judge_grader(_read_grades(exp / place), truths[name], scale)
    return found
