"""Heat flowing through a wall, by finite differences that are solved exactly in time."""

import numpy as np

from app.arrays import FloatArray
from app.simulation.weather import lagged

_CONDUCTIVITY = 1.8  # W/(m·K), concrete
_HEAT_CAPACITY = 2.3e6  # J/(m³·K)
_OUTSIDE_FILM, _INSIDE_FILM = 18.0, 7.0  # W/(m²·K)


def sol_air(air: FloatArray, sun: FloatArray, absorptance: float) -> FloatArray:
    """The air temperature that would warm a surface as air and sun do together."""
    return air + absorptance * sun / _OUTSIDE_FILM


def wall(
    outside: FloatArray, inside: FloatArray, thickness: float, step_seconds: float, layers: int = 12
) -> FloatArray:
    """Temperatures of equal layers from the outside in, shape (rows, layers). `thickness` is in metres."""
    depth = thickness / layers
    between = _CONDUCTIVITY / depth
    faces = [1 / (1 / film + depth / 2 / _CONDUCTIVITY) for film in (_OUTSIDE_FILM, _INSIDE_FILM)]
    conductance = between * (2 * np.eye(layers) - np.eye(layers, k=1) - np.eye(layers, k=-1))
    conductance[0, 0], conductance[-1, -1] = between + faces[0], between + faces[1]
    rates, modes = np.linalg.eigh(conductance)
    drive = (np.outer(outside, faces[0] * modes[0]) + np.outer(inside, faces[1] * modes[-1])) / rates
    time_constants = _HEAT_CAPACITY * depth / rates / step_seconds
    return np.column_stack([lagged(*mode) for mode in zip(drive.T, time_constants, strict=True)]) @ modes.T
