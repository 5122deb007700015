"""Models' files in the store. Each is a file of the user's, so it outlasts its data and the clearing of results."""

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.shipping.model_file import SUFFIX, parse_model
from epsilon_lab.engine.tables.stored import receipts
from epsilon_lab.engine.tables.uploads import Upload, store_upload


def keep_model(lab: Lab, name: str, content: bytes) -> Upload:
    parse_model(content, name)
    return store_upload(lab, name.removesuffix(SUFFIX).removesuffix(".json") + SUFFIX, content)


def kept_file(entry: Entry) -> Upload:
    """A stored file goes by the first half of its hash."""
    return Upload(digest=entry.release[:32])


def kept_models(lab: Lab) -> dict[str, str]:
    """Titles by digest, newest first."""
    own = (each for each in Book.of(lab).read().entries if each.kind == "model" and each.user == lab.user)
    titles = {
        kept_file(each).digest: f"{each.table}, ε = {each.epsilon:g}, {each.made:%d %b %Y} ({each.release[:6]})"
        for each in own
    }
    return {
        digest: titles.get(digest, receipt.name)
        for digest, receipt in reversed(receipts(lab).items())
        if receipt.name.endswith(SUFFIX) and Upload(digest=digest) in lab
    }
