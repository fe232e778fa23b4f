"""A model in a form that can be sent to another process."""

from dataclasses import dataclass
from functools import lru_cache

from chalkfit.language import Model, parse_model


@dataclass(frozen=True)
class ModelText:
    """Expressions are interned, so a parsed model does not pickle."""

    text: str
    name: str

    @classmethod
    def of(cls, model: Model) -> "ModelText":
        return cls(model.source.text, model.source.name)

    def parsed(self) -> Model:
        return _parse(self.text, self.name)


_parse = lru_cache(maxsize=8)(parse_model)
