"""Spanwatch: control values and residual flags for bridges."""
