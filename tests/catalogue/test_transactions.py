import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.catalogue import logs, transactions
from epsilon_lab.engine.catalogue.local import file_source
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.report.scope import not_covered
from epsilon_lab.engine.training.experiment import Experiment


@pytest.fixture
def log():
    """Odd customers buy from one shelf of ten items, and even ones from another."""
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(1000, 1200), 25)
    what = [f"café {shelf}{number}" for shelf, number in zip(who % 2, random.integers(10, size=len(who)), strict=True)]
    return pd.DataFrame({"Price": 1.5, "Customer": who, "Item": what})


def read(path, **options):
    return InMemory().compute(file_source(path, **{"customer": "customer", "item": "item", "classes": 2, **options}))


def clean(log, folder):
    log.to_csv(folder / "clean.csv", index=False)
    return read(folder / "clean.csv")


def test_rows_say_what_each_customer_bought_and_labels_find_the_shelves(log, tmp_path):
    data = clean(log, tmp_path)
    assert data.features.shape[1] == 20 and 140 < len(data.labels) < 180
    first, second = (data.features[data.labels == label].any(axis=0) for label in (0, 1))
    assert first.sum() == second.sum() == 10 and not (first & second).any()
    assert set(data.features.sum(axis=1)) <= set(log.groupby("Customer").Item.nunique())


def test_a_report_excludes_the_customers_who_were_set_aside(log, tmp_path):
    log.to_csv(path := tmp_path / "log.csv", index=False)
    card = InMemory().compute(Describe(source=file_source(path, customer="customer", item="item", classes=2)))
    assert card.about.encoding in not_covered(Experiment(data=card))[0]


SAVE = {
    "shuffled.csv": lambda log, path: log.sample(frac=1, random_state=0).to_csv(path, index=False),
    "excel.csv": lambda log, path: log.to_csv(path, index=False, sep=";", encoding="cp1252", lineterminator="\r\n"),
    "floats.csv": lambda log, path: log.astype({"Customer": float}).to_csv(path, index=False),
    "packed.csv.gz": lambda log, path: log.to_csv(path, index=False),
    "floats.parquet": lambda log, path: log.astype({"Customer": float, "Item": "category"}).to_parquet(path),
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("name", SAVE)
def test_the_form_of_the_log_makes_no_difference(log, tmp_path, monkeypatch, name, streamed):
    expected = clean(log, tmp_path).fingerprint()
    if streamed:
        for setting, value in {"LARGEST_READ_WHOLE": 0, "BLOCK_BYTES": 8192, "BLOCK_ROWS": 700}.items():
            monkeypatch.setattr(logs, setting, value)
    SAVE[name](log, tmp_path / name)
    assert read(tmp_path / name).fingerprint() == expected


def test_a_customer_who_is_trained_on_changes_no_other_row(log, tmp_path):
    before = clean(log, tmp_path)
    changed = 0
    for customer in range(1000, 1005):
        if len(clean(log[log.Customer != customer], tmp_path).labels) == len(before.labels):
            continue  # Set aside.
        spree = pd.DataFrame({"Price": 1.5, "Customer": customer, "Item": ["new", "café 00", "café 10"] * 300})
        after = clean(pd.concat([log, spree]), tmp_path)
        assert ((before.features != after.features).any(axis=1) | (before.labels != after.labels)).sum() == 1
        changed += 1
    assert changed


def test_lines_without_a_customer_are_counted_and_left_out(log, tmp_path):
    expected = clean(log, tmp_path).fingerprint()
    data = clean(pd.concat([log, log.head(7).assign(Customer=np.nan)]), tmp_path)
    assert data.fingerprint() == expected and data.about.notes[-1].endswith(": 7.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item": "itme"}, "Did you mean “Item”"),
        ({"item": "Customer"}, "different columns"),
        ({"item": "Price"}, "does not tell the customers apart"),
        ({"item": None}, "needs both"),
        ({"classes": 100}, "choose fewer classes"),
        ({"classes": 1}, "Classes cannot be 1"),
    ],
)
def test_bad_choices_are_named(log, tmp_path, options, message):
    log.to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "log.csv", **options)


def test_too_many_customers_are_refused(log, tmp_path, monkeypatch):
    monkeypatch.setattr(transactions, "MOST_VALUES", 100)
    with pytest.raises(InputError, match="more than 100 different values"):
        clean(log, tmp_path)


def test_online_retail(shared_data):
    data = read(shared_data / "online_retail.parquet", customer="CustomerID", item="StockCode", classes=10)
    assert data.features.shape[1] == 600 and len(data.classes) == 10
    assert f"{4372 - len(data.labels)} customers" in data.about.encoding and "135,080" in data.about.notes[-1]


def test_a_large_log_in_a_format_without_blocks_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LARGEST_READ_WHOLE", 0)
    (path := tmp_path / "log.jsonl").write_text('{"who": 1, "what": 2}\n')
    with pytest.raises(InputError, match="Save it as CSV or Parquet"):
        list(logs.read_log(path, ["who", "what"]))
