"""The Adult census table, read as a user's file would be."""

from pathlib import Path

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.importing import import_table
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.tables.unpacking import unpack

_HEADER = (
    b"age,workclass,fnlwgt,education,education-num,marital-status,occupation,relationship,race,sex,"
    b"capital-gain,capital-loss,hours-per-week,native-country,income\n"
)


def adult_dataset(train_path: Path, test_path: Path) -> Dataset:
    """Both published files, pooled. Neither has a header, and the test file opens with a line that is no row."""
    train, test = (unpack(path.read_bytes()) for path in (train_path, test_path))
    data = import_table(read_table(_HEADER + train + test.partition(b"\n")[2]), "Adult", Answers(label="income")).data
    return data.replace(about=data.about.replace(credit="B. Becker and R. Kohavi, UCI (CC BY 4.0)."))
