"""Modal analyses, whose results become channels; and spectra and relations of any channels."""
