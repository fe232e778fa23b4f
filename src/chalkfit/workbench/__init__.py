"""A page in the browser over the public functions. It has no statistics of its own.

Choices, and their reasons:

- A tool's controls are one list, in `workbench/forms.py`. The form, the function's arguments, the shown command and the
  words of a remedy then cannot differ. A new option is one line there.
- Messages are written for the terminal, and `workbench/remedies.py` rewords them. The stages need not know who reads
  them. A test finds any option that has no words for the page.
- A pin and saved work hold inputs, not results. The seed gives the results again, and no stored number can go stale.
- A chosen well is fitted again, by a condition on the rows. Fits of groups keep no draws. With the same number of draws
  it gives the same estimates.
- The sheet draws only the cells in view, and fetches them in blocks. A file may have millions.
- The server makes every edit of the model's text. It has the parser.
"""

from chalkfit.workbench.serving import serve

__all__ = ["serve"]
