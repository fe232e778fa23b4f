"""The posterior by quadrature."""
