from xml.etree import ElementTree

import pytest
from matplotlib.mathtext import MathTextParser

import chalkfit
from chalkfit.report import model_latex
from chalkfit.report.notations import Latex, MathML
from chalkfit.report.typesetting import typeset

PRIORS = "a ~ Normal(0, 1)\nb ~ Normal(0, 1)\nsigma_0 ~ HalfNormal(1)\n"


def spelt(element):
    """MathML as a line of text that shows its structure."""
    parts = [spelt(child) for child in element]
    forms = {"mfrac": "[{}]/[{}]", "msup": "[{}]^[{}]", "msub": "{}_{}", "msqrt": "√[{}]", "mroot": "root[{}, {}]"}
    forms |= {"mover": "{0}[{1}]", "munderover": "{0}[{2}; {1}]"}
    return forms[element.tag].format(*parts) if element.tag in forms else (element.text or "") + "".join(parts)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("(a + b) / (a - b)", "[a+b]/[a−b]"),
        ("a / b * sigma_0", "[a]/[b]⋅σ_0"),
        ("a * b / sigma_0", "[ab]/[σ_0]"),
        ("a * 2", "a⋅2"),
        ("a * -b", "a⋅(−b)"),
        ("a - -b", "a−(−b)"),
        ("a - (b + 1)", "a−(b+1)"),
        ("-a^2", "−[a]^[2]"),
        ("(-a)^2", "[(−a)]^[2]"),
        ("a^b^2", "[a]^[[b]^[2]]"),
        ("(a / b)^(1 / 3)", "[([a]/[b])]^[1/3]"),
        ("2e-3^a", "[(2×[10]^[−3])]^[a]"),
        ("cbrt(a) + sqrt(abs(b))", "root[a, 3]+√[|b|]"),
        ("ifelse(a <= b and not a == 1, log10(sigma_0), a + b + pi)", "ifelse(a≤b and not a=1,log_10(σ_0),a+b+π)"),
    ],
)
def test_a_formula_keeps_its_meaning(written, shown):
    model = chalkfit.read_model(f"{PRIORS}q = {written}")
    pieces = typeset(model, MathML())[-1].right
    assert "".join(spelt(ElementTree.fromstring(piece)) for piece in pieces).replace("\xa0", " ") == f"={shown}"
    # Another program can read the LaTeX.
    latex = "".join(typeset(model, Latex())[-1].right)
    assert MathTextParser("path").parse(f"${latex}$").width > 0


def test_every_kind_of_statement_is_set():
    model = chalkfit.read_model(
        'data t = "time (s)" unit "s"\ndata g, y\nk[g] ~ LogNormal(1 to 9) unit "1/s" start 3\n'
        "lo ~ Normal(0, 1) where lo > 0\nhi ~ Gamma(shape=2, scale=1)\nordered lo < hi\nf(u) = exp(-u)\n"
        "y ~ Normal(lo + hi * f(k[g] * t), 1) censored left if y < 0.1"
    )
    lines = [f"<math>{line.left}{''.join(line.right)}{line.remark}</math>" for line in typeset(model, MathML())]
    assert [spelt(ElementTree.fromstring(line)).replace("\xa0", " ") for line in lines] == [
        "t : time (s)",
        "k[g]∼LogNormal(1 to 9)[1/s]",
        "lo∼Normal(0,1)where lo>0",
        "hi∼Gamma(shape=2,scale=1)",
        "with lo<hi",
        "f(u)=exp(−u)",
        "y∼Normal(lo+hi⋅f(k[g]⋅t),1)censored left if y<0.1",
    ]


MECHANISM = """data t, L, id, dose, y
k ~ HalfNormal(1)
k_off ~ HalfNormal(1)
E + S <-> ES -> E + P : k, k_off - k, 3
2 P + E -> E : k / 2
0 -> S : k_off
E(0) = mean(L) unit "<b>µM"
dC_p/dt = P - C_p
C_p(0) = 0
S += 5 at 0, 1 to 9 every 2
C_p += dose at t within id
solve free in 0 to L: free + free^2 = L
y ~ Normal(C_p(24) + free, 1)"""


def test_a_mechanism_is_set_with_the_equations_of_its_scheme():
    model = chalkfit.read_model(MECHANISM)
    lines = [f"<math>{line.left}{''.join(line.right)}{line.remark}</math>" for line in typeset(model, MathML())]
    assert [spelt(ElementTree.fromstring(line)).replace("\xa0", " ") for line in lines[2:]] == [
        "E+S⇌[k; k_off−k]ES⟶[3]E+P",
        "2P+E⟶[k/2]E",
        "∅⟶[k_off]S",
        "[dE]/[dt]=−kES+(k_off−k)⋅ES+3⋅ESby mass action",
        "[dS]/[dt]=−kES+(k_off−k)⋅ES+k_offby mass action",
        "[dES]/[dt]=kES−(k_off−k)⋅ES−3⋅ESby mass action",
        "[dP]/[dt]=3⋅ES−2⋅[k]/[2]⋅[P]^[2]⋅Eby mass action",
        "E(0)=mean(L)[<b>µM]",
        "[dC_p]/[dt]=P−C_p",
        "C_p(0)=0",
        "ΔS=5at 0,1 to 9 every 2",
        "ΔC_p=doseat twithin id",
        "free solves free+[free]^[2]=Lin 0 to L",
        "y∼Normal(C_p(24)+free,1)",
    ]
    latex = model_latex(model)
    assert r"\overset{k }{\rightleftharpoons}" in latex and r"\xrightarrow{3 }" in latex
    assert latex.count("{") == latex.count("}") and "<b>" not in latex


def test_text_cannot_become_a_command_or_end_the_formula():
    latex = model_latex(chalkfit.read_model(r'data x = "}$$ \href{a}{b} <b> 5% #1 & a_b"' + "\nx ~ Normal(0, 1)"))
    inside = latex.removeprefix("$$").removesuffix("$$")
    assert "\\href" not in inside and "<" not in inside
    assert all(inside.count(sign) == inside.count("\\" + sign) for sign in "$%#_")
    assert inside.count("{") - inside.count("\\{") == inside.count("}") - inside.count("\\}")
