"""An owner's bridges, their inspections, and the costs of their upkeep."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# Yearly chances of falling one class, from class 1 to class 5.
DECAY = (0.16, 0.1, 0.07, 0.05, 0)


@dataclass(frozen=True)
class SimulatedPortfolio:
    bridges: pd.DataFrame
    inspections: pd.DataFrame
    records: pd.DataFrame
    # Each record's cost with its noise, but without the gross errors.
    true_costs: pd.Series


def simulate_portfolio(
    seed: int = 0,
    bridges: int = 300,
    records: int = 399,
    years: range = range(2010, 2025),
    noise: float = 0.08,
    gross_errors: float = 0.07,
    patches: float = 0,
) -> SimulatedPortfolio:
    """Yearly inspections, and cost records in EUR.

    `noise` is the σ of a cost's logarithm, and `gross_errors` the share of records that are 3 to 10 times
    off. `patches` is the share of works on a deck of 1,000 m² that cost a tenth; it grows with the area.
    """
    random = np.random.default_rng(seed)
    length = np.exp(random.normal(4, 0.8, bridges)).round(1)
    inventory = pd.DataFrame(
        {
            "bridge": [f"N{number:05}" for number in range(bridges)],
            "owner": random.choice(["state", "county"], bridges),
            "highway_grade": random.choice(["high", "medium", "low"], bridges),
            "superstructure": random.choice(["girder", "slab", "arch"], bridges),
            "location": random.choice(["coast", "plain", "hills"], bridges),
            "year_built": random.integers(1960, years[0] - 2, bridges),
            "length_m": length,
            "deck_area_m2": (length * random.uniform(8, 24, bridges)).round(1),
        }
    )
    classes = [random.choice([1, 2, 3, 4], bridges, p=[0.25, 0.4, 0.27, 0.08])]
    for _ in years[1:]:
        worn = classes[-1] + (random.random(bridges) < np.take(DECAY, classes[-1] - 1))
        classes.append(np.where((classes[-1] >= 4) & (random.random(bridges) < 0.3), 1, worn))
    inspections = pd.DataFrame(
        {
            "bridge": np.tile(inventory["bridge"], len(years)),
            "year": np.repeat(years, bridges),
            "condition": np.concatenate(classes),
        }
    )
    inspections["condition_scale"] = "jtg_class"

    works = (
        inspections.sample(records, replace=records > len(inspections), random_state=random)
        .merge(inventory, on="bridge")
        .drop(columns="owner")
    )
    growth = pd.Series(7 - 0.2 * np.arange(len(years)) + random.normal(0, 0.8, len(years)), years).round(1)
    works["gdp_growth"] = works["year"].map(growth)
    unit_cost = (
        60
        * 1.045 ** (works["year"] - years[0])
        * np.take([1, 1.3, 1.9, 3.0, 4.2], works["condition"] - 1)
        * works["highway_grade"].map({"high": 1.5, "medium": 1.2, "low": 1})
        * (1 + 0.015 * (works["gdp_growth"] - 6))
        * (1 + 0.002 * (works["year"] - works["year_built"]))
    )
    true_costs = (unit_cost * works["deck_area_m2"] * np.exp(random.normal(0, noise, records))).round(2)
    slips = np.where(random.random(records) < gross_errors, random.choice([0.1, 0.3, 3, 10], records), 1)
    if patches:
        odds = patches / (1 - patches) * works["deck_area_m2"] / 1_000
        true_costs = (true_costs * np.where(random.random(records) < odds / (1 + odds), 0.1, 1)).round(2)
    works = works.assign(
        record_id=[f"W{number:06}" for number in range(records)],
        cost=(true_costs * slips).round(2),
        currency="EUR",
    )
    return SimulatedPortfolio(inventory, inspections, works, true_costs)
