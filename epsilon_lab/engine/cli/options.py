"""The options of every command that trains, and the experiment they describe."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from epsilon_lab.engine.cli.common import Yes, compute, wait
from epsilon_lab.engine.cli.reading import (
    AmountOption,
    PersonOption,
    ReadingOptions,
    TypeOptions,
    column_types,
    person_fields,
)
from epsilon_lab.engine.errors import InputError

if TYPE_CHECKING:
    from epsilon_lab.engine.data.dataset import Dataset
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.jobs.task import Task
    from epsilon_lab.engine.training.experiment import Experiment
    from epsilon_lab.engine.training.settings import Settings


_MODEL_HELP = (
    "The kind of model. Default: auto for your tables and for decisions; mlp for catalogue data, or with a network's "
    "option; mobilenet for images, or two-views for decisions."
)


def _column(help: str) -> Any:
    return Option(metavar="COL", help=help)


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    data: Annotated[str, typer.Argument(help="A catalogue name, such as digits or purchase10-sim, or a file.")]
    label: Annotated[str | None, _column("The column to predict.")] = None
    amount: AmountOption = None
    person: PersonOption = None
    drop: Annotated[list[str] | None, _column("Leave a column out. Repeatable.")] = None
    keep: Annotated[list[str] | None, _column("Use a column that looks like an identifier. Repeatable.")] = None
    types: TypeOptions = None
    reading: ReadingOptions
    customer: Annotated[str | None, _column("For a transaction log: who bought.")] = None
    item: Annotated[str | None, _column("For a transaction log: what was bought.")] = None
    classes: Annotated[int | None, Option(help="For a transaction log: how many kinds of customer to form.")] = None

    def source(self, lab: "Lab") -> "Task[Dataset]":
        from epsilon_lab.engine.catalogue.entries import CATALOGUE
        from epsilon_lab.engine.catalogue.local import file_source
        from epsilon_lab.engine.tables.uploads import printable_name, store_file
        from epsilon_lab.engine.tables.user_tables import ImportTable, save_dataset

        path = Path(self.data).expanduser()
        if entry := CATALOGUE.get(self.data.lower()):
            self._refuse(
                "a catalogue data set", "label", "amount", "person", "drop", "keep", "customer", "item", "classes"
            )
            return entry.source
        if not path.is_file():
            raise InputError(f"{self.data} is neither a file nor one of {', '.join(CATALOGUE)}.")
        if source := file_source(path, customer=self.customer, item=self.item, classes=self.classes):
            self._refuse("images or a transaction log", "label", "amount", "person", "drop", "keep")
            return source
        table = ImportTable(
            options=self.reading.options(),
            types=column_types(self.types),
            upload=store_file(lab, path),
            title=printable_name(path),
            label=self.label,
            amount=self.amount,
            ask_if_amount=True,
            drop=tuple(self.drop or ()),
            keep=tuple(self.keep or ()),
            **person_fields(self.person),
        )
        wait(lab, [table], f"Reading {table.title}", quick=True)
        save_dataset(lab, table)
        return table

    def _refuse(self, kind: str, *options: str) -> None:
        """Ignoring --person, say, would show an epsilon that is not the one asked for."""
        if self.types or self.reading.given:
            raise InputError(f"The options for reading a table do not apply to {kind}.")
        for option in options:
            if getattr(self, option):
                raise InputError(f"--{option} does not apply to {kind}.")


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    model: Annotated[str | None, Option(help=_MODEL_HELP)] = None
    hidden: Annotated[list[int] | None, Option(help="Units in a hidden layer. Repeat for more layers.")] = None
    recipe: Annotated[str | None, Option(help="tuned (the default) or classic.")] = None
    epsilon: Annotated[str | None, Option(metavar="E|none", help="From 0.01 to 1000, or none. Default: 1.")] = None
    delta: Annotated[float | None, Option(help="Default: 1e-5, or 1/(10 rows) if that is less.")] = None
    clip: Annotated[float | None, Option(help="The clip norm. Default: 1.")] = None
    epochs: Annotated[int | None, Option(help="Passes over the training rows.")] = None
    batch_size: Annotated[int | None, Option(help="Rows in a step, on average.")] = None
    train_size: Annotated[int | None, Option(help="Training rows, or people. Default: up to 10,000.")] = None
    l2: Annotated[float | None, Option(help="The penalty on squared weights.")] = None
    dropout: Annotated[float | None, Option(help="The share of the last layer's inputs dropped.")] = None
    balance: Annotated[bool, Option("--balance", help="Weigh the classes evenly.")] = False
    microbatches: Annotated[int | None, Option(help="Clip this many groups instead of each row.")] = None
    trees: Annotated[int | None, Option(help="For forest and xgboost: how many. Default: 100.")] = None
    max_depth: Annotated[int | None, Option(help="Of a tree. Default: any for forest, 6 for xgboost.")] = None
    min_leaf: Annotated[int | None, Option(help="For forest: the fewest rows in a leaf. Default: 1.")] = None
    min_child_weight: Annotated[float | None, Option(help="For xgboost: the least in a leaf. Default: 1.")] = None
    learning_rate: Annotated[float | None, Option(help="For xgboost. Default: 0.3.")] = None
    design: Annotated[str | None, Option(help="The shadow design: paired (the default) or disjoint.")] = None
    seed: Annotated[int | None, Option(help="Fixes splits and initial weights, never the noise.")] = None
    replicate: Annotated[int | None, Option(help="A new number gives a fresh run instead of the stored one.")] = None

    def settings(self, *, images: bool = False, best: bool = False) -> "Settings":
        """The default model depends on the data: see `default_family`."""
        from epsilon_lab.engine.training.families import default_family
        from epsilon_lab.engine.training.settings import Settings

        given = {name: value for name, value in asdict(self).items() if value not in (None, [])}
        default = default_family(images=images, best=best, chosen=given)
        return Settings.from_user(**{"model": default.name, **given})

    def for_data(self, lab: "Lab", rows: DataOptions, *, deciding: bool = False) -> tuple["Settings", "Task[Dataset]"]:
        """The recipe is taken for any model here, since a study names one."""
        from epsilon_lab.engine.data.dataset import Describe
        from epsilon_lab.engine.tables.user_tables import ImportTable

        source = rows.source(lab)
        card = compute(lab, Describe(source=source), "Reading the data", quick=True)
        best = (deciding or isinstance(source, ImportTable)) and not self.recipe
        settings = replace(self, recipe=None).settings(images=len(card.input_shape) == 3, best=best)
        return settings.replace(recipe=self.recipe or settings.recipe), source


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    rows: DataOptions
    training: TrainingOptions
    sensitive: Annotated[list[str] | None, _column("Attack its values, and test its groups. Repeatable.")] = None
    yes: Yes = False

    def warm_up(self) -> "Task[Any]":
        """A guess, before the data is read, at what the workers will need."""
        from epsilon_lab.engine.catalogue.entries import CATALOGUE
        from epsilon_lab.engine.training.warm_up import ImportLibraries

        likely = self.training.settings(best=self.rows.data.lower() not in CATALOGUE)
        return ImportLibraries(networks=likely.family.trainer == "network")

    def experiment(self, lab: "Lab", *, deciding: bool = False) -> "Experiment":
        from epsilon_lab.engine.attacks.details import with_sensitive
        from epsilon_lab.engine.data.dataset import Describe
        from epsilon_lab.engine.data.features import shippable
        from epsilon_lab.engine.training.experiment import Experiment

        self.training.settings()  # Refuses a bad option before a large file is read.
        settings, source = self.training.for_data(lab, self.rows, deciding=deciding)
        source = settings.family.source(source)
        card = compute(
            lab, Describe(source=shippable(source) if deciding else source), "Preparing the data", quick=True
        )
        return Experiment(data=with_sensitive(card, self.sensitive or ()), settings=settings)
