# Without this file, any installed package that is also called `tests` would be imported instead.
