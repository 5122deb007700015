"""The recorded cases of the single attacks. `plain` is an experiment without DP."""


def attack_cases(bench, task, plain):
    yield "", task("ShokriScores", experiment=plain, shadows=2, published=False)
    for attack in ("lira", "rmia"):
        yield attack, task("ReferenceScores", experiment=plain, shadows=4, attack=attack)
