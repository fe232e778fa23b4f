"""What a worker does. Each job yields events for the page: the numbers first, then the figures one by one.

`table.py` joins each kind of job to its function. The public functions take a string for a path or a Stan program, so
they only ever get a Model, a Table or a file's bytes from here.
"""
