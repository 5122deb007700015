"""What a user chooses about training, checked against the model's family."""

from collections.abc import Set
from typing import Any, Self

from pydantic import field_validator, model_validator

from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.setting_fields import Design, Epsilon, RecipeName, SettingFields

__all__ = ["Design", "Epsilon", "RecipeName", "Settings"]


class Settings(SettingFields):
    """`from_user` and `replace` refuse a setting that the model does not use.

    Plain validation does not, because version 1 stored such settings in pins and results, which must still open.
    """

    @property
    def family(self) -> Family:
        return FAMILIES[self.model]

    @classmethod
    def from_user(cls, **fields: Any) -> Self:
        settings = super().from_user(**fields)
        settings.family.refuse_unused([name for name in fields if settings._is_set(name)])
        return settings

    def replace(self, **changes: Any) -> Self:
        varied = super(Settings, type(self)).from_user(**{**dict(self), **changes})
        # Studies and attacks name a recipe whatever the model, since it also sets how the attack is trained.
        varied.family.refuse_unused(sorted(varied._ignored() - self._ignored() - {"recipe"}))
        return varied

    def _is_set(self, name: str) -> bool:
        value = getattr(self, name)
        return value is not None and value is not False

    def _ignored(self) -> Set[str]:
        chosen = self.model_dump(exclude_defaults=True, exclude_none=True)
        return {name for name in chosen if not self.family.takes(name)}

    @field_validator("model")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in FAMILIES:
            raise ValueError(f"it should be one of {', '.join(FAMILIES)}")
        return name

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, fields: Any) -> Any:
        """Accept "none" for no DP, and take that as meant when a model that cannot be private has no epsilon."""
        family = FAMILIES.get(str(fields.get("model")))
        default = "none" if family and not family.private else ""
        return {**fields, "epsilon": None} if str(fields.get("epsilon", default)).lower() == "none" else fields
