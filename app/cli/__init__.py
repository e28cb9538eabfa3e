"""The commands. Each is a module with `run`, imported only when it is asked for."""
