"""The command lines that make a report again, and train its model."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.catalogue.local import LocalFile, PurchaseLog
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.tables.uploads import UploadReceipt
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment

Options = Iterator[tuple[str, object]]


def rerun_command(results: Results, brief: Brief) -> str:
    """For a POSIX shell, in the folder that holds the file and, if the command names one, its description."""
    options: list[tuple[str, object]] = [("epsilon", brief.start.settings.epsilon or "none")]
    if limits := brief.limits:
        least = "min_utility" if limits.on == "kept" else f"min_{limits.on}"
        options = [("max_advantage", limits.max_advantage), (least, limits.min_utility)]
    usual = Brief(brief.start)
    chosen = {name: getattr(brief, name) for name in ("models", "shadows", "accept")}
    options += [(name, value) for name, value in chosen.items() if value != getattr(usual, name)]
    return _command(results, "report", brief.start, [*options, ("group", brief.groups), ("out", "report.html")])


def train_command(results: Results, experiment: Experiment) -> str:
    """Without a size, `train` takes everyone."""
    size = experiment.recipe.train_size
    sized = experiment.settings.replace(train_size=None if size == experiment.data.units else size)
    return _command(
        results,
        "train",
        experiment.model_copy(update={"settings": sized}),
        [("epsilon", experiment.settings.epsilon), ("out", "model.json")],
    )


def _command(results: Results, verb: str, experiment: Experiment, last: list[tuple[str, object]]) -> str:
    source = original(experiment.data.source)
    options = [
        *_data_options(source),
        ("sensitive", experiment.data.about.sensitive),
        ("model", experiment.settings.model),
    ]
    options += experiment.settings.model_dump(exclude_defaults=True, exclude={"model", "epsilon"}).items()
    words = [word for name, value in (*options, *last) for word in _words(name, value)]
    return shlex.join(["epsilon-lab", verb, _data_argument(results, source), *words])


def _data_argument(results: Results, source: Task[Any]) -> str:
    if isinstance(source, ImportTable):
        # The title may be the user's own words. If it reads as a file name, it is newer than the receipt's.
        receipt = results.get(UploadReceipt(digest=source.subject))
        suffix = Path(receipt.name).suffix if receipt else ""
        name = source.title if receipt is None or (suffix and source.title.endswith(suffix)) else receipt.name
    elif isinstance(source, LocalFile):
        name = Path(source.path).name
    else:
        return next((name for name, entry in CATALOGUE.items() if entry.source == source), "DATA")
    return f"./{name}" if name.lower() in CATALOGUE or name.startswith(("-", "~")) else name


def _data_options(source: Task[Any]) -> Options:
    if isinstance(source, PurchaseLog):
        yield from source.model_dump(include={"customer", "item", "classes"}).items()
    if isinstance(source, ImportTable):
        yield from source.model_dump(include={"label", "drop", "keep"}).items()
        yield ("no-amount" if source.amount is False else "amount"), source.amount is not None
        yield "person", source.person or (None if source.find_person else "none")
        yield "type", tuple(f"{name}={kind}" for name, kind in source.types)
        for name, value in source.options:
            if name == "description":
                yield "spec", "description.json" if value and not source.proposed else None
            elif name == "delimiter":
                yield "separator", {"\t": "tab", " ": "space"}.get(value, value)
            elif value is False:
                yield "month-first" if name == "day_first" else f"no-{name}", True
            else:
                yield name, value


def _words(name: str, value: object) -> list[str]:
    option = f"--{name.replace('_', '-')}"
    if isinstance(value, tuple):
        return [word for each in value for word in _words(name, each)]
    if value is None or isinstance(value, bool):
        return [option] if value else []
    # One word, so that a printed page never breaks a line between an option and its value.
    return [f"{option}={str(value).removesuffix('.0') if isinstance(value, float) else value}"]
