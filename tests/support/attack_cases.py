"""Small files for audits, and the recorded cases of the single attacks."""

import io

import numpy as np
import pandas as pd

from epsilon_lab.engine.attacks.details import with_sensitive
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.own_model.tasks import AuditPredictions
from epsilon_lab.engine.remedies.tasks import TryRemedy
from epsilon_lab.engine.tables.uploads import Content, upload_of
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings


def visits():
    """Two of each of 400 patients. The last has no label."""
    lines = (
        f"P{row // 2},{'abc'[row % 3]},{row * 7 % 31},{'no' if row // 2 % 3 == 0 else 'yes'},"
        f"{'' if row == 799 else ['+ve', '-ve'][row * row % 7 % 2]}\n"
        for row in range(800)
    )
    return "patient,ward,dose,used,ill\n" + "".join(lines)


def predictions_for(splits):
    """Rows differ far more in how easy they are than membership moves them."""
    random = np.random.default_rng(0)
    easy, sign = random.normal(2, 3, len(splits)), np.where(splits.label == "'+ve", 1, -1)
    return pd.concat(
        pd.DataFrame({"model": name, "row": splits.row, "logit_+ve": sign * random.normal(easy + own, 0.5).round(3)})
        for name, own in splits.filter(regex="target|shadow").items()
    )


def audit_files(predictions, splits=None, **options):
    lab, uploads = InMemory(), [text and upload_of(text.encode()) for text in (predictions, splits)]
    lab.by_key = {
        each.key: Content.of(text.encode()) for each, text in zip(uploads, (predictions, splits), strict=True) if each
    }
    return lab.compute(AuditPredictions(upload=uploads[0], splits=uploads[1], **options))


def described(frame, label):
    """Results in memory that hold the table, and its card."""
    lab, content = InMemory(), frame.to_csv(index=False).encode()
    lab.by_key[upload_of(content).key] = Content.of(content)
    return lab, lab.compute(Describe(source=ImportTable(upload=upload_of(content), title="Made up", label=label)))


def attack_cases(bench, task, plain):
    """`plain` is an experiment without DP."""
    for kind in ("regularised", "rounded", "labels"):
        yield kind, TryRemedy(experiment=plain, shadows=2, kind=kind)
    table = task("ImportTable", upload=bench.upload(visits()), title="", label="ill", person="patient")
    yield "", (handed := task("HandOutSplits", table=table, shadows=2))
    splits = bench.run(handed).data.tobytes().decode()
    returned = predictions_for(pd.read_csv(io.StringIO(splits))).to_csv(index=False)
    yield "shadows", task("AuditPredictions", upload=bench.upload(returned), splits=bench.upload(splits))
    lines = (
        f"{row % 2},{row * 37 % 401 / 4},{row * 37 % 401 / 4 + row * 7 % 31 / (1 + row % 2)}\n" for row in range(400)
    )
    yield "amounts", task("AuditPredictions", upload=bench.upload("member,label,prediction\n" + "".join(lines)))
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
