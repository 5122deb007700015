"""The report on a user's own model. The HTML is rendered from this record alone, so the JSON holds the same."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Literal

from epsilon_lab.engine import files
from epsilon_lab.engine.attacks import worst
from epsilon_lab.engine.attacks.limits import Judgement, judge
from epsilon_lab.engine.own_model import words
from epsilon_lab.engine.own_model.results import Audit, CheckedClaim
from epsilon_lab.engine.own_model.tasks import AuditPredictions
from epsilon_lab.engine.remedies import words as remedy_words
from epsilon_lab.engine.remedies.results import DEFAULT_LIMIT
from epsilon_lab.engine.report.approval import REVIEW_AFTER, SignOff, today
from epsilon_lab.engine.report.rendering import environment


class AuditReport(SignOff):
    format: Literal["epsilon-lab-audit-report"] = "epsilon-lab-audit-report"
    version: Literal[1] = 1
    created: datetime
    headline: str
    limit: float | None
    judged: Judgement | None
    claim: CheckedClaim | None
    audit: Audit  # Without curves.
    versions: dict[str, str]

    @classmethod
    def of(cls, audit: Audit, sign_off: SignOff, limit: float | None) -> "AuditReport":
        return cls(
            **sign_off.model_dump(exclude={"review_by"}),
            review_by=sign_off.review_by or today() + REVIEW_AFTER,
            created=datetime.now(UTC).replace(microsecond=0),
            headline=words.plain_headline(audit),
            limit=limit,
            judged=None if limit is None else judge(limit, audit.leakage),
            claim=audit.claim,
            audit=audit.replace(leakage=audit.leakage.without_curves()),
            versions={
                "epsilon-lab": metadata.version("epsilon-lab"),
                "python": platform.python_version(),
                "method": str(AuditPredictions.method_version),
            },
        )

    def as_html(self, template: str = "audit.html", **more: str) -> str:
        refuted = bool(self.claim and self.claim.refuted)
        shown = {"words": words, "remedy_words": remedy_words, "worst": worst, "refuted": refuted}
        shown |= {"remedy_limit": DEFAULT_LIMIT if self.limit is None else self.limit}
        return environment(Path(__file__).parent).get_template(template).render(**dict(self), **shown, **more)

    def as_bytes(self, as_json: bool) -> bytes:
        return (self.model_dump_json(indent=2) if as_json else self.as_html()).encode(errors="replace")

    def write(self, path: Path) -> None:
        files.save(path, self.as_bytes(as_json=path.suffix.lower() == ".json"))
