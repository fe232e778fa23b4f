"""Doses from the table. Only a model that has states imports this.

rows.py         which rows give a dose
schedules.py    the doses of each level, in order
refusals.py     tables from which other doses would be read than were given
conventions.py  columns such as ADDL, which a model must not ignore
selecting.py    what --where and --by do to doses
"""
