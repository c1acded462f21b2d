"""Every case in which lda and qda are compared with MASS."""

from dataclasses import dataclass, field

import numpy as np

from r_parity.data import Data, bundled, from_r, simulated


@dataclass(frozen=True)
class Case:
    """A fit with the options ``fit``, then ``predict`` with its own.

    A prior of "uneven" stands for one that suits the data's number of groups. ``matrix`` may be
    "frame" or "array", for a fit without a formula. With ``new``, some rows are passed as new data.
    """

    model: str
    data: Data
    fit: dict = field(default_factory=dict)
    predict: dict = field(default_factory=dict)
    matrix: str | None = None
    new: bool = False

    def __str__(self):
        words = [self.model, self.data.name, self.matrix]
        words += [f"{name}={value}" for name, value in self.fit.items()]
        words += [f"predict.{name}={value}" for name, value in self.predict.items()]
        return " ".join(filter(None, [*words, self.new and "new"]))


IRIS = bundled("iris", "Species ~ .")
TITANIC = bundled("titanic", "Survived ~ Age + Fare + Sex + as.factor(Pclass)")
PIMA = from_r("Pima.tr", "type ~ .")
PIMA_WITH_NA = from_r("Pima.tr2", "type ~ .")
BIOPSY = from_r("biopsy", "class ~ .", "MASS::biopsy[-1]")
CUSHINGS = from_r(
    "Cushings",
    "Type ~ log(Tetrahydrocortisone) + log(Pregnanetriol)",
    "droplevels(MASS::Cushings[1:21, ])",
)
CRABS = from_r("crabs", "sex ~ FL + RW + CL + CW + BD")
PAINTERS = from_r("painters", "School ~ Composition + Colour")
GLASS = from_r("fgl", "type ~ .")
THREE = simulated("three groups", [25, 40, 18], 4)
TINY = simulated("tiny", [12, 15], 2)
LARGE = simulated("large", [4000, 9000, 2000], 10)

FOR_BOTH = [
    IRIS,
    TITANIC,
    PIMA,
    PIMA_WITH_NA,
    BIOPSY,
    CUSHINGS,
    CRABS,
    from_r("cats", "Sex ~ Bwt * Hwt"),
    from_r("synth.tr", "yc ~ poly(xs, 2) + ys"),
    from_r("birthwt", "low ~ age + lwt + factor(race) + smoke"),
    from_r("survey", "Sex ~ Wr.Hnd + Height + Pulse + Exer"),
    from_r("Boston", "chas ~ crim + nox + rm + tax + medv"),
    from_r("mtcars", "cyl ~ mpg + disp + wt", "datasets::mtcars"),
    THREE,
    TINY,
    LARGE,
    simulated("twelve groups", [14] * 12, 3),
    simulated("many variables", [60, 70], 25),
    simulated("offset", [30, 40], 3, lambda x: x + 1e5),
    simulated("nearly collinear", [40, 50], 4, lambda x: x[:, :1] + 1e-3 * x),
    simulated("large and nearly collinear", [6000, 5000], 4, lambda x: x[:, :1] + 1e-3 * x),
]
FOR_LDA = [
    PAINTERS,
    GLASS,
    from_r("Cars93", "Type ~ Price + MPG.city + Horsepower + Weight + Origin + DriveTrain"),
]
SINGULAR = [
    simulated("collinear", [20, 25, 30], 3, lambda x: np.c_[x, x[:, 0] - 2 * x[:, 1]]),
    simulated("below tol", [30, 30], 4, lambda x: np.c_[x[:, :3], x[:, 0] + 1e-6 * x[:, 3]]),
    simulated("wide", [6, 7, 5], 30),
    simulated("very wide", [9, 8], 300),
]
MIXED_UNITS = simulated("mixed units", [30, 30, 30], 4, lambda x: x * [1e-3, 1, 1e4, 1e8])
ONE_VARIABLE = simulated("one variable", [9, 14, 11], 1)
ILL_CONDITIONED = simulated("ill-conditioned", [40, 50, 30], 4, lambda x: x[:, :1] + 1e-5 * x)

