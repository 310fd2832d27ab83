"""Files and formulas in, arrays out."""
