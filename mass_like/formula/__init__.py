"""R's formula language: text → tree → terms → variables → columns."""

from .coding import Term, Variable
from .deparser import call_text, deparse
from .design import Design
from .factor import Factor
from .frame import ModelFrame, model_frame, select_rows
from .functions import r_spelling
from .parser import parse_expression
from .syntax import Call, Expr, Name, literal
from .terms import Formula, parse_formula, update_formula

__all__ = [
    "Call",
    "Design",
    "Expr",
    "Factor",
    "Formula",
    "ModelFrame",
    "Name",
    "Term",
    "Variable",
    "call_text",
    "deparse",
    "literal",
    "model_frame",
    "parse_expression",
    "parse_formula",
    "r_spelling",
    "select_rows",
    "update_formula",
]
