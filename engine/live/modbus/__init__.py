"""The only package that imports pymodbus, whose interface changes with every minor release."""
