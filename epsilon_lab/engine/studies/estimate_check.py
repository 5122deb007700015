"""How well the k-means estimate, which needs no shadow models, tracks Shokri's attack."""

from collections.abc import Iterator, Sequence
from statistics import median

from epsilon_lab.engine.phrases import at, duration, points
from epsilon_lab.engine.studies.conclusions import in_points
from epsilon_lab.engine.studies.experiments import ExperimentStudy, Row, Run, spread
from epsilon_lab.engine.studies.study import Line
from epsilon_lab.engine.training.experiment import Experiment


class KmeansAgainstShokri(ExperimentStudy):
    title = "k-means against Shokri"
    question = "Can the quick estimate of leakage stand in for a slow attack?"
    reported = "It tracks Shokri except where leakage is high, and takes seconds against minutes or hours."
    default_data = "purchase100-sim"
    quick_shadows = 4
    varies = ("epsilon",)

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        for epsilon in (None, 1000, 100, 10, 1, 0.1, 0.01) if self.full else (None, 100, 1):
            yield Run(bases[0].vary(epsilon=epsilon))

    def line(self, row: Row) -> Line:
        line = super().line(row)
        for name, attack in {"kmeans": row.found.kmeans, "shokri": row.found.shokri}.items():
            line |= spread(f"{name}_advantage", attack.advantage if attack else None)
            line[f"{name}_max_class_advantage"] = attack.max_class_advantage if attack else None
        return line | {"kmeans_seconds": row.found.seconds[0], "shokri_seconds": sum(row.found.seconds)}

    def method(self) -> str:
        return f"The attacks have {self.shadows} shadow models. Times are those measured for training the models."

    def conclude(self, rows: Sequence[Row]) -> str:
        pairs = [
            (row, row.found.kmeans.advantage.value, row.found.shokri.advantage.value)
            for row in rows
            if row.found.kmeans and row.found.shokri
        ]
        worst, quick, slow = max(pairs, key=lambda pair: abs(pair[1] - pair[2]))
        alone, with_shadows = sum(row.found.seconds[0] for row in rows), sum(sum(row.found.seconds) for row in rows)
        strongest = max(rows, key=lambda row: row.attack.advantage.value)
        typical = median(abs(first - second) for _, first, second in pairs)
        return (
            f"The quick estimate of leakage is typically within {points(typical)} points of the slow attack's, and "
            f"{points(abs(quick - slow))} at worst.\nThe widest gap is {at(worst.epsilon)}. Training took "
            f"{duration(alone)} for the estimate (k-means) and {duration(with_shadows)} for the attack (Shokri's). "
            f"The strongest of all attacks found {in_points(strongest.attack.advantage)} {at(strongest.epsilon)}."
        )
