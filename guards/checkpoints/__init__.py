"""The moments at which Guards looks. Each gathers actions, asks `decide`, and stores and words the verdict."""
