"""Finding a table among all that a sheet holds.

`survey.py` says what kind each cell and row of a `Page` is. `blocks.py` cuts the rows into tables, with `heads.py` for
where each begins and `endings.py` for where it ends. `plates.py` finds plates that are drawn as grids. Of all these
`candidates.py`, `choosing.py` takes the one that has the `Wanted` names. `naming.py` gives its columns their headings,
and `layout.py` makes a `Table` of it.
"""
