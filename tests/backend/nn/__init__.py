"""The kernels of csrc/nn/ in plain NumPy, which write to the same arguments, and cases for each.

A module has a function for each kernel, and a class `Cases` with a method of the same name.
"""
