"""States and roots in Stan. Only models that have them import this.

library.py     the functions that a program has defined, and the lines that call them
scope.py       the names and the code within one function
states.py      the functions for one system of differential equations
survey.py      the solver and the sizes of the states, from a solution at typical values
roots.py       the functions for one root
zeros.py       keeps a gradient defined where a state or a root is 0
"""
