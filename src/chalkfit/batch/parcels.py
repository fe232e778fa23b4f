"""A model in a form that can be sent to another process."""

from dataclasses import dataclass
from functools import lru_cache

from chalkfit.binding.summaries import with_given_summaries
from chalkfit.language import Model, parse_model


@dataclass(frozen=True)
class ModelText:
    """Expressions are interned, so a parsed model does not pickle."""

    text: str
    name: str
    summaries: tuple[float, ...] = ()  # A fit's model keeps its means of data, which its parameters are measured from.

    @classmethod
    def of(cls, model: Model) -> "ModelText":
        return cls(model.source.text, model.source.name, tuple(value.value for value in model.summaries.values()))

    def parsed(self) -> Model:
        return _parse(self)


@lru_cache(maxsize=8)
def _parse(model: ModelText) -> Model:
    return with_given_summaries(parse_model(model.text, model.name), model.summaries)
