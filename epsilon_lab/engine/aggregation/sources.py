"""Real data as silos: a user's table, and the Online Shoppers table by region."""

from pydantic import Field

from epsilon_lab.engine.aggregation.schema import CategoryColumn, NumberColumn, Schema
from epsilon_lab.engine.aggregation.silos import Silos
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.data.downloads import Published
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.uploads import Given, ReadUpload

SHOPPERS = Published(
    name="online_shoppers_intention.csv",
    url="https://archive.ics.uci.edu/ml/machine-learning-databases/00468/online_shoppers_intention.csv",
    sha256="b3055ee355f59134d851d32641183cb4a8b45def7124d2f50442a042f358e0d9",
)
# Round figures that a web analyst could name without seeing the rows. The four columns of anonymous codes are left out.
SHOPPERS_SCHEMA = Schema(
    name="Online Shoppers",
    label="Revenue",
    positive="TRUE",
    base_rate=0.15,
    numbers=(
        NumberColumn(name="Administrative", centre=1, scale=1, log=True),
        NumberColumn(name="Administrative_Duration", centre=2.5, scale=2.5, log=True),
        NumberColumn(name="Informational", centre=0.5, scale=1, log=True),
        NumberColumn(name="Informational_Duration", centre=1, scale=2.5, log=True),
        NumberColumn(name="ProductRelated", centre=3.5, scale=1, log=True),
        NumberColumn(name="ProductRelated_Duration", centre=7, scale=2, log=True),
        NumberColumn(name="BounceRates", centre=0.02, scale=0.05),
        NumberColumn(name="ExitRates", centre=0.04, scale=0.05),
        NumberColumn(name="PageValues", centre=1, scale=1.5, log=True),
        NumberColumn(name="SpecialDay", centre=0, scale=0.25),
        NumberColumn(name="Weekend", centre=0.25, scale=0.5, type="boolean"),
    ),
    categories=(
        CategoryColumn(name="Month", values=("Feb", "Mar", "May", "June", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")),
        CategoryColumn(name="VisitorType", values=("New_Visitor", "Returning_Visitor", "Other")),
    ),
)


class ShopperSilos(Task[Silos]):
    version: str = Field(default_factory=SHOPPERS.version)
    seed: int = Field(default=0, ge=0, lt=2**32)

    local = True

    def run(self, results: Results) -> Silos:
        from epsilon_lab.engine.aggregation.table_silos import cut_into_silos
        from epsilon_lab.engine.tables.table import read_table

        about = About(title="Online Shoppers by region", credit="C. O. Sakar and Y. Kastro, UCI, CC BY 4.0.")
        table = read_table(SHOPPERS.fetch().read_bytes())
        return cut_into_silos(table, about, label=None, client="Region", schema=SHOPPERS_SCHEMA, seed=self.seed)


class TableSilos(ReadUpload[Silos]):
    title: str
    label: str | None  # None takes the schema's.
    client: str
    person: str | None = None
    find_person: bool = False
    shared_people: bool | None = None  # Whether one value of `person` is one person at every client.
    drop: tuple[str, ...] = ()
    public: Schema | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)  # Fixes which rows are held out, never the noise.

    method_version = 3

    def run(self, results: Results) -> Silos:
        from epsilon_lab.engine.aggregation.table_silos import cut_into_silos

        return cut_into_silos(
            self.upload.read(results, self.options),
            About(title=self.title),
            label=self.label,
            client=self.client,
            person=self.person,
            find_person=self.find_person,
            shared_people=self.shared_people,
            drop=self.drop,
            schema=self.public,
            seed=self.seed,
        )


class Draft(Record):
    public: Schema
    notes: tuple[str, ...]


class DraftSchema(ReadUpload[Draft]):
    title: str
    label: str
    positive: str | None
    drop: tuple[str, ...]

    def run(self, results: Results) -> Draft:
        from epsilon_lab.engine.aggregation.drafting import draft_schema

        table, notes = self.upload.read(results, self.options), list[str]()
        public = draft_schema(table, self.title, self.label, self.positive, self.drop, notes)
        return Draft(public=public, notes=tuple(notes))


class SavedSchema(Given[Schema]):
    """The schema last given on the page for the table with this hash. It is deleted with that table."""
