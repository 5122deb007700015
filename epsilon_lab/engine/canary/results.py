"""What a canary audit found, and the standards that it was held to."""

import math

from epsilon_lab.engine.records import Record

CANARIES = 1000
# Above the claim the trainer is called broken, so the usual 95% would cry wolf too often.
CONFIDENCE = 0.99
# Of the test on the trace. An alarm withdraws a report's epsilon, so it must be rare.
FALSE_ALARMS, POWER = 0.001, 0.95


class Trace(Record):
    """How far canaries stood out from the noise, as a multiple of what the claimed mechanism predicts."""

    found: float
    allowed: float  # The most that chance explains.
    faint: bool  # Clearly under the prediction.
    smallest_fault: float  # The share of the noise whose absence is caught with a chance of `POWER`.

    @property
    def too_plain(self) -> bool:
        return self.found > self.allowed

    @property
    def times(self) -> str:
        return "over 100" if self.found > 100 else f"{self.found:.2f}"

    @property
    def fault_percent(self) -> str:
        return f"{math.ceil(100 * self.smallest_fault)}%"


class CanaryResult(Record):
    claimed_epsilon: float
    empirical_epsilon: float  # A lower bound on the true epsilon, at `confidence`.
    exceeds_claim: bool  # By that bound, or by the trace.
    reach: float  # That bound, had every guess been right.
    delta: float
    confidence: float = CONFIDENCE
    canaries: int = CANARIES
    guesses: int
    correct: int
    trace: Trace

    @property
    def evidence(self) -> str:
        guessed = (
            f"Each of {self.canaries:,} made-up records was trained on or not by a coin toss. Of {self.guesses:,} "
            f"guesses at those tosses, {self.correct:,} were right, so ε is at least {self.empirical_epsilon:.2f}, "
            f"with {self.confidence:.0%} confidence."
        )
        return (
            f"A crowd of identical canaries stood out from the noise {self.trace.times} times as far as predicted. "
            f"A sound trainer stays under {self.trace.allowed:.2f} in {1 - FALSE_ALARMS:.1%} of audits, and one with "
            f"{self.trace.fault_percent} less noise is caught in {POWER:.0%}. {guessed}"
        )

    @property
    def verdict(self) -> str:
        claim, broken = f"ε = {self.claimed_epsilon:g}", "Treat the trainer as broken, and do not rely on its ε."
        if self.trace.too_plain:
            return f"The canaries stand out {self.trace.times} times as far as they should at {claim}. {broken}"
        if self.exceeds_claim:
            return f"The audit shows that ε is at least {self.empirical_epsilon:.2f}, above the claim. {broken}"
        found = (
            f"The canaries stand out less than they should at {claim}, so the audit cannot vouch for the trainer."
            if self.trace.faint
            else f"The audit found no fault in the trainer at {claim}."
        )
        return f"{found} Had {self.trace.fault_percent} of the noise been missing, it would very likely have noticed."
