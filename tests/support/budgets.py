"""Truths to judge forecasts by: a network whose rates are known, and a solver's optimum."""

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.special import expit, logit

# By NBI rating, for a concrete bridge aged 40: the yearly chances of falling by one, and of a repair to 8.
FALLS = np.array([0, 0.04, 0.04, 0.05, 0.06, 0.05, 0.08, 0.1, 0.2, 0.4])
REPAIRS = np.array([0.15, 0.15, 0.15, 0.12, 0.08, 0.01, 0, 0, 0, 0])
# Steel doubles the odds of a fall, and they grow with the root of the age plus ten. Traffic does nothing.
STEEL, AGE_POWER = 2, 0.5


def known_network(seed, count, years):
    """Bridges, and their true ratings with one column for each year."""
    random = np.random.default_rng(seed)
    bridges = pd.DataFrame(
        {
            "bridge": [f"K{number:05}" for number in range(count)],
            "year_built": random.integers(years[0] - 80, years[0], count),
            "material": random.choice(["concrete", "steel"], count),
            "daily_traffic": random.lognormal(8, 1, count).astype(int),
            "deck_area_m2": random.lognormal(6, 0.9, count).round(1),
        }
    )
    ratings = {years[0]: random.choice(np.arange(3, 10), count, p=[0.02, 0.06, 0.2, 0.27, 0.3, 0.1, 0.05])}
    for year in years[1:]:
        last = ratings[year - 1]
        by_age = ((year - 1 - bridges["year_built"] + 10) / 50) ** AGE_POWER
        pace = by_age * np.where(bridges["material"] == "steel", STEEL, 1)
        worn = last - (random.random(count) < expit(logit(FALLS[last]) + np.log(pace)))
        ratings[year] = np.where(random.random(count) < REPAIRS[last], 8, worn)
    return bridges, pd.DataFrame(ratings, pd.Index(bridges["bridge"]))


def as_inspections(ratings):
    long = ratings.melt(ignore_index=False, var_name="year", value_name="condition")
    return long.reset_index().assign(condition_scale="nbi")


def most_area_years(areas, costs, cap):
    """The most years of sound deck area that any programme buys for poor bridges, as HiGHS bounds it.

    `costs` has shape (bridges, years). A bridge is mended once, and stays sound.
    """
    count, years = costs.shape
    gains = np.outer(areas, np.arange(years, 0, -1))
    once = LinearConstraint(np.kron(np.eye(count), np.ones(years)), ub=1)
    within_cap = LinearConstraint(np.tile(np.eye(years), count) * costs.ravel() / cap, ub=1)
    found = milp(
        -gains.ravel(),
        constraints=[once, within_cap],
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0.002},
    )
    assert found.success, found.message
    return -found.mip_dual_bound
