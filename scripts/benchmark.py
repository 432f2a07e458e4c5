"""Time isoloss beside the alternatives: python scripts/benchmark.py [CASE ...]"""

import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.harness import CASES, time_side

for module in pkgutil.iter_modules(benchmarks.__path__):
    try:
        importlib.import_module(f"benchmarks.{module.name}")
    except Exception as error:
        print(module.name, error)
for name in sys.argv[1:]:
    race = CASES[name].prepare()
    first, ours, warm = time_side(race.ours, race.rounds)
    their_first, theirs, their_warm = time_side(race.theirs, race.their_rounds)
    race.agree(ours, theirs)
    print(
        name,
        f"first {first:.4f} warm {warm:.4f} | theirs {their_first:.4f} {their_warm:.4f}",
        f"| {their_warm / warm:.1f}x, target {CASES[name].target}",
        race.notes,
    )
