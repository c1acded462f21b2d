"""The options that choose a covariance model: checking them, and printing them."""

from typing import Any

from ..core.estimators import Estimator
from ..core.moments import Moments
from ..core.robust import robust_moments
from ..display.rprint import vector_text
from ..errors import MassLikeError
from . import options
from .call import Call
from .training import Training

METHODS = ("plug-in", "predictive", "debiased", "bayes", "unbiased")
ESTIMATES = ("moment", "mle", "mve", "t")


def check_method(method: str, how: Estimator) -> None:
    if method != "plug-in" and not how.is_plain:
        raise MassLikeError(
            f'method="{method}" corrects the plain covariance estimate, so it has no meaning for a '
            'regularized fit. Use method="plug-in".'
        )


def moments_by(method: str, training: Training, how: Estimator, nu: Any, seed: Any) -> Moments:
    """The moments that ``method`` estimates from: the training's own, or robust ones."""
    if nu is not None and method != "t":
        raise MassLikeError(f'nu is the degrees of freedom of method="t", not of "{method}".')
    if method in ("moment", "mle"):
        return training.moments
    if not how.is_plain:
        raise MassLikeError(
            f'method="{method}" cannot be combined with alpha, blend, gamma, reg_param or '
            'diagonal. Leave those out, or use method="moment".'
        )
    sample = training.fresh_rows(f'method="{method}"').sample
    if sample.weights is not None and (sample.weights % 1).any():
        raise MassLikeError(f'method="{method}" needs whole weights.')
    nu = options.number("nu", 5 if nu is None else nu, above=2)
    return robust_moments(sample, training.moments, how, method, nu, options.whole("seed", seed, 0))


def parameter_parts(how: Estimator, call: Call) -> list[str]:
    """The paragraphs that a regularized fit prints below MASS's text."""
    tuned = call.function == "rda"
    names = [
        name
        for name in ("alpha", "gamma", "reg_param")
        if getattr(how, name) or name in call.options or (tuned and name != "reg_param")
    ]
    values = [getattr(how, name) for name in names]
    parts = [f"Regularization parameters:\n{vector_text(values, names)}"] if names else []
    notes = [
        (how.blend == "counts", "Covariances are blended by counts, as Friedman does."),
        (how.standardized, "Ledoit and Wolf's gamma shrinks the correlations toward zero."),
        (how.diagonal, "Covariances are diagonal."),
    ]
    return parts + [note for applies, note in notes if applies]
