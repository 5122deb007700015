import pytest

from epsilon_lab.engine.decision.pins import MOST_PINS, Pin, pin, pinned, unpin
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.stored import clear_results, delete_data, stored_data


def test_pins_outlast_a_restart_a_cleared_cache_and_a_new_method(lab, run, monkeypatch):
    runs = [run.vary(epsilon=3), run.vary(epsilon=None), run]
    for each in (*runs, runs[0]):
        pin(lab, each)
    unpin(lab, run)
    clear_results(lab)
    monkeypatch.setattr("epsilon_lab.engine.training.recipes.DEFAULT_TRAIN_SIZE", 50)
    assert pinned(Lab(lab.store.home), run.data) == runs[:2]
    assert lab[Pin(experiment=runs[0])].version == 1


@pytest.mark.parametrize("cleared", [False, True])
def test_pins_go_with_their_data(lab, run, cleared):
    pin(lab, run)
    if cleared:
        clear_results(lab)
    delete_data(lab, stored_data(lab)[0])
    assert lab.store.keys() == []


def test_one_pin_too_many_is_refused(lab, run):
    for seed in range(MOST_PINS):
        pin(lab, run.vary(seed=seed))
    with pytest.raises(InputError, match="Unpin one"):
        pin(lab, run.vary(epsilon=2))
    assert len(pinned(lab, run.data)) == MOST_PINS
