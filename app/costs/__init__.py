"""Cost records, inspections, inventories and economic series."""
