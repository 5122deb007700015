"""Totals per set of people, and a cap that nothing gets past."""

import multiprocessing
import os
import shutil
from pathlib import Path

import dp_accounting
import numpy as np
import pytest

import epsilon_lab
from epsilon_lab import InputError, OverBudgetError
from epsilon_lab.engine.ledger.book import FILE_NAME, Book
from epsilon_lab.engine.ledger.entries import Cap, Entry, Marks
from support.visits import visits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def entry(name, **fields):
    return Entry(**{"table": "t.csv", "epsilon": 1, "release": name, "marks": Marks(whole="t"), **fields})


def test_a_year_of_monthly_models_composes_as_the_library_has_it(home, run):
    for month in range(12):
        epsilon_lab.train(visits(300, seed=month, first=10 * month, rows_each=2), "outcome", epsilon=0.7)
    accountant = dp_accounting.pld.PLDAccountant()
    for each in Book(home).read().entries:
        accountant.compose(dp_accounting.GaussianDpEvent(each.budget.noise_multiplier), each.budget.schedule.steps)
        accountant.compose(dp_accounting.GaussianDpEvent(each.budget.statistics_noise))
    [people] = run("ledger --json")["people"]
    assert len(people["entries"]) == 12 and people["entries"][0]["unit"] == "person"
    assert people["epsilon_total"] == pytest.approx(accountant.get_epsilon(1e-5), rel=1e-3)
    assert people["advantage_ceiling"] == pytest.approx(accountant.get_delta(0), rel=1e-3)
    assert 3 * people["entries"][0]["advantage_ceiling"] < people["advantage_ceiling"]


def test_the_cap_is_for_each_set_of_people(home, run):
    def train(epsilon, first):
        table = visits(60, seed=first, first=first)[["patient_id", "outcome"]]
        table[["x", "y"]] = np.random.default_rng(first).normal(size=(60, 2))
        return epsilon_lab.train(table, "outcome", epsilon=epsilon)

    run("ledger --cap 1")
    train(1, first=0)
    with pytest.raises(OverBudgetError, match=r"is used up.*Nothing was spent"):
        train(0.01, first=59)
    train(0.6, first=60)
    left = {each["epsilon_total"]: each["epsilon_left"] for each in run("ledger --json")["people"]}
    assert left[1] == 0 and 0.7 < left[0.6] < 0.8
    train(left[0.6], first=60)
    run("ledger --cap none --cap-advantage 0.12")
    with pytest.raises(OverBudgetError, match="cap of 12 points"):
        train(1, first=0)
    assert len(Book(home).read().entries) == 3


def charge_then_die(home, number):
    try:
        with Book(home).charging(entry(str(number))):
            (home / f"{number}.out").touch()
            os._exit(0)
    except OverBudgetError:
        os._exit(3)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_commands_side_by_side_and_crashing_never_pass_the_cap(home):
    Book(home).set_cap(Cap(epsilon=3))
    fork = multiprocessing.get_context("fork")
    racers = [fork.Process(target=charge_then_die, args=(home, number)) for number in range(8)]
    [racer.start() for racer in racers]
    [racer.join() for racer in racers]
    assert sorted(racer.exitcode for racer in racers) == [0] * 3 + [3] * 5
    assert {each.release for each in Book(home).read().entries} == {path.stem for path in home.glob("*.out")}


def test_a_crash_while_writing_leaves_the_ledger_whole_and_hands_nothing_out(home, monkeypatch):
    book = Book(home)
    book.charge_and_write(entry("first"), Path("first"), b"1")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", lambda _: exit())
        book.charge_and_write(entry("second"), Path("second"), b"2")
    assert [each.release for each in book.read().entries] == ["first"] and not Path("second").exists()
    assert book.charge_and_write(entry("first"), Path("again"), b"1").total.epsilon == 1


def test_a_model_trained_elsewhere_counts_for_everyone_and_can_be_taken_back(home, run, model):
    run("ledger --cap 5.5")
    run("ledger --add Vendor --epsilon 2 --delta 1e-6")
    said = run("ledger --add Ours --noise-multiplier 3.813 --rows 10000 --batch-size 100 --epochs 100")
    assert "Trained elsewhere: Vendor" in said and "has been passed" in said
    own, vendor, ours = Book(home).read().entries
    assert ours.epsilon == pytest.approx(1, rel=0.01) and ours.cost.advantage_ceiling < 0.11
    assert "Only your own entries" in run(f"ledger --remove {own.release[:8]}", 2)
    assert "leaves room" in run(f"ledger --remove {vendor.release}")
    run("ledger --add Visits --epsilon 0.5 --delta 0 --rows-per-person 4")
    assert Book(home).read().entries[-1].epsilon == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ledger --add x --epsilon 1", "and its delta"),
        ("ledger --add x --epsilon 3 --delta 1e-5 --rows-per-person 9", "promises nothing"),
        ("ledger --add x --noise-multiplier 1", "all needed"),
        ("ledger --epsilon 1", "--add"),
        ("ledger --cap nan", "cap on epsilon cannot be"),
        ("ledger --cap-advantage 10", "cap on the ceiling cannot be"),
        ("ledger --save abc --out m.json", "No entry"),
        ("budget --rows 100 --batch-size 10 --epochs 1", "either --epsilon or --noise-multiplier"),
        ("train digits --out m.json", "--epsilon is missing"),
    ],
)
def test_bad_input_changes_nothing(home, run, line, cause):
    assert cause in run(line, 2)
    assert not (home / FILE_NAME).exists()


def test_budget_checks_a_claim(run):
    line = "budget --noise-multiplier 3.813 --rows 10000 --batch-size 100 --epochs 100"
    assert "--rows-per-person" in run(line)
    found = run(f"{line} --json")
    assert (found["epsilon_spent"], found["advantage_ceiling"]) == pytest.approx((1, 0.106), abs=0.002)
    assert run(f"{line} --rows-per-person 5 --json")["epsilon_spent"] == pytest.approx(6.17, abs=0.01)


def test_a_colleagues_entries_count_but_tell_nothing(home, model):
    [theirs], mine = Book(home).read().entries, Book(home, "someone")
    epsilon_lab.train(visits(60, seed=9, first=9000), "outcome", epsilon=1)
    marks = Book(home).read().entries[-1].marks
    assert len(mine.standing(marks).entries) == 2 and not mine.made_from(marks)
    shown = str([each.as_json() for each in mine.standings()])
    assert "a colleague's data" in shown and theirs.release not in shown and theirs.table not in shown
    with pytest.raises(InputError, match="your own"):
        mine.withdraw(theirs.replace(kind="elsewhere"))


def test_the_catalogue_is_counted_apart_from_users_people(home):
    book, digits = Book(home), Marks(whole="digits", catalogued=True)
    for each in (entry("a", marks=digits), entry("b"), entry("c", marks=None)):
        with book.charging(each):
            pass
    assert [[each.release for each in standing.entries] for standing in book.standings()] == [["b", "c"], ["a"]]


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_ledger_counts_towards_a_model(home, tmp_path, version):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / f"version-{version}.zip", tmp_path)
    before = Book(home).read()
    epsilon_lab.train(visits(100), "outcome", epsilon=1)
    after = Book(home).read()
    assert (before.version, after.version, after.entries[:-1]) == (version, 3, before.entries)
    assert 1.9 < Book(home).standings()[0].total.epsilon <= 2
