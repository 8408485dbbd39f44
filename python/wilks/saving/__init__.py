"""Fits as plain data and as pickles. docs/saving.md describes the format, which stays readable for good.

Writers give Python's numbers and NumPy's arrays, which a pickle keeps and `to_dict` turns into JSON.
"""
