"""The recorded cases of the single attacks. `plain` is an experiment without DP."""

from epsilon_lab.engine.attacks.details import with_sensitive
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings


def attack_cases(bench, task, plain):
    yield "", task("ShokriScores", experiment=plain, shadows=2, published=False)
    for attack in ("lira", "rmia"):
        yield attack, task("ReferenceScores", experiment=plain, shadows=4, attack=attack)
    yield "", task("LabelOnlyScores", experiment=plain, shadows=4)
    yield "", task("BoundRisks", calibration=plain.vary(epsilon=1).calibration)
    lines = (f"{row * 7 % 31},{'abc'[row % 3]},{'ny'[row * row % 7 % 2]}\n" for row in range(120))
    source = task("ImportTable", upload=bench.upload("dose,ward,ill\n" + "".join(lines)), title="", label="ill")
    card = with_sensitive(bench.run(task("Describe", source=source)), ["ward"])
    forest = Experiment(data=card, settings=Settings(model="forest", trees=5))
    trained = task("TrainModel", experiment=forest)
    bench.by_key[trained.key] = bench.run(trained)  # A stand-in could not be asked about other rows.
    yield "", task("InferAttributes", experiment=forest)
