import os

import dask
import distributed
import psutil
import pytest

from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs import cluster as executor
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from support.cluster import Cluster, make_certificate
from support.processes import files_holding, is_gone
from support.server import wait_until
from support.small_tasks import Homebound, Made


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running, dask.config.set(running.settings()):
        yield running


@pytest.fixture(scope="module")
def observer(cluster):
    with distributed.Client(cluster.address, security=distributed.Security(), set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(scope="module")
def served(tmp_path_factory, cluster, observer):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EPSILON_LAB_CLUSTER", cluster.address)
        lab = Lab(tmp_path_factory.mktemp("home"), workers=1)
    with lab.serve():
        yield lab


def test_each_worker_is_sent_the_data_once_and_answers_in_plain_bytes(lab, cluster, observer, step, monkeypatch):
    sent, scatter = [], distributed.Client.scatter
    monkeypatch.setattr(
        distributed.Client,
        "scatter",
        lambda client, data, **how: sent.append(len(data)) or scatter(client, data, **how),
    )
    unpickled = []
    loads = distributed.protocol.pickle.loads
    monkeypatch.setattr(
        "distributed.protocol.pickle.loads", lambda *args, **how: unpickled.append(loads(*args, **how)) or unpickled[-1]
    )
    data = step("Zebedee", Homebound, size=200_000, about="file")
    models = tuple(step(f"model {number}", after=(data,), about="file") for number in range(6))

    attack = lab.run(step("attack", after=models, about="file"))

    assert attack.total == 6 * 200_001 + 1
    assert {model.traces()[0].parent for model in models} == {worker.pid for worker in cluster.workers}
    assert data.traces()[0].parent == os.getpid()
    assert attack.store.startswith(str(cluster.folder / "scratch"))
    assert (sum(size > 1_000_000 for size in sent), unpickled) == (2, [])
    monkeypatch.undo()
    assert files_holding(cluster.folder, "Zebedee") == []
    assert any(observer.has_what().values())
    running = step("running", after=(data,), about="file", held=True)
    lab.submit([running], "Reading Zebedee.csv")
    wait_until(running.traces)
    lab.delete("file")
    wait_until(lambda: not any(observer.has_what().values()) and running.traces("ended"))
    wait_until(lambda: not files_holding(cluster.folder, "Zebedee") + files_holding(lab.store.home, "Zebedee"))


def test_a_result_that_is_written_again_is_sent_again(lab, step):
    given = step("given")
    for total in (10, 20):
        lab.put(given, Made(total=total))
        assert lab.run(step(f"after {total}", after=(given,))).total == total + 1


def test_quick_tasks_stay_here(lab, step):
    lab.wait([step("quick")], "Quick", Priority.QUICK)
    assert step("quick").traces()[0].parent == os.getpid()


def test_errors_come_back_as_messages(lab, step):
    with pytest.raises(InputError, match="label column"):
        lab.run(step("task", manner="refuses"))


def test_progress_arrives_and_cancel_frees_the_cluster(lab, step):
    polite, deaf = step("polite", held=True), step("deaf", held=True, manner="deaf")
    job = lab.submit([polite, deaf], "Job")
    # By the clock alone, each would be put at 0.9.
    wait_until(lambda: deaf.traces() and lab.job([polite, deaf]).progress == pytest.approx((0.5 + 0.9) / 2))
    lab.cancel(job)
    wait_until(lambda: polite.traces("ended") and is_gone(deaf.traces()[0].process), seconds=10)
    assert polite not in lab


def test_a_certificate_from_elsewhere_is_refused(cluster, step, tmp_path, monkeypatch):
    monkeypatch.setattr(executor, "_CONNECT_SECONDS", 1)
    foreign = dask.config.set(cluster.settings(make_certificate(tmp_path / "foreign.pem")))
    with foreign, Lab(tmp_path / "home", cluster=cluster.address) as lab, pytest.raises(LabError, match="certificates"):
        lab.run(step("task"))
    assert not step("task").traces()


@pytest.mark.parametrize(
    ("address", "message"),
    [("tcp://cluster.invalid:8786", "unencrypted"), ("cluster.invalid:8786", "unencrypted"), ("8786", "not a Dask")],
)
def test_data_is_not_sent_off_the_machine_in_the_clear(step, tmp_path, monkeypatch, address, message):
    monkeypatch.setattr(distributed, "Client", None)
    with Lab(tmp_path / "home", cluster=address) as lab, pytest.raises(InputError, match=message):
        lab.run(step("task"))


def test_a_worker_killed_midway_costs_only_its_own_task(lab, step):
    """Last in this file, since the cluster is a worker short afterwards."""
    data = step("data")
    models = [step(name, after=(data,), held=True) for name in "ab"]
    lab.submit(models, "Job")
    wait_until(lambda: all(model.traces() for model in models))
    victim = models[0].traces()[0]
    psutil.Process(victim.parent).kill()
    wait_until(lambda: is_gone(victim.process))
    for model in models:
        model.release()
    lab.wait(models, "Job")
    assert [len(task.traces()) for task in (data, *models)] == [1, 2, 1]
