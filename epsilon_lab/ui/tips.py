"""Tooltips that several pages share."""

EPSILON = (
    "Differential privacy (DP) hides each person in noise. The smaller ε is, the more noise there is, and the less "
    "any one person can change the model."
)
CLIP = "The most that one person may pull on the model in one training step. The noise is scaled to match."
DELTA = "The small chance that the guarantee of epsilon does not hold."
RECIPE = "How the model is trained. Tuned does best under DP. Classic repeats the original study's training."
DESIGN = (
    "Paired shadow models share the model's pool of rows, which makes the stronger attacker. Disjoint ones use other "
    "rows, and need twice the data."
)
ADVANTAGE = (
    "An attacker tries to pick out who was in the data. If they pick 30 of every 100 who were and 20 of every 100 who "
    "were not, 10 points leak. 0 is guessing, less is bad luck, and 100 is certainty. Experts call this the attack's "
    "advantage."
)
CEILING = (
    "The most leakage that any attack, known or not, can reach on average. It follows from the noise alone. A "
    "measurement can pass it by chance."
)
KEPT = (
    "Usefulness is how far a model beats guessing. If guessing scores 50, the model without DP 90 and this one 80, it "
    "keeps 75%. The score is how often it is right; for a rare outcome, how well it ranks cases (AUC); and for an "
    "amount, how much it explains (R²)."
)
ESTIMATE = (
    "Splits the model's outputs into a more and a less confident cluster (k-means), and takes the more confident one "
    "for members. It needs no further training."
)
ATTACK = (
    "Trains shadow models like this one, to learn what a member looks like, then runs Shokri's attack and stronger "
    "ones. The strongest is shown."
)
CHANCE = "How far a coin toss would get, 95 times in 100, on as many records."
MULTIPLIER = "How many times longer a training step takes with DP than without."
