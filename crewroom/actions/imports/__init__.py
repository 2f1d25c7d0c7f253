"""An import is uploaded, checked whole, shown, and then written in short transactions that it can resume from.

It starts no run and notifies no one, and repeats nothing that it has written before.
"""
