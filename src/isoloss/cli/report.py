"""What `isoloss fit` prints."""

import json
from typing import Any


def fit_summary(problem: Any, solution: Any) -> dict[str, Any]:
    data = problem.dataset
    original = data.to_original_units(solution.params)
    standardized = solution.params.weights * (1.0 if data.is_standardized else data.X.std(axis=0)) + 0.0
    summary = {
        "intercept": float(original.intercept),
        "weights": dict(zip(data.feature_names, original.weights.tolist(), strict=True)),
        "standardized_weights": dict(zip(data.feature_names, standardized.tolist(), strict=True)),
        "objective": float(solution.value),
        "rows_used": len(data.y),
        "rows_dropped": data.dropped_rows,
        "converged": bool(solution.converged),
    }
    if problem.penalty is not None:
        summary["strength"] = problem.penalty.strength
    return summary | ({"message": solution.message} if solution.message else {})


def as_json(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False)


def as_table(summary: dict[str, Any]) -> str:
    def figure(value: float) -> str:
        return "exactly 0" if value == 0 and "strength" in summary else f"{value:.6g}"

    rows = [("", "weight", "standardised"), ("(intercept)", f"{summary['intercept']:.6g}", "")]
    for name, weight in summary["weights"].items():
        shown = name if name.isprintable() else repr(name)
        rows.append((shown, figure(weight), figure(summary["standardized_weights"][name])))
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{name:<{width}}  {weight:>13}  {standardized:>13}".rstrip() for name, weight, standardized in rows
    ]
    status = "" if summary["converged"] else "; not converged"
    return "\n".join([*lines, f"J = {summary['objective']:.8g} on {summary['rows_used']:,} rows{status}"])