PLAIN = [
    {},
    {"fit": {"method": "mle", "prior": "uneven"}, "new": True},
    {"predict": {"prior": "uneven"}, "new": True},
    {"predict": {"method": "debiased"}},
]
PREDICTIVE = [{"predict": {"method": "predictive"}, "new": True}]
LEAVE_ONE_OUT = [{"fit": {"CV": True}}, {"fit": {"CV": True, "method": "mle", "prior": "uneven"}}]
STUDENT = [{"fit": {"method": "t"}}, {"fit": {"method": "t", "nu": 3, "prior": "uneven"}}]
DIMEN = [{"predict": {"dimen": 1}}, {"predict": {"dimen": 2, "method": "debiased"}, "new": True}]
MATRIX = [{"matrix": m, **v} for m in ("frame", "array") for v in PLAIN[:2] + LEAVE_ONE_OUT[:1]]
NA_ACTIONS = [{"fit": {"na_action": "omit", "CV": cv}} for cv in (False, True)]
BOTH = ["lda", "qda"]


def cases(models, data_sets, variants):
    return [Case(m, data, **variant) for m in models for data in data_sets for variant in variants]


CASES = [
    *cases(BOTH, FOR_BOTH, PLAIN + PREDICTIVE + LEAVE_ONE_OUT + STUDENT),
    *cases(["lda"], FOR_LDA, PLAIN + PREDICTIVE + LEAVE_ONE_OUT + STUDENT),
    *cases(["qda"], [PAINTERS], PLAIN[:3] + PREDICTIVE + LEAVE_ONE_OUT),
    *cases(["lda"], SINGULAR, PLAIN),
    *cases(["lda"], [IRIS, THREE, CUSHINGS, *FOR_LDA], DIMEN),
    # MASS's "t" loses digits on mixed units, and its qda fails on one variable.
    *cases(BOTH, [MIXED_UNITS, ONE_VARIABLE], PLAIN + PREDICTIVE + LEAVE_ONE_OUT),
    *cases(BOTH, [IRIS, PIMA, THREE, LARGE], MATRIX),
    *cases(BOTH, [TITANIC, PIMA_WITH_NA, BIOPSY], NA_ACTIONS),
    *cases(BOTH, [IRIS], [{"fit": {"subset": "Sepal.Width > 2.6", "method": "mle"}}]),
    *cases(BOTH, [TITANIC], [{"fit": {"subset": range(100, 600)}, "new": True}]),
    *cases(BOTH, [THREE], [{"fit": {"subset": range(10, 80)}, "matrix": "array", "new": True}]),
    # MASS draws mve's subsets at random, unless there are so few that it can try them all.
    *cases(BOTH, [TINY, CUSHINGS], [{"fit": {"method": "mve"}}]),
    *cases(["qda"], [IRIS, PIMA, THREE], [{"predict": {"method": "looCV"}}]),
    *cases(["qda"], [THREE], [{"fit": {"method": "mle"}, "predict": {"method": "looCV"}}]),
    *cases(BOTH, [THREE], [{"fit": {"method": "mle"}, **v} for v in PLAIN[3:] + PREDICTIVE]),
    *cases(BOTH, [THREE], [{"fit": {"method": "t"}, **v} for v in PLAIN[3:] + PREDICTIVE]),
    *cases(["qda"], [ILL_CONDITIONED], PLAIN + LEAVE_ONE_OUT),
    *cases(["lda"], [ILL_CONDITIONED], [{"fit": {"tol": 1e-8, "CV": cv}} for cv in (False, True)]),
    *cases(["lda"], [ILL_CONDITIONED], [{}]),
    *cases(["lda"], [CRABS], [{"fit": {"tol": 0.1}}]),
]
RECORDED = [case for case in CASES if case.data.source != "R"]
