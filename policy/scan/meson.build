# The secret scanner, which only the worker links.
