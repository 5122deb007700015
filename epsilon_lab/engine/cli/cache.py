"""The `cache` command: see what is stored, and delete it."""

from typing import TYPE_CHECKING, Annotated

import typer

from epsilon_lab.engine.cli.common import AsJson, emit, open_lab, table
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, size_text

if TYPE_CHECKING:
    from epsilon_lab.engine.earlier import EarlierResult
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.stored import StoredData

commands = typer.Typer()

_SHORT_ID = 8


@commands.command()
def cache(
    delete: Annotated[
        str | None, typer.Option(metavar="NAME|ID|all", help="Delete data with everything derived from it.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all results, but keep your files.")] = False,
    earlier: Annotated[bool, typer.Option("--earlier", help="List the results of earlier methods.")] = False,
    show: Annotated[str | None, typer.Option(metavar="ID", help="Show one result of an earlier method.")] = None,
    as_json: AsJson = False,
) -> None:
    """List stored files and results with their sizes, or delete them."""
    if (delete is not None or clear) + earlier + (show is not None) > 1:
        raise InputError("Give --earlier or --show by itself.")
    with open_lab() as lab:
        if show is not None:
            _show_earlier(lab, show, as_json)
        elif earlier:
            _list_earlier(lab, as_json)
        else:
            _delete_and_list(lab, delete, clear, as_json)


def _delete_and_list(lab: "Lab", delete: str | None, clear: bool, as_json: bool) -> None:
    from epsilon_lab.engine.earlier import earlier_results
    from epsilon_lab.engine.tables.stored import clear_results, delete_data, stored_data

    chosen = [] if delete is None else _named(stored_data(lab), delete)
    for data in chosen:
        delete_data(lab, data)
    done = [f"Deleted {data.name} and everything derived from it." for data in chosen]
    if clear:
        done.append(f"Deleted {counted(clear_results(lab), 'result')}.")
    stored = {one: len(earlier_results(lab.store, one.subjects)) for one in stored_data(lab)}
    rows = [(one.id[:_SHORT_ID], one.name, size_text(one.size), _remarks(one, count)) for one, count in stored.items()]
    listing = table(("Id", "Data", "Size", ""), rows) if rows else ["It is empty."]
    hint = ["List the results of earlier methods with --earlier."] * any(stored.values())
    emit(
        as_json,
        {
            "home": lab.store.home,
            "deleted": [data.id for data in chosen],
            "stored": [
                {
                    "id": one.id,
                    "name": one.name,
                    "bytes": one.size,
                    "stored_at": one.stored_at,
                    "datasets": one.datasets,
                    "earlier_results": count,
                }
                for one, count in stored.items()
            ],
        },
        [*done, f"Store: {lab.store.home}", *listing, *hint],
    )


def _remarks(data: "StoredData", earlier: int) -> str:
    remarks = data.stored_at is not None and "your file", earlier and f"{counted(earlier, 'result')} of earlier methods"
    return ", ".join(remark for remark in remarks if remark)


def _earlier(lab: "Lab") -> list[tuple[str, "EarlierResult"]]:
    from epsilon_lab.engine.earlier import with_data_names
    from epsilon_lab.engine.tables.stored import stored_data

    return list(with_data_names(lab.store, stored_data(lab), steps=True).values())


def _list_earlier(lab: "Lab", as_json: bool) -> None:
    found = _earlier(lab)
    rows = [(each.id, each.date, name, each.title) for name, each in found]
    lines = ["These come from earlier methods, and serve as no verdict today. Read one with --show ID."]
    emit(
        as_json,
        {"earlier": [{**each.summary(), "data": name} for name, each in found]},
        lines + table(("Id", "Date", "Data", "Result"), rows) if rows else ["No result is of an earlier method."],
    )


def _show_earlier(lab: "Lab", wanted: str, as_json: bool) -> None:
    from epsilon_lab.engine import earlier

    for name, each in _earlier(lab):
        if each.id == wanted and (result := lab.store.get_json(each.key)) is not None:
            lines = [each.title, earlier.CAUTION]
            for part in (each.origin(name), earlier.figures(result), each.settings(), *earlier.table(result)):
                lines += ["", *(f"{label}: {value}" for label, value in part.items())] * bool(part)
            emit(as_json, each.as_json(result), lines)
            return
    raise InputError(f"No result of an earlier method has the id {wanted}. List them with --earlier.")


def _named(stored: list["StoredData"], name: str) -> list["StoredData"]:
    if name == "all":
        return stored
    found = [one for one in stored if name in (one.id, one.id[:_SHORT_ID], one.name, *one.datasets)]
    if not found:
        raise InputError(f"Nothing called {name} is stored. The command without options lists what is.")
    if len(found) > 1:
        raise InputError(f"Several are called {name}. Give one id: {', '.join(one.id[:_SHORT_ID] for one in found)}.")
    return found
