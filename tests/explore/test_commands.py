import re
import subprocess
import sys

import pytest

from support.command import Command, CommandInProcess

QUICK = ("digits", "--model", "linear")


def test_budget(command):
    found = command.json("budget", "--epsilon", 1, "--rows", 10_000, "--batch-size", 100, "--epochs", 100)
    assert (found["steps"], found["delta"]) == (10_000, 1e-5)
    assert found["noise_multiplier"] == pytest.approx(3.813, rel=0.003)
    assert 0.98 <= found["epsilon_spent"] <= 1
    assert found["advantage_ceiling"] == pytest.approx(0.106, abs=0.001)


def test_estimate_is_stored_until_a_setting_changes(command):
    found = command.json("estimate", *QUICK, "--epsilon", 3)
    assert (found["rows"], found["train_size"], found["classes"]) == (1797, 898, list("0123456789"))
    assert 0.8 < found["accuracy"]["low"] < found["accuracy"]["value"] < found["accuracy"]["high"]
    assert 2.94 <= found["epsilon_spent"] <= 3
    assert found["attacks"]["kmeans"]["advantage"]["low"] < found["advantage_ceiling"]
    assert command.json("estimate", *QUICK, "--epsilon", 3) == found
    assert command.json("estimate", *QUICK, "--epsilon", 3, "--replicate", 1)["attacks"] != found["attacks"]


def test_attack_without_dp_claims_no_epsilon_and_never_says_safe(command):
    arguments = ("attack", *QUICK, "--epsilon", "none", "--shadows", 4, "--design", "disjoint")
    found = command.json(*arguments)
    assert (found["epsilon_spent"], found["advantage_ceiling"], found["train_size"]) == (None, None, 449)
    assert set(found["attacks"]) == {"kmeans", "shokri", "loss", "label_only", "lira", "rmia", "combined"}
    for attack in found["attacks"].values():
        assert {"advantage", "max_class_advantage", "max_class_chance", "exposed_classes"} <= set(attack)
    summary = command.run(*arguments).stdout
    assert "Without DP" in summary and "safe" not in summary.lower()


def test_a_sweep_fails_a_build_when_leakage_may_pass_the_limit(command):
    within = command.json("sweep", *QUICK, "--epsilons", "0.01, 0.1", "--max-advantage", 0.02)
    assert [(run["epsilon"], run["within_limit"], run["shadows"]) for run in within["runs"]] == [
        (0.01, True, 0),
        (0.1, True, 0),
    ]
    over = command.run("sweep", *QUICK, "--epsilons", "0.1,3,none", "--max-advantage", 0.02)
    assert over.returncode == 3 and "No DP" in over.stdout
    assert re.findall(r"the limit of 0.02 (.*?)\. ", over.stderr) == ["at ε = 3", "without DP"]


def test_the_quick_estimate_alone_never_passes_a_limit(command):
    found = command.json("estimate", *QUICK, "--epsilon", 3, "--max-advantage", 0.2)
    assert found["advantage_ceiling"] > 0.2 >= found["highest_advantage"]
    assert found["within_limit"] and len(found["attacks"]) == 7


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("estimate", "digits", "--epsilon", "0"), "Epsilon"),
        (("estimate", "digits", "--clip", "nan"), "Clip norm"),
        (("estimate", "digits", "--model", "svm"), "Model"),
        (("estimate", "digits", "--person", "id"), "--person"),
        (("estimate", "no-such-data"), "no-such-data"),
        (("attack", "digits", "--shadows", "0"), "Shadows"),
        (("budget", "--epsilon", 1, "--rows", 10, "--batch-size", 11, "--epochs", 1), "Batch size"),
    ],
)
def test_bad_input_is_named(command, arguments, named):
    assert named in command.refused(*arguments)


def test_the_installed_command_gives_its_status_to_the_shell(server):
    assert "Epsilon" in Command(server.home).refused("estimate", "digits", "--epsilon", "0")


@pytest.mark.parametrize(
    "arguments", ["--help", "budget --epsilon 1 --rows 99 --batch-size 9 --epochs 1", "estimate digits --model linear"]
)
def test_commands_leave_tensorflow_and_streamlit_to_other_processes(command, arguments):
    script = "from epsilon_lab.engine.cli.main import main; main()"
    words = [sys.executable, "-X", "importtime", "-c", script, *arguments.split()]
    done = subprocess.run(words, env=command.environment, capture_output=True, text=True, check=True)
    assert " typer" in done.stderr
    assert " tensorflow" not in done.stderr and " streamlit" not in done.stderr


def test_location_leaks_without_dp_and_stays_under_the_ceiling_with_it(server, shared_data):
    run = CommandInProcess(server.home, EPSILON_LAB_DATA=str(shared_data))
    classic = ("--model", "mlp", "--hidden", 128, "--recipe", "classic", "--epochs", 100, "--shadows", 2)
    leaky, private = run.json("sweep", "location", *classic, "--epsilons", "none,1")["runs"]
    assert leaky["leak_detected"] and leaky["attacks"]["shokri"]["advantage"]["value"] > 0.6
    assert private["headline"]["advantage"]["low"] < private["advantage_ceiling"]
