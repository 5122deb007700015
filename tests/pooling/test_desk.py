"""The page's releases: each is fresh, and charged before it can be downloaded."""

import pytest

from epsilon_lab.engine.aggregation.desk import Inbox, MakeOffer, Outbox, hand_out, receive
from epsilon_lab.engine.aggregation.files import as_file, read_schema
from epsilon_lab.engine.aggregation.release import Privacy, digest
from epsilon_lab.engine.errors import OverBudgetError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Cap
from epsilon_lab.engine.tables.stored import clear_results, delete_data, stored_data
from epsilon_lab.engine.tables.uploads import store_upload


def test_releases_are_fresh_charged_capped_and_deleted_with_their_table(tmp_path, churn_csv, schema_file):
    lab, schema = Lab(tmp_path / "home"), read_schema(schema_file)
    upload, book = store_upload(lab, "x.csv", churn_csv({"x": 50}).encode()), Book.of(lab)
    outbox, inbox = Outbox(digest=upload.digest), Inbox(digest=upload.digest)

    def release():
        task = MakeOffer(upload=upload, public=schema, person=None, title="x.csv", privacy=Privacy(epsilon=1))
        assert task not in lab
        lab.put(task, task.run(lab))
        hand_out(lab, task)

    book.set_cap(Cap(epsilon=1.6))
    release(), release()
    with pytest.raises(OverBudgetError):
        release()
    clear_results(lab)
    first, second = lab[outbox].releases.values()
    assert [entry.release for entry in book.read().entries] == [digest(first), digest(second)]

    stranger = first.replace(public=schema.replace(name="Other"))
    files = [("r.json", as_file(each)) for each in (stranger, first, first, second)]
    (refusal,) = receive(lab, inbox, files, schema)
    assert "another schema" in refusal and list(lab[inbox].releases.values()) == [first, second]

    delete_data(lab, stored_data(lab)[0])
    assert outbox not in lab and inbox not in lab and len(book.read().entries) == 2
