import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.importing import import_table
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import read_table


@pytest.fixture
def customers():
    random, rows = np.random.default_rng(0), 120
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "city": random.choice(["Zürich", "Besançon", "Rome, Lazio"], rows),
            "income": random.lognormal(8, 1, rows).round(2),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "active": random.random(rows) < 0.5,
            "plan": random.choice(["stay", "leave", "pause"], rows),
        }
    )


@pytest.fixture
def imported():
    def run(file, *, label="plan", types=(), options=None, **answers):
        file = file.to_csv(index=False) if isinstance(file, pd.DataFrame) else file
        table = read_table(file.encode() if isinstance(file, str) else file, ReadOptions(**options or {}), types)
        return import_table(table, "test", Answers(label=label, **answers)).data

    return run
