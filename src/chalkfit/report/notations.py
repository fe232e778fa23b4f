"""The same pieces of a formula in MathML, which browsers show with no script, and in LaTeX, which notebooks do."""

import re
from html import escape

_COMMANDS = {
    "∼": r"\sim", "−": "-", "⋅": r"\cdot", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "<": r"\lt",
    ">": r"\gt", "∞": r"\infty", "∅": r"\emptyset",
}  # fmt: skip
# Renderers disagree on escapes inside \text, so these stand outside it.
_SPECIAL = {
    "\\": r"\backslash ", "{": r"\{", "}": r"\}", "$": r"\$", "&": r"\&", "#": r"\#", "%": r"\%", "_": r"\_",
    "^": r"\hat{\ }", "~": r"\sim ", "<": r"\lt ", ">": r"\gt ", "`": "'",
}  # fmt: skip
GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "  # noqa: SIM905
        "omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        strict=True,
    )
)
_GREEK_COMMANDS = {letter: f"\\{name}" for name, letter in GREEK.items()} | {"φ": r"\varphi", "ε": r"\varepsilon"}
# In characters. So many fit across a phone.
_LONGEST_UNBROKEN_TEXT = 36


class MathML:
    """Each method returns one element. Those that take text escape it."""

    def letter(self, text: str) -> str:
        return f"<mi>{escape(text)}</mi>"

    def word(self, text: str) -> str:
        if len(text) > _LONGEST_UNBROKEN_TEXT:
            return self.text(text)
        return f'<mi mathvariant="normal">{escape(text)}</mi>'

    def number(self, text: str) -> str:
        return f"<mn>{escape(text)}</mn>"

    def sign(self, text: str) -> str:
        return f'<mo stretchy="false">{escape(text)}</mo>'

    def text(self, text: str) -> str:
        if len(text) > _LONGEST_UNBROKEN_TEXT:  # MathML never wraps, but HTML inside it does.
            return f'<mtext><span class="prose">{escape(text)}</span></mtext>'
        return f"<mtext>{escape(text).replace(' ', '&#160;')}</mtext>"

    def space(self, ems: float) -> str:
        return f'<mspace width="{ems}em"></mspace>'

    def row(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def fraction(self, above: str, below: str) -> str:
        return f"<mfrac>{above}{below}</mfrac>"

    def power(self, base: str, exponent: str) -> str:
        return f"<msup>{base}{exponent}</msup>"

    def subscript(self, base: str, index: str) -> str:
        return f"<msub>{base}{index}</msub>"

    def arrow(self, above: str, below: str | None) -> str:
        """Of a reaction, which runs both ways if it has something below."""
        # Chromium draws a stretched arrow beside its place, and only with some fonts.
        sign = f'<mo stretchy="false" mathsize="1.3em" lspace="0" rspace="0">{"⇌" if below else "⟶"}</mo>'
        labelled = f"<munderover>{sign}{below}{above}</munderover>" if below else f"<mover>{sign}{above}</mover>"
        return self.row(self.space(0.3), labelled, self.space(0.3))

    def root(self, inside: str, degree: int) -> str:
        return f"<msqrt>{inside}</msqrt>" if degree == 2 else f"<mroot>{inside}<mn>{degree}</mn></mroot>"

    def fenced(self, inside: str, fences: str = "()") -> str:
        is_tall = any(tag in inside for tag in ("<mfrac>", "<mroot>", "<msqrt>"))
        grows = "true" if is_tall else "false"
        left, right = (f'<mo stretchy="{grows}" lspace="0" rspace="0">{fence}</mo>' for fence in fences)
        return self.row(left, inside, right)


class Latex:
    """The same methods as `MathML` has."""

    def letter(self, text: str) -> str:
        plain = text if text.isalnum() else self.text(text)
        return f"{_GREEK_COMMANDS.get(text, plain)} "

    def word(self, text: str) -> str:
        if text in _GREEK_COMMANDS:
            return self.letter(text)
        return rf"\mathrm{{{text}}}" if text.isascii() and text.isalnum() else self.text(text)

    def number(self, text: str) -> str:
        return _COMMANDS.get(text, text) + " "

    def sign(self, text: str) -> str:
        return f" {_COMMANDS.get(text, text)} "

    def text(self, text: str) -> str:
        pieces = filter(None, re.split(f"([{re.escape(''.join(_SPECIAL))}])", text))
        return self.row(*(_SPECIAL.get(piece) or rf"\text{{{piece}}}" for piece in pieces))

    def space(self, ems: float) -> str:
        return r"\quad " if ems >= 1 else r"\, "

    def row(self, *parts: str) -> str:
        return f"{{{''.join(parts)}}}"

    def fraction(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def subscript(self, base: str, index: str) -> str:
        return f"{{{base}}}_{{{index}}}"

    def arrow(self, above: str, below: str | None) -> str:
        if below:  # Harpoons that grow would need a package beyond amsmath.
            return rf"\;\underset{{{below}}}{{\overset{{{above}}}{{\rightleftharpoons}}}}\;"
        return rf"\;\xrightarrow{{{above}}}\;"

    def root(self, inside: str, degree: int) -> str:
        return rf"\sqrt{{{inside}}}" if degree == 2 else rf"\sqrt[{degree}]{{{inside}}}"

    def fenced(self, inside: str, fences: str = "()") -> str:
        return self.row(rf"\left{fences[0]}", inside, rf"\right{fences[1]}")
