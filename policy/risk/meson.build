# The scoring of writes, which only the worker links.
