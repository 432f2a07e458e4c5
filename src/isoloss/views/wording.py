"""Headlines, titles and captions, each derived from what was computed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from isoloss.draw import number
from isoloss.draw.text import subscript
from isoloss.objective import losses, penalties
from isoloss.objective.constraints import Ball, L1Ball
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem
from isoloss.results.runs import Runs
from isoloss.views.landscape import Landscape
from isoloss.views.tracks import Track

_METHODS = {
    "penalised": "penalised descent (may leave the ball)",
    "projected": "projected descent (stays in the ball)",
    "subgradient": "plain subgradient descent",
}
_SHAPES = {"l1": "the diamond", "l2": "the circle"}
PLAIN_DESCENT = "gradient descent"
_LONGEST_NAME = 28  # characters of a column's name in a headline


def axis_labels(landscape: Landscape) -> tuple[str, str]:
    section = landscape.slice
    labels = [section.x_name, section.y_name]
    if isinstance(landscape.problem, LinearProblem) and len(landscape.problem.feature_names) > 1:
        for axis, index in enumerate(section.weight_indices):
            labels[axis] = labels[axis] if index is None else f"w{subscript(index + 1)}: {labels[axis]}"
    return labels[0], labels[1]


def coordinates(landscape: Landscape, point: Sequence[float]) -> str:
    def one(value: float, index: int | None, span: float) -> str:
        if value == 0 and index is not None and landscape.is_regularized:
            return "exactly 0"
        is_rounding = abs(value) < 1e-7 * span and not landscape.is_regularized
        return number(0.0 if is_rounding else value)

    spans = np.ptp(landscape.window, axis=1)
    return f"({', '.join(map(one, point, landscape.slice.weight_indices, spans))})"


def free_optimum_name(landscape: Landscape) -> str:
    problem = landscape.problem
    if not landscape.slice.is_complete and not landscape.slice.refits_weights:
        return "slice's free minimum" if landscape.is_regularized else "slice's minimum"
    if not landscape.free_optimum.unique:
        return "one of many minima"
    if not isinstance(problem, LinearProblem):
        return "local minimum of the loss" if landscape.is_regularized else "local minimum"
    if problem.row_loss is losses.squared:
        return "least squares"
    if problem.row_loss is losses.logistic:
        return "maximum likelihood"
    return "free minimum" if landscape.is_regularized else "minimum"


def regularizer_kind(landscape: Landscape) -> str:
    """ "l1", "l2", "elastic", or "" for anything else."""
    constraint, mix = landscape.problem.constraint, penalties.as_norm_mix(landscape.problem.penalty)
    if constraint is not None:
        return "" if not isinstance(constraint, Ball) else "l1" if isinstance(constraint, L1Ball) else "l2"
    if mix is None or landscape.problem.penalty is None:
        return ""
    return {1.0: "l1", 0.0: "l2"}.get(mix.l1_ratio, "elastic")


def regularizer_name(landscape: Landscape) -> str:
    problem, kind = landscape.problem, regularizer_kind(landscape)
    is_least_squares = isinstance(problem, LinearProblem) and problem.row_loss is losses.squared
    names = {"l1": "Lasso", "l2": "Ridge"} if is_least_squares else {"l1": "L1", "l2": "L2"}
    other = "Constraint" if problem.constraint is not None else "Penalty"
    if isinstance(problem.penalty, penalties.Lq) and problem.constraint is None:
        other = f"L{number(problem.penalty.q)}"
    return (names | {"elastic": "Elastic net"}).get(kind, other)


def surface_title(landscape: Landscape, with_ball: bool) -> str:
    problem = landscape.problem
    if not landscape.is_regularized:
        return _capitalized(problem.describe_loss())
    name = regularizer_name(landscape)
    if problem.constraint is not None:
        return f"{name}: {problem.constraint}" if isinstance(problem.constraint, Ball) else name
    if not with_ball:
        return f"{name}: loss + {penalties.describe(problem.penalty)}"
    if not isinstance(problem.penalty, penalties.Penalty):
        return "The loss and the penalty's level set"
    title = f"{name}: λ = {number(problem.penalty.strength)}"
    kind = regularizer_kind(landscape)
    if kind in _SHAPES and landscape.optimum.converged and (ball := landscape.slice.ball(*landscape.window)):
        title += f", ‖w‖{subscript(int(kind[1]))} {'=' if ball.is_point and not ball.radius else '≤'} {number(ball.radius)}"
    return title


def headline(landscapes: Sequence[Landscape]) -> str:
    if len(landscapes) == 1:
        return _capitalized(_finding(landscapes[0], brief=False))
    findings = dict.fromkeys(_finding(landscape, brief=True) for landscape in landscapes)
    return _capitalized("; ".join(findings))


def _finding(landscape: Landscape, brief: bool) -> str:
    problem = landscape.problem
    is_linear = isinstance(problem, LinearProblem)
    if is_linear and not landscape.solution.converged:
        is_separable = "separable" in landscape.solution.message
        return "the classes are separable, so there is no minimum" if is_separable else "no minimum was found"
    if isinstance(problem, LinearProblem) and landscape.is_regularized:
        return _shrinkage(landscape, problem, brief)
    if diverged := [track.name for track in landscape.tracks if track.path.diverged]:
        if len(diverged) == len(landscape.tracks):
            return "the descent diverges" if len(diverged) == 1 else "every descent diverges"
        return (
            f"{len(diverged)} of {len(landscape.tracks)} descents diverge{'s' if len(diverged) == 1 else ''}"
        )
    if is_linear and not landscape.solution.unique:
        return "the minimum is not unique"
    if is_linear and landscape.tracks and all(_is_far(landscape, track) for track in landscape.tracks):
        return "descent ends far from the minimum"
    if race := _race(landscape):
        return race
    surface = "the error surface" if landscape.slice.is_complete else "a slice of the error surface"
    if isinstance(problem, LinearProblem) and problem.dataset is not None and not landscape.tracks:
        inputs = [_short(name) for name in problem.feature_names]
        features = " and ".join(inputs) if len(inputs) <= 2 else f"{len(inputs)} features"
        return f"{surface} of {_short(problem.dataset.target_name)} on {features}"
    count = len(landscape.tracks)
    return surface if not count else f"{'descent' if count == 1 else f'{count} descents'} on {surface}"


def _shrinkage(landscape: Landscape, problem: LinearProblem, brief: bool) -> str:
    weights = np.asarray(landscape.solution.params.weights)
    count, zeros = len(weights), np.flatnonzero(weights == 0)
    kind = regularizer_kind(landscape)
    subject = "the constraint" if problem.constraint is not None else "the penalty"
    subject = "the elastic net" if kind == "elastic" else _SHAPES.get(kind, subject) if count > 1 else subject
    every = {1: "the weight", 2: "both weights"}.get(count, f"all {count} weights")
    if is_slack(landscape):
        return f"{subject} leaves the minimum where it is"
    if len(zeros) == count:
        return f"{subject} sets {every} to exactly zero"
    if len(zeros) == 0:
        return (
            f"{subject} keeps {every.removesuffix(' weights')}"
            if brief
            else f"{subject} shrinks the fit, but keeps {every}"
        )
    if brief:
        return f"{subject} zeroes {'a weight' if len(zeros) == 1 else f'{len(zeros)} weights'}"
    if count == 2:
        return f"{subject} sets the weight of {_short(problem.feature_names[zeros[0]])} to exactly zero"
    return f"{subject} sets {len(zeros)} of {count} weights to exactly zero"


def is_slack(landscape: Landscape) -> bool:
    """Whether the penalty or the ball moves the optimum by less than can be seen."""
    optimum, free = landscape.optimum, landscape.free_optimum
    if not (optimum.converged and free.converged):
        return False
    return bool(np.all(np.abs(optimum.params - free.params) <= 1e-9 * np.ptp(landscape.window, axis=1)))


def _is_far(landscape: Landscape, track: Track) -> bool:
    """Whether a path has more than half of its way still to go."""
    first, last = np.hypot(
        *((track.points[[0, -1]] - landscape.optimum.params) / np.ptp(landscape.window, axis=1)).T
    )
    return bool(last > max(first / 2, 0.1))


def _race(landscape: Landscape) -> str:
    whole = [track for track in landscape.tracks if not track.is_noisy]
    noisy = [track for track in landscape.tracks if track.is_noisy]
    if len(whole) != 1 or not noisy or not landscape.by_epoch or landscape.is_bundle:
        return ""
    if len({track.path.description for track in landscape.tracks}) > 1:
        return ""  # then the batch size need not be the cause
    end = min(track.times[-1] for track in landscape.tracks)

    def value(track: Track, time: float) -> float:
        return float(np.interp(time, track.times, track.path.values))

    if end < 3 or not all(value(track, 1) < value(whole[0], 1) for track in noisy):
        return ""
    if all(value(whole[0], end) < value(track, end) for track in noisy):
        return "small batches start faster; full batch finishes closer"
    return "small batches start faster"


def caption(landscapes: Landscape | Sequence[Landscape]) -> str:
    """The objective, the data, the hidden parameters, and how each path was made."""
    group = [landscapes] if isinstance(landscapes, Landscape) else list(landscapes)
    objectives = list(dict.fromkeys(each.problem.describe_objective() for each in group))
    if len(objectives) > 1 and len({each.problem.describe_loss() for each in group}) == 1:
        shared = f"J = {group[0].problem.describe_loss()}"
        objectives[1:] = [text.removeprefix(shared).strip() or "alone" for text in objectives[1:]]
    setting = [
        ", or ".join(objectives),
        *dict.fromkeys(each.problem.describe_data() for each in group),
        *dict.fromkeys(each.slice.hidden_note for each in group),
    ]
    if any(each.shows_ball and not each.slice.is_complete for each in group):
        setting.append("the ball is a cross-section")
    sentences = ["; ".join(filter(None, setting))]
    sentences += _by_panel([_descents(each) for each in group])
    sentences += _by_panel([_projection(each) for each in group])
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _by_panel(sentences: list[str]) -> list[str]:
    """One sentence if it holds for all panels, else each under its panel's place, sharing any opening."""
    if len(set(sentences)) == 1:
        return sentences[:1]
    places = ("left", "middle", "right") if len(sentences) == 3 else ("left", "right")
    openings, _, details = zip(*(sentence.partition(": ") for sentence in sentences), strict=True)
    if len(set(openings)) == 1 and all(details):
        return [f"{openings[0]}, " + "; ".join(map("{}: {}".format, places, details))]
    return [
        f"{place.capitalize()}: {text[0].lower()}{text[1:]}"
        for place, text in zip(places, sentences, strict=False)
        if text
    ]


