"""The integrator, as machine code. A step takes a tenth of a microsecond there, and a fit takes many millions of them.

    work.py        the record that holds all its memory
    equations.py   the functions by which it sees a system; writing.py writes them for each
    trajectory.py  from row to row, and through doses and switches
    linear.py      the exact way from one time to another, for a small linear system
    control.py     the length of each step, and the choice of method
    methods.py     one step of each method
    compiler.py    from those five to machine code
    library.py     compiles them for a system, and calls them

The files from equations.py to methods.py keep to the small part of Python that compiler.py describes.

It is our own because the libraries make a whole fit too slow: SciPy's calls back into Python at every step (15 times
slower on the lynx and hare), pydiffsol was slower still at the extreme values that a search tries, and stanli takes one
point a call and has no doses. Numba would give the same code as llvmlite, but is a further large dependency that ties
NumPy's version.
"""
