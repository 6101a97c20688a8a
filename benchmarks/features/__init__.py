"""Every feature through HTTP, at a small, a usual and a tenfold size, on both databases. All simulated.

A group is a generator. It takes a server, a size (0, 1 or 2) and a seed, and yields for each feature its
name, its three amounts, and the action to time.
"""
