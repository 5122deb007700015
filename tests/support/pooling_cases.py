"""The recorded cases of pooling's tasks."""

from epsilon_lab.engine.aggregation.simulation import Simulation


def pooling_cases(bench, task):
    silos = task("SimulateSilos", simulation=Simulation(clients=2, median_rows=1000))
    yield "", silos
    yield "", task("ComparePooling", source=silos, epsilon=1, cold_start=100)
    yield "", task("PoolAllRows", source=silos)
    part = {"source": silos, "part": 0, "mechanism": None}
    yield "", task("MakeReleases", **part, epsilon=1, replicate=0)
    yield "", task("ScoreControls", **part, cold_start=100)
    yield "", task("ScoreAggregators", **part, epsilon=1, replicate=0, cold_start=100)
