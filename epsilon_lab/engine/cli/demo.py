"""The `demo`, `export` and `import` commands."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from epsilon_lab.engine.cli.common import EXIT_FAILED, AsJson, Workers, emit, open_lab, table, wait
from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.files import save
from epsilon_lab.engine.phrases import counted, duration, size_text

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab

commands = typer.Typer()

User = Annotated[str | None, typer.Option(metavar="EMAIL", help="On a team's server: use this person's store.")]


@commands.command()
def demo(
    data: Annotated[
        list[str] | None, typer.Argument(help="Catalogue names. Default: all that need no download.")
    ] = None,
    page: Annotated[
        list[str] | None, typer.Option(help="Only explore, audit, decide, pooling, studies or time. Repeatable.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Estimate the time and stop.")] = False,
    user: User = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Compute ahead of time what the pages show. It can be stopped and run again."""
    from epsilon_lab.engine.catalogue.entries import CATALOGUE
    from epsilon_lab.engine.demo import Demo, Page, at_hand

    pages = get_args(Page)
    for given, known, what in ((data, CATALOGUE, "data set"), (page, pages, "page")):
        for name in set(given or ()) - set(known):
            raise InputError(f"There is no {what} called {name}. Choose from: {', '.join(known)}.")
    names, failed = data or at_hand(), {}
    with open_lab(workers) as shared:
        lab = _of(shared, user)
        show = Demo(lab, names, [name for name in pages if not page or name in page])
        wait(lab, show.groundwork(), "Reading the data")
        seconds = show.estimate()
        total = sum(seconds.values())
        estimate = table(("Part", "About"), [(title, duration(each)) for title, each in seconds.items() if each])
        estimate = [*estimate, f"About {duration(total)} in all."] if total else ["Everything is stored already."]
        if not plan:
            print(*estimate, sep="\n", file=sys.stderr)
            for part in show.parts():
                try:
                    wait(lab, part.tasks(), part.title)
                except LabError as error:
                    failed[part.title] = str(error)
    done = [f"{title} failed. {why}" for title, why in failed.items()] or ["The demo is ready."]
    emit(as_json, {"data": names, "estimated_seconds": seconds, "failed": failed}, estimate if plan else done)
    if failed:
        raise typer.Exit(EXIT_FAILED)


@commands.command()
def export(
    file: Path,
    own: Annotated[bool, typer.Option("--own", help="Add results from your tables, with their column names.")] = False,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Write the stored results to one file, with no data rows and no per-record scores."""
    from epsilon_lab.engine.transfer import export_results

    with open_lab() as lab:
        made = export_results(_of(lab, user), own=own)
    left_out = f"Left out {counted(made.own_left_out, 'result')} from your own tables; --own adds them."
    if not made.results:
        raise InputError(left_out if made.own_left_out else "There is nothing to export. Run 'epsilon-lab demo' first.")
    if os.path.lexists(file):
        raise InputError(f"Cannot write {file}: file exists.")
    save(file, made.content)
    emit(
        as_json,
        {"file": file, "results": made.results, "bytes": len(made.content), "own_left_out": made.own_left_out},
        [f"Wrote {counted(made.results, 'result')} to {file} ({size_text(len(made.content))})."]
        + [left_out] * bool(made.own_left_out),
    )


@commands.command("import")
def import_(
    file: Annotated[Path | None, typer.Argument(help="Made by 'export'.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete all imported results instead.")] = False,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Have the pages show another machine's results wherever this one has none."""
    from epsilon_lab.engine.tables.uploads import read_file
    from epsilon_lab.engine.transfer import import_results, remove_imports

    if remove == bool(file):
        raise InputError("Give either a file to import or --remove.")
    with open_lab() as lab:
        count = import_results(_of(lab, user), read_file(file)) if file else remove_imports(_of(lab, user))
    done = "imported" if file else "removed"
    emit(as_json, {done: count}, [f"{done.capitalize()} {counted(count, 'result')}."])


def _of(lab: "Lab", user: str | None) -> "Lab":
    return lab.for_user(user) if user else lab
