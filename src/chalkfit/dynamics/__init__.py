"""What has no formula: the solutions of differential equations, and roots. Only models that have them import this.

system.py      a system of equations with its doses, in symbols of its own
switches.py    the times at which its rates change abruptly, which crossings.py solves for
solver.py      the routine by which expressions get its states, and their derivatives
roots.py       the routine that solves one equation, by root_survey.py and then root_search.py
native/        the integrator, which is compiled for each system
"""
