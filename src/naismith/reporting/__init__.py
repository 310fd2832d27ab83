"""Figures, tables and sentences from result files, and the Quarto call that typesets them."""
