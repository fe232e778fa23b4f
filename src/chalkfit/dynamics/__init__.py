"""What has no formula: the solutions of differential equations, and roots. Only models that have them import this.

system.py      a system of equations with its doses, in symbols of its own
switches.py    the times at which its rates change abruptly, which crossings.py solves for
solver.py      the routine by which expressions get its states, and their derivatives
roots.py       the routine that solves one equation, by root_survey.py and then root_search.py
native/        the integrator, which is compiled for each system

Choices, and their reasons:

- A trajectory starts with Dormand–Prince 5, and changes to Rodas5P if it proves stiff. Stiffness depends on the point,
  so no one choice suits a search. Both are one-step methods, which restart at a dose for free.
- A linear system of up to five states is solved by a ladder of matrix exponentials. That is ten times quicker than
  steps, and unlike eigenvalues it holds where two rate constants are equal.
- The times of switches are solved for symbolically, and steps end there. A search for sign changes misses a pulse that
  lies within one step.
- Errors are relative to each state's own peak. No absolute tolerance suits both 1e-9 and 1e6.
- The tolerance is measured against the posterior, in `inference/sources/solving.py`. Sampling gets the loosest that
  will do, and precise data a finer one.
- A failed trajectory gives NaN, and so a density of zero. `inference/unsolved.py` then looks whether such points border
  on the posterior's mass.
- A root's derivative comes from its equation, not from the iterations. It is exact, and costs one evaluation.
"""
