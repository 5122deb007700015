"""Errors whose message is written for the user and shown without a traceback."""


class LabError(Exception):
    """Work could not be done. The message names the cause and what to do about it."""


class InputError(LabError):
    """A setting or a file is at fault, so trying again unchanged cannot help."""


class OverBudgetError(LabError):
    """The ledger's cap forbids it."""


def shortened(value: object) -> str:
    """For quoting what a user gave, which may be of any length."""
    text = str(value)
    return text if len(text) <= 80 else f"{text[:79]}…"
