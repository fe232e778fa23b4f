"""The manual as a site: python -m sphinx -W docs site"""

from pygments.lexer import RegexLexer, words
from pygments.lexers import TextLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text

from chalkfit.distributions import FAMILIES

project = html_title = "chalkfit"
extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 3
# A reader may copy --options and "quotes" from anywhere.
smartquotes = False

html_theme = "furo"
html_show_copyright = False
html_copy_source = False
# The button of a console block copies its commands, and not their output.
copybutton_prompt_text = "$ "


class ModelLexer(RegexLexer):
    name = "chalkfit"
    tokens = {  # noqa: RUF012 (Pygments asks for this form)
        "root": [
            (r"#.*", Comment),
            (r'"[^"]*"', String),
            (r"^(data|ordered|correlated|solve)\b", Keyword),
            (words(("unit", "to", "by", "in", "along", "within", "censored", "if", "at"), suffix=r"\b"), Keyword),
            (words((*FAMILIES, "Mixture", "Drift", "Smooth"), suffix=r"\b"), Name.Builtin),
            (r"\d+\.?\d*", Number),
            (r"~", Operator),
            (r"\w+|\s|.", Text),
        ]
    }


def setup(app):
    app.add_lexer("model", ModelLexer)
    app.add_lexer("csv", TextLexer)
