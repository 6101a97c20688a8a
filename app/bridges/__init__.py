"""The bridges that readings and models belong to."""
