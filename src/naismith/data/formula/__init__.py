"""R's formulas: parsed once into a tree, and evaluated over a closed table of functions."""
