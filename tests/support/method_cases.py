"""A few tiny tasks of every kind, whose outputs tests/formats/methods.json records."""

import hashlib
import itertools
from pathlib import Path
from unittest import mock

import numpy as np

from epsilon_lab.engine.data.dataset import About, Dataset, Describe, Grouping
from epsilon_lab.engine.data.splits import split
from epsilon_lab.engine.decision.results import Limits
from epsilon_lab.engine.jobs.task import InMemory, Task
from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.privacy.plan import Budget, Schedule
from epsilon_lab.engine.records import as_in_key
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy
from epsilon_lab.engine.studies.registry import STUDIES
from epsilon_lab.engine.tables.uploads import Content, Upload
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.settings import Settings
from support.attack_cases import attack_cases
from support.pooling_cases import pooling_cases

EXEMPT = {
    "It measures time": {"TimeStep", "TimePeer", "TimeMultiplier"},
    "It has no output": {
        "ImportLibraries",
        "CompileDefault",
        "DefaultEstimate",
        "ConfirmFirst",
        "BroughtAsPredictions",
    },
    "The user gives it": {"Given", "Upload", "UploadReceipt", "SavedSchema", "Inbox", "Outbox", "Pin"},
    "tests/formats/test_models.py holds its file": {"TrainFinal", "ScoreFile"},
    "tests/pooling/files holds what it makes": {"CheckOwnTable", "DraftSchema", "MakeOffer", "FitOwnTable"},
    "It follows the version of AuditPredictions, and holds the time": {"AuditExample"},
    "Only its subclasses run": {"LocalFile"},
    "It needs a download": {"Adult", "Cifar", "Location", "Purchase100", "ShopperSilos"}
    | {"MobileNetPart", "MobileNetFeatures"},
    "Its clusters or axes turn on the last bit of a float": {"SimulatePurchase", "Purchase10", "PurchaseLog"}
    | {"PrincipalComponents"},
}


class FixedRows(Task[Dataset]):
    """Whole numbers and their quarters, which are the same on every machine."""

    people: int = 240
    rows_each: int = 1

    def run(self, results):
        random, row = np.random.default_rng(0), np.arange(self.people * self.rows_each)
        person = row // self.rows_each
        labels = np.minimum(person % 5, 2)
        return Dataset(
            about=About(title="Fixed rows"),
            classes=("a", "b", "c"),
            labels=labels,
            features=(2 * np.eye(3, 4)[labels] + random.integers(-4, 5, (len(row), 4)) / 4).astype(np.float32),
            feature_norm=5,
            numbers=(random.integers(100, size=(len(row), 1)) + 50 * labels[:, None]).astype(float),
            people=person if self.rows_each > 1 else None,
            groupings=(Grouping(name="side", values=("left", "right"), codes=person % 2),),
        )


class FixedAmounts(Task[Dataset]):
    def run(self, results):
        data = FixedRows(people=600).run(results)
        amounts = data.numbers[:, 0] * (2 + data.labels) - 100
        return data.replace(classes=(), labels=amounts, bands=Bands.of(amounts))


