"""The commands that train the model to take away, and score with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from epsilon_lab.engine.cli.common import AsJson, Workers, emit, grouped, open_lab, wait
from epsilon_lab.engine.cli.findings import data_fields
from epsilon_lab.engine.cli.options import ExperimentOptions
from epsilon_lab.engine.cli.reading import ReadingOptions
from epsilon_lab.engine.cli.releases import predict_pooled
from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.files import check_destination
from epsilon_lab.engine.phrases import counted, listed

if TYPE_CHECKING:
    from epsilon_lab.engine.training.experiment import Experiment

commands = typer.Typer()

OnnxOption = Annotated[Path | None, Option(metavar="FILE", help="Also write a table's model as ONNX.")]


@commands.command()
@grouped
def train(
    options: ExperimentOptions,
    out: Annotated[Path, Option(metavar="MODEL", help="The JSON file to write.")],
    onnx: OnnxOption = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Train the model to deploy, on all the people and with fresh noise, and enter it in the ledger."""
    from epsilon_lab.engine.ledger import words
    from epsilon_lab.engine.ledger.book import Book
    from epsilon_lab.engine.shipping.training import TrainFinal, check_cap, ship

    if options.training.epsilon is None:
        raise InputError("--epsilon is missing. Give the one that was decided on: recommend finds it.")
    check_model_files(out, onnx, Path(options.rows.data))
    with open_lab(workers, options.warm_up()) as lab:
        task = TrainFinal.of(options.experiment(lab, deciding=True))
        if onnx and task.experiment.data.description is None:
            raise InputError("--onnx is only for a table with named columns.")
        wait(lab, [task.calibration, task.people], "Checking the ledger", quick=True)
        check_cap(Book.of(lab), lab, task)
        wait(lab, [task], "Training")
        entry, content, standing = ship(lab, task)
        budget = lab[task.calibration]
    try:
        write_model_files(content, out, onnx)
    except LabError as error:
        again = f"epsilon-lab ledger --save {entry.release[:12]} --out FILE"
        raise LabError(f"{error} The ledger was charged, and the model is kept: run {again}") from None
    files = {"file": str(out), "onnx": onnx and str(onnx), "sha256": entry.release}
    spent = {"epsilon": entry.epsilon, "epsilon_spent": budget.epsilon_spent, "delta": budget.delta}
    emit(
        as_json,
        {**files, **data_fields(task.experiment), "settings": task.experiment.recipe, **spent, **standing.as_json()},
        [
            f"Wrote {' and '.join(str(each) for each in (out, onnx) if each)}. SHA-256 {entry.release}",
            *_trained(task.experiment, confirmed=bool(options.rows.reading.spec)),
            *(words.spent(standing), words.remaining(standing), *words.caveats(standing)),
        ],
    )


@commands.command()
@grouped
def predict(
    model: Annotated[Path, Argument(help="The file that train or score --model wrote.")],
    rows: Annotated[Path, Argument(help="A table with the model's input columns, or an .npz of images.")],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write each row's probabilities or amount.")],
    reading: ReadingOptions,
    as_json: AsJson = False,
) -> None:
    """Score a file with a trained model. It spends nothing, and stores nothing."""
    from epsilon_lab.engine.shipping.model_file import is_pooled_model, parse_model, read_model_bytes, sha256_of
    from epsilon_lab.engine.shipping.scores import check_predictions_destination, score, write_predictions
    from epsilon_lab.engine.tables.uploads import printable_name, read_file

    if reading.spec:
        raise InputError("--spec does not apply here: the model holds its table's description.")
    model, rows, out = model.expanduser(), rows.expanduser(), out.expanduser()
    check_destination(out, rows)
    check_predictions_destination(out)
    if is_pooled_model(content := read_model_bytes(model)):
        predict_pooled(content, printable_name(model), rows, out, reading, as_json)
        return
    scores = score(parse_model(content, printable_name(model)), read_file(rows), reading.options())
    write_predictions(scores.as_csv(), out)
    fields = {"file": str(out), "sha256": sha256_of(content), "rows": len(scores.numbers), "classes": scores.classes}
    emit(
        as_json,
        {**fields, "unseen_categories": scores.unseen, "notes": scores.notes},
        [f"Wrote predictions for {counted(len(scores.numbers), 'row')} to {out}.", *scores.notes],
    )


def check_model_files(out: Path, onnx: Path | None, data: Path) -> None:
    from epsilon_lab.engine.shipping.model_file import check_model_destination

    check_destination(out.expanduser(), data.expanduser())
    check_model_destination(out.expanduser())
    if onnx:
        from epsilon_lab.engine.shipping.onnx_file import check_onnx_destination

        if onnx.expanduser().resolve() == out.expanduser().resolve():
            raise InputError("--out and --onnx name the same file. Give each its own.")
        check_destination(onnx.expanduser(), data.expanduser())
        check_onnx_destination(onnx.expanduser())


def write_model_files(content: bytes, out: Path, onnx: Path | None) -> None:
    from epsilon_lab.engine.shipping.model_file import write_model

    write_model(content, out.expanduser())
    if onnx:
        from epsilon_lab.engine.shipping.onnx_file import to_onnx, write_onnx

        write_onnx(to_onnx(content), onnx.expanduser())


def _trained(experiment: "Experiment", *, confirmed: bool) -> Iterator[str]:
    data, size = experiment.data, experiment.recipe.train_size
    yield (
        f"{experiment.family.title}, trained on {size:,} {'simulated ' * data.about.simulated}{data.unit_plural} at "
        f"ε = {experiment.settings.epsilon:g} per {data.unit}."
    )
    yield from data.about.notes
    if data.description and not confirmed:
        classes = f", and the classes {listed(data.classes)}" if data.classes else ""
        yield (
            f"The file takes the table's description as public: its columns' names and forms{classes}. To review it "
            "first, use describe and --spec."
        )
