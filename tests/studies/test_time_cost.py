import sys

import pytest
from playwright.sync_api import expect

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier
from epsilon_lab.engine.timing.peers import time_peer
from epsilon_lab.engine.timing.steps import Timing, grid, steps_around
from epsilon_lab.engine.training.experiment import Experiment


def test_the_study_reads_its_answer_from_the_stored_timings(page, server):
    lab, study = Lab(server.home), TimeMultiplier.of_size(full=False)
    cost = study.cost
    ratios = dict.fromkeys(cost.tasks, 1.5) | {
        cost.ours[0]: 1.2,
        cost.ours[-1]: 1.7,
        cost.plain[-1]: 40,
        cost.cnn[0]: 2.5,
    }
    card = lab.run(Describe(source=CATALOGUE["digits"].source))
    ratios[own := steps_around(Experiment(data=card))[0]] = 1.23
    for step, ratio in ratios.items():
        lab.put(step, Timing(dp_seconds=ratio, no_dp_seconds=1, multiplier=Interval(value=ratio, low=1, high=50)))
    page.goto("/studies?study=time-multiplier&data=digits")
    page.get_by_role("button", name="Run the study").click()
    expect(page.locator(".answer")).to_contain_text("1.2 to 1.7 times as long with DP, and 2.5 times for the conv")
    expect(page.locator(".st-key-plot-time-by-size .legend").last).to_contain_text("Plain per-example method")
    expect(page.locator(".st-key-plot-time-by-size .legend").last).to_contain_text("Your model")
    page.get_by_role("button", name="Measure again").click()
    expect(page.locator(".st-key-progress-study")).to_be_visible()
    assert study not in lab and own not in lab and cost.cnn[-1] not in lab


def test_a_peer_is_represented_by_its_fastest_dp_mode(tmp_path, monkeypatch):
    timer = tmp_path / "timer.py"
    timer.write_text(
        "import json\nfor mode, ms in ('no-dp', 1), ('slow', 30), ('fast', 4):\n"
        "    print(json.dumps({'mode': mode, 'ms_per_step': ms}))"
    )
    monkeypatch.setenv("EPSILON_LAB_OPACUS", sys.executable)
    timing = time_peer("opacus", grid()[0], timer)
    assert (timing.fastest_mode, timing.fastest_seconds, timing.no_dp_seconds) == ("fast", 0.004, 0.001)
    monkeypatch.setenv("EPSILON_LAB_OPACUS", str(tmp_path / "missing"))
    with pytest.raises(LabError, match="EPSILON_LAB_OPACUS"):
        time_peer("opacus", grid()[0], timer)


def test_bench_refuses_a_shape_it_cannot_read(command):
    assert "600-wide" in command.refused("bench", "--shape", "600-wide")