def _descents(landscape: Landscape) -> str:
    paths = [track.path for track in landscape.tracks]
    if not paths:
        return ""
    methods = {_method(landscape, path) for path in paths}
    optimizers = {path.description for path in paths}
    if landscape.is_bundle:
        rates = sorted({path.learning_rate for path in paths if path.learning_rate is not None})
        span = " to ".join(map(number, dict.fromkeys([rates[0], rates[-1]]))) if rates else ""
        details = [f"{len(paths):,} runs" + (f", η = {span}" if span else "")]
    else:
        details = [_rate(track, len(methods) > 1, len(optimizers) > 1) for track in landscape.tracks]
    text = ", ".join(filter(None, details))
    if seeds := sorted({path.seed for path in paths if path.seed is not None}):
        listed = ", ".join(map(str, seeds)) if len(seeds) <= 3 else f"{seeds[0]} to {seeds[-1]}"
        text = "; ".join(filter(None, [text, f"seed{'s' if len(seeds) > 1 else ''} {listed}"]))
    opening = methods.pop() if len(methods) == 1 else "descent"
    if len(optimizers) == 1 and (optimizer := optimizers.pop()) not in ("", PLAIN_DESCENT):
        opening += f" with {optimizer}" if paths[0].method != "recorded" else ""
    return _capitalized(": ".join(filter(None, [opening, text])))


