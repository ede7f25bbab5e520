---
# The Python that several roles share. Wherever a role is copied to, a dependency is its one way to find such code.
dependencies: []