class Bench(InMemory):
    """Seeds the noise, and stands in for the slow tasks that a case needs. That keeps their rounding out of it too."""

    def __init__(self):
        super().__init__()
        self.real = {}

    def run(self, task):
        """The task's real result."""
        if task.key not in self.real:
            while missing := [need for need in task.needs(self) if need not in self]:
                for need in missing:
                    stand_in = getattr(self, f"_{type(need).__name__}", self.run)
                    self.by_key[need.key] = self.get(need) or stand_in(need)
            with mock.patch("os.urandom", np.random.default_rng(0).bytes):
                self.real[task.key] = task.run(self)
        return self.real[task.key]

    def upload(self, text):
        upload = Upload(digest=hashlib.sha256(text.encode()).hexdigest()[:32])
        self.by_key[upload.key] = Content(data=np.frombuffer(text.encode(), np.uint8))
        return upload

    def _Calibrate(self, task):
        noise = {"noise_multiplier": 2 / task.epsilon, "statistics_noise": 4 / task.epsilon}
        spent = {
            "epsilon_spent": task.epsilon,
            "delta": task.delta,
            "advantage_ceiling": task.epsilon / (task.epsilon + 8),
        }
        return Budget(schedule=task.schedule, **noise, **spent)

    def _TrainModel(self, task):
        """Right more often, and surer of its members, the larger epsilon is."""
        recipe, data = task.experiment.recipe, self.run(task.experiment.data.source)
        rows, member = split(
            data, train_size=recipe.train_size, design=recipe.design, seed=recipe.seed, shadow=task.shadow
        )
        random = np.random.default_rng([recipe.seed, recipe.replicate, recipe.epochs, (task.shadow or -1) + 1])
        skill = recipe.privacy.epsilon / (recipe.privacy.epsilon + 0.5) if recipe.privacy else 1
        labels, sureness = data.labels[rows], skill * 3 + skill**4 * member
        answers = random.standard_normal((len(rows), len(data.classes) or 1))
        if data.bands:
            answers = labels[:, None] + answers * data.bands.spread / sureness[:, None]
        else:
            answers[np.arange(len(rows)), labels] += sureness
        known = {"rows": rows, "member": member, "people": None if data.people is None else data.people[rows]}
        return Outputs.of(answers.astype(np.float32), labels, data.bands, **known, seconds=1)

    def _ShokriScores(self, task):
        models = (KINDS["TrainModel"](experiment=task.experiment, shadow=shadow) for shadow in (None, task.shadows))
        target, validation = (self._TrainModel(model).logits.max(axis=1) for model in models)
        return task.result_type()(target=target, validation=validation)

    def _QueryTarget(self, task):
        return self.run(task).replace(target=self._TrainModel(KINDS["TrainModel"](experiment=task.experiment)))

    def _AttackWithoutData(self, task):
        return self.run(self.without_data)

    def _SimulatePurchase(self, task):
        return self.run(FixedRows(people=1000))


def cases(bench, folder):
    """By a name that no other case of its kind has."""
    rows, people = (bench.run(Describe(source=FixedRows(rows_each=each))) for each in (1, 3))
    small = Settings(model="linear", epochs=2, batch_size=20)
    by_row, by_person = Experiment(data=rows, settings=small), Experiment(data=people, settings=small)
    plain = Experiment(data=rows, settings=Settings(epsilon=None, hidden=(4,), epochs=2))

    def task(kind, **fields):
        return KINDS[kind](**fields)

    yield "rows", Describe(source=FixedRows())
    yield "people", Describe(source=FixedRows(rows_each=3))
    yield "", task("Digits")
    yield "", task("SimulatePatients", patients=100)
    schedule = Schedule(people=1000, batch_size=100, steps=10)
    yield "", task("Calibrate", schedule=schedule, epsilon=1, delta=1e-5, with_statistics=True)
    yield "", task("Compose", budget=bench.run(task("Calibrate", schedule=schedule, epsilon=1, delta=1e-5)), times=3)
    full = schedule.replace(batch_size=1000)
    yield "exact", task("Calibrate", schedule=full, epsilon=1, delta=1e-5, with_statistics=True, statistics_share=0.2)

    yield "private", task("TrainModel", experiment=by_row)
    yield "private, people, shadow", task("TrainModel", experiment=by_person.vary(balance=True), shadow=0)
    yield "plain", task("TrainModel", experiment=plain)
    for model in ("forest", "xgboost"):
        yield model, task("TrainModel", experiment=Experiment(data=rows, settings=Settings(model=model, train_size=30)))
    for epsilon in (100, None):
        table_model = Experiment(data=rows, settings=Settings(model="tabular", epsilon=epsilon))
        yield (
            f"table model {table_model.family.method_version} at {epsilon}",
            task("TrainModel", experiment=table_model),
        )
    yield "", task("CanaryAudit", experiment=by_row)
    yield from attack_cases(bench, task, plain)
    for name, experiment in {"rows": plain, "people": by_person}.items():
        yield name, task("MeasureUtility", experiment=experiment)
        yield name, task("QuickAttack", experiment=experiment)
        yield name, task("FullAttack", experiment=experiment, shadows=4)
    yield "", task("AccuracyByGroup", experiment=by_row)
    yield "", task("TuneTrees", experiment=plain)
    yield "", task("GroupBreakdown", experiment=plain, shadows=4, column="side")
    yield "", task("ExposedRecords", experiment=plain, shadows=4)
    yield "", task("Measure", experiment=plain, shadows=4, per_class=True)
    table = people.replace(about=About(title="", inputs=("x",)), class_counts=(600, 60, 60), fingerprint="table")
    yield "table", task("MeasureUtility", experiment=Experiment(data=table, settings=Settings(model="auto")))
    for name, most in {"loose": 0.5, "tight": 0.02}.items():
        limits = Limits(max_advantage=most, min_utility=0.5)
        yield name, task("Recommend", experiment=by_row, limits=limits, shadows=4)

    costs = Experiment(data=bench.run(Describe(source=FixedAmounts())), settings=small)
    for model in ("tabular", "linear", "forest", "xgboost"):
        trained = costs.replace(settings=Settings(model=model, train_size=100))
        yield f"amounts, {model} {trained.family.method_version}", task("TrainModel", experiment=trained)
    for kind in ("MeasureUtility", "QuickAttack", "AccuracyByGroup", "CanaryAudit"):
        yield "amounts", task(kind, experiment=costs)
    yield "amounts", task("TuneTrees", experiment=costs)

    queried = by_row.vary(epsilon=100, epochs=20)
    yield "", task("QueryTarget", experiment=queried, least_confidence=0.5)
    bench.without_data = task("AttackWithoutData", experiment=queried, least_confidence=0.5, shadows=2)
    yield "", bench.without_data
    for study in STUDIES.values():
        if study is STUDIES["summary"]:  # It would add whichever data sets this machine has.
            yield "", study(cases=(Case.of(FixedRows(), Settings()),))
        elif issubclass(study, ExperimentStudy):
            source = FixedRows(people=1000 if study is STUDIES["rows-per-class"] else 240)
            yield "", study.on(source, Settings(), shadows=2 * bool(study.quick_shadows))

    yield from pooling_cases(bench, task)
    yield from _files(bench, Path(folder), task)


