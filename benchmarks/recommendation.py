"""Does a recommended epsilon hold up on runs that the search never saw, and are its extrapolated rows enough?"""

import argparse
import time

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.results import Limits
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility

UNSEEN_SEEDS = 5000


def holds_up(lab: Lab, start: Experiment, least: float, later_runs: int) -> str:
    began = time.perf_counter()
    found = lab.run(Recommend.of(start, Limits(max_advantage=1, min_utility=least)))
    searched = f"epsilon {found.epsilon} from {len(found.trials)} models in {time.perf_counter() - began:.1f} s"
    if found.settings is None:
        return searched
    chosen = Experiment(data=start.data, settings=found.settings)
    later = [MeasureUtility(experiment=chosen.vary(seed=UNSEEN_SEEDS + run)) for run in range(later_runs)]
    lab.wait(later, "Later runs")
    kept = [share.value if (share := lab[task].kept) else 0 for task in later]
    return (
        f"{searched}; {sum(share >= least for share in kept)} of {len(kept)} later runs meet it, worst {min(kept):.3f}"
    )


def enough_rows(lab: Lab, start: Experiment, least: float, most: float) -> str:
    """With most rows left to spare, the search tries its own extrapolation first."""
    small = start.vary(train_size=start.recipe.train_size // 10)
    found = lab.run(Recommend.of(small, Limits(max_advantage=most, min_utility=least), shadows=4))
    tried = [(trial.settings.train_size, trial.least_kept) for trial in found.trials if trial.stage == "more rows"]
    return f"{found.outcome} on {small.recipe.train_size} rows" + "".join(f"; {n} keep {k:.3f}" for n, k in tried)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["later-runs", "rows"])
    parser.add_argument("--data", nargs="+", default=["digits", "adult", "purchase10-sim"])
    parser.add_argument("--model", default="mlp")
    parser.add_argument("--min-utility", nargs="+", type=float, default=[0.7, 0.8, 0.9])
    parser.add_argument("--max-advantage", type=float, default=0.03, help="For rows.")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    with Lab(workers=options.workers) as lab:
        for name in options.data:
            card = lab.run(Describe(source=CATALOGUE[name].source))
            start = Experiment(data=card, settings=Settings(model=options.model))
            for least in options.min_utility:
                if options.part == "rows":
                    line = enough_rows(lab, start, least, options.max_advantage)
                else:
                    line = holds_up(lab, start, least, options.runs)
                print(f"{name}, keep {least:g}: {line}", flush=True)


if __name__ == "__main__":
    main()