def with_symbol(problem: Problem) -> str:
    """The objective with t in place of its ball's radius, or else λ in place of its strength."""
    if isinstance(problem.constraint, Ball):
        return f"{problem.describe_objective().rpartition(' ')[0]} t"
    return (
        problem.replace(penalty=problem.penalty.with_strength(1))
        .describe_objective()
        .replace(" + 1 ", " + λ ")
    )


def runs_note(runs: Runs) -> str:
    first = next(iter(runs))
    rate = "" if first.learning_rate is None else f" at η = {number(first.learning_rate)}"
    seed = "" if first.seed is None else f"; seed {first.seed}"
    return f"{len(runs):,} runs of {runs.steps[-1]:,} updates{rate}{seed}."


def _method(landscape: Landscape, path: Any) -> str:
    method = _METHODS.get(path.method, "recorded path" if path.method == "recorded" else "descent")
    return method if landscape.shows_ball else method.split(" (")[0]


def _rate(track: Track, with_method: bool, with_optimizer: bool) -> str:
    path = track.path
    parts = [path.method] if with_method and path.method in _METHODS and path.method not in track.name else []
    is_named = path.description.lower().split(" ")[-1] in track.name.lower()
    if with_optimizer and not is_named and path.description != PLAIN_DESCENT:
        parts.append(f"({path.description})")
    if path.learning_rate is not None and "η" not in track.name:
        parts.append(f"η {'from' if path.scheduled else '='} {number(path.learning_rate)}")
    return f"{_short(track.name)} {' '.join(parts)}".removeprefix("descent ") if parts else ""


def _projection(landscape: Landscape) -> str:
    away = [track.projection for track in landscape.tracks[:20] if track.projection]
    if not away:
        return ""
    farthest = max(away, key=lambda projection: projection.distance.max())
    index = int(np.argmax(np.abs(farthest.values - farthest.plane_values)))
    gap = f"true J = {number(farthest.values[index], 4)} where it shows {number(farthest.plane_values[index], 4)}"
    if not farthest.leaves_plane:
        return f"Paths have their own intercept, so they lie above the surface: {gap}"
    return (
        f"Paths are projections, up to {number(farthest.distance.max(), 2)} off the plane, which holds "
        f"{farthest.variance_explained:.0%} of the variance: {gap}"
    )


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"


def _capitalized(text: str) -> str:
    is_code = "_" in text.partition(" ")[0]  # a function's name
    return text if is_code else text[:1].upper() + text[1:]
