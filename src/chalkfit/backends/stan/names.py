"""The user's names as Stan identifiers, and the user's text as Stan comments."""

import re
import unicodedata
from collections.abc import Iterable

_RESERVED = frozenset(
    """
    for in while repeat until if then else true false target struct typedef export auto extern var static profile
    functions data transformed parameters model generated quantities return break continue void print reject
    fatal_error int real complex vector row_vector matrix array tuple complex_vector complex_row_vector complex_matrix
    ordered positive_ordered simplex unit_vector sum_to_zero_vector sum_to_zero_matrix cholesky_factor_corr
    cholesky_factor_cov corr_matrix cov_matrix column_stochastic_matrix row_stochastic_matrix lower upper offset
    multiplier jacobian truncate get_lp increment_log_prob i T
    log_gamma_p log_gamma_q log_beta_i log_beta_binomial_p voigt without_gradient gap_between
    """.split()  # noqa: SIM905
)
# Stan gives a name that ends like this a meaning of its own.
_SPECIAL_ENDING = re.compile(r"_(lpdf|lpmf|lupdf|lupmf|lcdf|lccdf|cdf|rng|lp|jacobian)$")
# In characters. These only keep the program readable.
_LONGEST_NAME = 60
_LONGEST_COMMENT = 200


class Names:
    """Hands out each identifier once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_RESERVED, *taken}

    def new(self, wish: str) -> str:
        """A valid identifier that is not yet taken, as close to `wish` as can be."""
        spelt = "".join(map(_spelt, unicodedata.normalize("NFKD", wish)))
        base = re.sub(r"[^A-Za-z0-9]+", "_", spelt).strip("_")[:_LONGEST_NAME]
        if not base[:1].isalpha():
            base = f"x{base}"
        if _SPECIAL_ENDING.search(base) or base in _RESERVED:
            base += "_"
        name, count = base, 1
        while name in self._taken:
            count += 1
            name = f"{base.rstrip('_')}_{count}"
        self._taken.add(name)
        return name


def _spelt(character: str) -> str:
    """A Greek letter by its name, and nothing for an accent."""
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)", unicodedata.name(character, ""))
    if not greek:
        return "" if unicodedata.combining(character) else character
    name = greek[2].lower().replace("lamda", "lambda")
    return name if greek[1] == "SMALL" else name.capitalize()


def comment(text: str) -> str:
    """One line that cannot end the comment or read as a directive."""
    plain = "".join(c if c.isprintable() and c not in "#\\" else " " for c in text)
    return f"// {plain[:_LONGEST_COMMENT].strip()}"
