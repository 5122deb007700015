"""The recorded cases of pooling's tasks."""

from epsilon_lab.engine.aggregation.release import Privacy
from epsilon_lab.engine.aggregation.simulation import Simulation


def pooling_cases(bench, task):
    silos = task("SimulateSilos", simulation=Simulation(clients=2, median_rows=1000))
    yield "", silos
    yield "", task("ComparePooling", source=silos, epsilon=1, cold_start=100)
    yield "", task("PoolAllRows", source=silos, group=0)
    part = {"source": silos, "part": 0}
    yield "", task("FitOwnModels", **part, cold_start=100)
    yield "", task("ScoreControls", **part, cold_start=100, mechanism="gaussian")
    for mechanism in ("gaussian", "objective-box"):
        releasing = {**part, "privacy": Privacy(epsilon=1, mechanism=mechanism), "replicate": 0}
        yield mechanism, task("MakeReleases", **releasing)
        yield mechanism, task("ScoreAggregators", **releasing, cold_start=100)
