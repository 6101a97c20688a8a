"""`spanwatch mqtt`: from a broker's topics to the API's readings."""
