"""The language of derived channels. It has numbers, channels and a fixed list of functions, and no more."""
