"""The command that runs a study."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer
from typer import Argument, Option

from epsilon_lab.engine.cli.common import AsJson, Workers, Yes, compute, emit, grouped, open_lab, table, wait
from epsilon_lab.engine.cli.options import DataOptions, TrainingOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import check_destination, save
from epsilon_lab.engine.phrases import duration

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.studies.study import Line, Study

commands = typer.Typer()

_UNSET = ("None", "False", "")
_SHOWN = {
    "data": "Data",
    "class": "Class",
    "training_rows": "Rows",
    "rows_per_class": "Rows per class",
    "clip_norm": "Clip norm",
    "variant": "Variant",
    "epsilon": "Epsilon",
    "accuracy": "Accuracy",
    "kept": "Kept",
    "advantage": "Advantage",
    "kmeans_advantage": "k-means",
    "shokri_advantage": "Shokri",
    "advantage_with_real_data": "With real data",
    "max_class_advantage": "Largest class",
    "max_class_chance": "By chance",
    "leak_detected": "Leak detected",
    "exposed": "Exposed",
    "network": "Network",
    "parameters": "Parameters",
    "method": "Method",
    "multiplier": "Multiplier",
}


@dataclass(frozen=True, kw_only=True)
class StudyData(DataOptions):
    data: Annotated[str, Argument(help="A catalogue name or a file. Default: the study's usual data.")] = ""


@commands.command()
@grouped
def study(
    *,
    name: Annotated[str | None, Argument(help="Leave it out to list the studies.")] = None,
    rows: StudyData,
    training: TrainingOptions,
    full: Annotated[bool, Option("--full/--quick", help="Full has more settings and stronger attacks.")] = False,
    shadows: Annotated[int | None, Option(min=1, help="Shadow models for each experiment.")] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it would take.")] = False,
    csv_file: Annotated[Path | None, Option("--csv", dir_okay=False, help="Write the whole table here.")] = None,
    yes: Yes = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Run one of the original study's studies, on any data. Most default to the classic recipe."""
    from epsilon_lab.engine.spreadsheet import to_csv
    from epsilon_lab.engine.studies.registry import STUDIES

    if name is None:
        questions = {name: kind.question for name, kind in STUDIES.items()}
        return emit(as_json, {"studies": questions}, table(("Study", "Question"), questions.items()))
    if name not in STUDIES:
        raise InputError(f"There is no study called {name}. Choose one of {', '.join(STUDIES)}.")
    if csv_file:
        check_destination(csv_file, Path(rows.data).expanduser())
    with open_lab(workers) as lab:
        task = _study(lab, STUDIES[name], rows, training, full, shadows)
        if estimate or task not in lab:
            wait(lab, task.groundwork(), "Reading the data", quick=True)
            seconds = lab.seconds_for(task.foreseen(lab))
            line = f"{task.title} will take about {duration(seconds)}."
            if estimate:
                return emit(as_json, {"study": name, "estimated_seconds": seconds}, [line])
            print(line, file=sys.stderr)
        outcome = compute(lab, task, task.title)
        if csv_file:
            save(csv_file, to_csv(outcome.table))
    fields = {"study": name, "size": "full" if full else "quick", **dict(outcome), "reported": task.reported}
    summary = [outcome.conclusion, "", *_shown(outcome.table), "", *outcome.notes, f"Reported: {task.reported}"]
    if not shadows and (page := _page(task, name, rows, training)):
        fields["plot"] = page
        summary.append(f"For its plot, start epsilon-lab and add {page} to the dashboard's address.")
    return emit(as_json, fields, summary)


def _study(
    lab: "Lab", kind: type["Study"], rows: StudyData, training: TrainingOptions, full: bool, shadows: int | None
) -> "Study":
    from epsilon_lab.engine.studies.experiments import ExperimentStudy
    from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier

    if not issubclass(kind, ExperimentStudy):
        if shadows or rows.data or training != TrainingOptions():
            raise InputError("This study times its own models, so it takes no data and no training options.")
        return TimeMultiplier.of_size(full=full)
    training = replace(training, recipe=training.recipe or kind.default_recipe)
    settings, source = training.for_data(lab, replace(rows, data=rows.data or kind.default_data))
    return kind.on(source, settings, full=full, shadows=shadows)


def _page(task: "Study", name: str, rows: StudyData, training: TrainingOptions) -> str | None:
    """The address at which the dashboard shows the stored result. It cannot be told to read a file."""
    from epsilon_lab.engine.catalogue.entries import CATALOGUE

    data = rows.data.lower() or getattr(task, "default_data", None)
    if data and data not in CATALOGUE:
        return None
    chosen = {"study": name, "size": task.full and "full", "data": data, **asdict(training)}
    chosen["hidden"] = ",".join(map(str, training.hidden or ()))
    return "/studies?" + urlencode({key: value for key, value in chosen.items() if str(value) not in _UNSET})


def _shown(lines: Sequence["Line"]) -> list[str]:
    """The columns that fit a terminal. The CSV has them all, with intervals."""
    columns = [column for column in _SHOWN if any(line.get(column) not in (None, "") for line in lines)]
    if len({line.get("data") for line in lines}) == 1 and "data" in columns:
        columns.remove("data")
    return table(
        [_SHOWN[column] for column in columns], ([_cell(name, line[name]) for name in columns] for line in lines)
    )


def _cell(column: str, value: object) -> str:
    if value is None:
        return "none" if column == "epsilon" else "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}" if column in ("epsilon", "clip_norm", "rows_per_class") else f"{value:.3f}"
    return str(value)
