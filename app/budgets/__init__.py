"""Budget forecasts for a network of bridges, and the plan adopted from one."""