def _files(bench, folder, task):
    lines = (
        f"{row // 2};{'xy'[row // 40]};{row * 7 % 31},5;2024-0{row % 9 + 1}-1{row % 7};{['a', 'b', 'n/a'][row % 3]};"
        f"{['no', 'yes'][row % 4 // 2]}\n"
        for row in range(80)
    )
    table = bench.upload("patient_id;shop;dose;day;ward;ill\n" + "".join(lines))
    source = task("ImportTable", upload=table, title="Visits", label="ill", person="patient_id")
    yield "", source
    yield "", KINDS["MarkPeople"].of(bench.run(Describe(source=source)))
    yield "", task("PreviewTable", upload=table)
    yield "", task("ProfileTable", source=source)
    yield "", task("TableSilos", upload=table, title="Visits", label="ill", client="shop", person="patient_id")
    logits = [(row // 2 % 2 - 0.5) * (row * 37 % 401 / 99 + row % 2) for row in range(400)]
    lines = (f"{row % 2},{'ny'[row // 2 % 2]},{logit}\n" for row, logit in enumerate(logits))
    yield "", task("AuditPredictions", upload=bench.upload("member,label,logit_y\n" + "".join(lines)))
    images = folder / "images.npz"
    np.savez(images, images=np.arange(40 * 16 * 16).reshape(40, 16, 16) % 251 / 250, labels=np.arange(40) % 2)
    # Its stamp differs from one machine to the next.
    with mock.patch("epsilon_lab.engine.catalogue.local.stamp", return_value="0"):
        yield "", (file := task("ImageFile", path=str(images), version="0"))
        yield "", task("CosineComponents", source=file)


def default_recipes(bench):
    """They decide what a model and its baseline are, and studies have only the settings in their keys."""
    card = bench.run(Describe(source=FixedRows()))
    for name, family in FAMILIES.items():
        shape = (32, 32, 3) if name == "cnn" else (50,)
        epsilons, recipes = (0.1, 1, 10, None) if family.private else (None,), []
        for rows, recipe, epsilon in itertools.product((200, 5000, 100_000), ("tuned", "classic"), epsilons):
            if recipe == "tuned" or family.takes("recipe"):
                settings = Settings(model=name, recipe=recipe, epsilon=epsilon)
                experiment = Experiment(data=card.replace(rows=rows, input_shape=shape), settings=settings)
                recipes += [as_in_key(experiment)[1], as_in_key(experiment.baseline)[1]]
        yield f"default recipes of {name} {family.method_version}".removesuffix(" 1"), recipes
