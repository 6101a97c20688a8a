"""Control values of natural frequencies from temperature and traffic."""
