"""Which of Himmelblau's four minima does each start reach? 10,000 descents in one compiled call."""

import numpy as np

import isoloss as iso

problem = iso.classics.himmelblau()
axis = np.linspace(-5, 5, 100)
runs = iso.descend_many(problem, starts=np.stack(np.meshgrid(axis, axis), -1), learning_rate=0.008, steps=300)

iso.plot(problem, runs).save("basins.png")
print(f"{np.mean(runs.final_values < 1e-6):.1%} of {len(runs):,} runs reached a minimum")
