"""What neural models are made of: parameters, layers, output layers, optimisers and one loop.

A layer is called with its input and a `Context`, and returns its output and a function for the
backward pass. That function adds to the parameters' gradients and returns the input's. It may
overwrite its argument, and is called at most once.
"""
