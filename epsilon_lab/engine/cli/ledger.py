"""The command that lists what was spent, adds a model trained elsewhere, and sets the cap."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from epsilon_lab.engine.cli.budget import RunOptions
from epsilon_lab.engine.cli.common import AsJson, compute, emit, grouped, open_lab, table
from epsilon_lab.engine.cli.models import OnnxOption, check_model_files, write_model_files
from epsilon_lab.engine.cli.options import DataOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import ceiling_points, epsilon_bound, listed

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.ledger.book import Book
    from epsilon_lab.engine.ledger.entries import Entry, Marks
    from epsilon_lab.engine.ledger.standing import Standing

commands = typer.Typer()


@dataclass(frozen=True, kw_only=True)
class PeopleOptions(DataOptions):
    data: Annotated[str, typer.Argument(help="Only the people of this table.", show_default=False)] = ""

    def people(self, lab: "Lab") -> tuple[str, "Marks | None"]:
        from epsilon_lab.engine.data.dataset import Describe
        from epsilon_lab.engine.shipping.people import MarkPeople

        if not self.data:
            return "", None
        card = compute(lab, Describe(source=self.source(lab)), "Reading the data", quick=True)
        return card.about.title, compute(lab, MarkPeople.of(card), "Reading the data", quick=True)


@commands.command()
@grouped
def ledger(
    rows: PeopleOptions,
    run: RunOptions,
    cap: Annotated[str | None, Option(metavar="E|none", help="The most epsilon for any set of people.")] = None,
    cap_advantage: Annotated[
        str | None, Option(metavar="A|none", help="The most for their ceiling, such as 0.1 for 10 points.")
    ] = None,
    add: Annotated[
        str | None,
        Option(metavar="NAME", help="Enter a model trained elsewhere, by --epsilon and --delta or by its noise."),
    ] = None,
    remove: Annotated[str | None, Option(metavar="ID", help="Take back an entry made with --add.")] = None,
    save: Annotated[str | None, Option(metavar="ID", help="Write a model again, to --out. It costs nothing.")] = None,
    out: Annotated[Path | None, Option(metavar="MODEL", help="The JSON file for --save.")] = None,
    onnx: OnnxOption = None,
    as_json: AsJson = False,
) -> None:
    """What has been spent on each set of people, and what the cap leaves."""
    from epsilon_lab.engine.ledger import words
    from epsilon_lab.engine.ledger.book import Book
    from epsilon_lab.engine.ledger.elsewhere import OtherRun

    if add is None and run != RunOptions():
        raise InputError("Those options describe a model trained elsewhere. Name it with --add; a cap is --cap.")
    if bool(save) != bool(out) or (onnx and not save):
        raise InputError("--save and --out go together, and --onnx with them.")
    with open_lab() as lab:
        book, (title, marks), said = Book.of(lab), rows.people(lab), []
        if caps := {name: given for name, given in {"epsilon": cap, "advantage": cap_advantage}.items() if given}:
            book.set_cap(book.read().cap.replace(**{name: _or_none(given) for name, given in caps.items()}))
        if add is not None:
            with book.charging(entry := OtherRun.stated(**run.asked()).entry(add, title, marks)):
                said.append(f"Entered {entry.release}, for {f'the people of “{title}”' if title else 'everyone'}.")
        if remove:
            book.withdraw(_named(book, remove))
        if save and out:
            check_model_files(out, onnx, Path())
            write_model_files(_kept(lab, _named(book, save)), out, onnx)
            said.append(f"Wrote {out}. Nothing more was spent.")
        standings, limit = [book.standing(marks)] if marks else book.standings(), book.read().cap
    empty = f"Nothing has been spent. {f'The cap is {words.cap_text(limit)}.' if limit.is_set else 'No cap is set.'}"
    listing = [line for each in standings for line in _listing(each)][1:] or [empty]
    emit(as_json, {"cap": limit, "people": [each.as_json() for each in standings]}, [*said, *listing])


def _or_none(given: str) -> str | None:
    return None if given.lower() == "none" else given


def _named(book: "Book", name: str) -> "Entry":
    found = [each for each in book.read().entries if each.release.startswith(name.lower()) and each.user == book.user]
    if len(found) != 1:
        raise InputError(f"{'Several entries have' if found else 'No entry has'} an ID that opens with {name}.")
    return found[0]


def _kept(lab: "Lab", entry: "Entry") -> bytes:
    from epsilon_lab.engine.shipping.kept import kept_file

    if entry.kind != "model" or (content := lab.get(kept_file(entry))) is None:
        raise InputError("No model's file is kept for this entry. It was deleted, or was not trained by this store.")
    return content.data.tobytes()


def _listing(standing: "Standing") -> Iterator[str]:
    from epsilon_lab.engine.ledger import words

    yield from ("", f"The people of {listed(standing.tables)}" if standing.tables else "Anyone")
    yield from (words.spent(standing), words.remaining(standing), *words.caveats(standing))
    lines = [
        (
            each.release[:12],
            f"{each.made:%Y-%m-%d}",
            words.title(each),
            each.table or "any",
            epsilon_bound(each.epsilon),
            ceiling_points(each.cost.advantage_ceiling),
        )
        for each in standing.shown
    ]
    yield from table(("ID", "Date", "What", "Table", "Epsilon", "Ceiling"), lines) if lines else ()
