"""The restoration methods. To add one, write its file and name its class in `AnyMethod`."""

from typing import Annotated, get_args

from pydantic import Field

from photonwise.errors import InputError
from photonwise.methods.base import Method
from photonwise.methods.learned_prior import LearnedPrior
from photonwise.methods.least_squares import LearnedWeights, LeastSquares, WeightedLeastSquares
from photonwise.methods.negative_binomial import NegativeBinomialLp
from photonwise.methods.richardson_lucy import RichardsonLucy
from photonwise.methods.total_variation import TotalVariation

AnyMethod = Annotated[
    LeastSquares
    | WeightedLeastSquares
    | LearnedWeights
    | NegativeBinomialLp
    | RichardsonLucy
    | TotalVariation
    | LearnedPrior,
    Field(discriminator="name"),
]
METHODS: dict[str, type[Method]] = {
    method.model_fields["name"].default: method for method in get_args(get_args(AnyMethod)[0])
}
DEFAULT = "learned-prior"


def as_method(method: str | Method) -> Method:
    """The settings that a method's name stands for; settings are returned as they are."""
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(METHODS)}.")
    return METHODS[method].model_validate({})
