"""The options that say whose rows are pooled, and how they are released."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from epsilon_lab.engine.cli.reading import PersonOption, ReadingOptions, person_fields
from epsilon_lab.engine.errors import InputError

if TYPE_CHECKING:
    from epsilon_lab.engine.aggregation.silos import Silos
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.jobs.task import Task

EpsilonOption = Annotated[float, Option(help="Of each release, from 0.01 to 1000.")]
MechanismOption = Annotated[str, Option(help="gaussian, or for pure DP objective-box, objective or bolt-on.")]
DeltaOption = Annotated[float | None, Option(help="For gaussian. Default: 1e-5, and less above 10,000 people.")]
DropOption = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")]
LabelOption = Annotated[str | None, Option(metavar="COL", help="The yes-or-no column to predict.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes the held-out or simulated rows, never the noise.")]


@dataclass(frozen=True, kw_only=True)
class SiloOptions:
    data: Annotated[str, Argument(help="simulated, shoppers, or a table with a client column.")]
    label: LabelOption = None
    client: Annotated[str | None, Option(metavar="COL", help="The column that names the client.")] = None
    person: PersonOption = None
    shared_people: Annotated[
        bool | None,
        Option("--shared-people/--separate-people", help="Whether a person has the same number at every client."),
    ] = None
    drop: DropOption = None
    schema: Annotated[Path | None, Option(help="A declared public schema, as JSON.")] = None
    clients: Annotated[int | None, Option(help="Simulated: how many clients. Default: 30.")] = None
    median_rows: Annotated[int | None, Option(help="Simulated: a typical client's rows. Default: 30,000.")] = None
    similarity: Annotated[float | None, Option(help="Simulated: 0 is unrelated, 1 identical. Default: 0.86.")] = None
    seed: Seed = 0
    reading: ReadingOptions

    def source(self, lab: "Lab") -> "Task[Silos]":
        from epsilon_lab.engine.aggregation.files import read_schema
        from epsilon_lab.engine.aggregation.silos import SimulateSilos
        from epsilon_lab.engine.aggregation.simulation import Simulation
        from epsilon_lab.engine.aggregation.sources import ShopperSilos, TableSilos
        from epsilon_lab.engine.tables.uploads import printable_name, store_file

        for_table = self._given("label", "client", "person", "shared_people", "drop", "schema")
        if self.reading.given and self.data in ("simulated", "shoppers"):
            raise InputError(f"The options for reading a table do not apply to {self.data}.")
        for_simulation = self._given("clients", "median_rows", "similarity")
        stray = {"simulated": for_table, "shoppers": for_table | for_simulation}.get(self.data, for_simulation)
        if stray:
            raise InputError(f"--{next(iter(stray)).replace('_', '-')} does not apply to {self.data}.")
        if self.data == "simulated":
            return SimulateSilos(simulation=Simulation.from_user(seed=self.seed, **for_simulation))
        if self.data == "shoppers":
            return ShopperSilos(seed=self.seed)
        if not (path := Path(self.data).expanduser()).exists():
            raise InputError(f"{self.data} is neither a file nor one of simulated, shoppers.")
        if not self.client:
            raise InputError("Name the column that says which client a row belongs to (--client).")
        return TableSilos(
            public=read_schema(self.schema) if self.schema else None,
            options=self.reading.options(),
            upload=store_file(lab, path),
            title=printable_name(path),
            label=self.label,
            client=self.client,
            shared_people=self.shared_people,
            drop=tuple(self.drop or ()),
            seed=self.seed,
            **person_fields(self.person),
        )

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) not in (None, [])}
