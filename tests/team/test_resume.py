from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from support.processes import is_gone, serve_in_a_process
from support.server import wait_until


def test_an_attack_resumes_after_a_worker_and_then_the_server_are_killed(tmp_path):
    lab, memory, description = Lab(tmp_path, workers=1), InMemory(), Describe(source=CATALOGUE["digits"].source)
    experiment = Experiment(data=memory.compute(description)).vary(model="tabular")  # Its workers start at once.
    for task in (description.source, experiment.calibration):
        lab.put(task, memory.compute(task))
    attack = FullAttack(experiment=experiment, shadows=8, attacks=("loss", "lira"))

    with serve_in_a_process(tmp_path, [attack], workers=1) as server:
        wait_until(lambda: len(lab.store.keys(TrainModel)) >= 3)
        (first,) = server.children()
        first.kill()
        (second,) = wait_until(lambda: [worker for worker in server.children() if worker != first])
    wait_until(lambda: is_gone(second.pid))
    finished = {key: lab.store.stamp(key) for key in lab.store.keys(TrainModel)}
    assert len(finished) < 9 and attack not in lab

    with lab.serve():
        wait_until(lambda: not lab.jobs())
    assert lab[attack].shadows == 8
    # A model that was trained again would have another stamp.
    assert {key: lab.store.stamp(key) for key in finished} == finished
    assert len(lab.store.keys(TrainModel)) == 9
