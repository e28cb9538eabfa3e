"""A simulated plant, served over Modbus on this computer."""
