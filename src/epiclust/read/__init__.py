"""Tables, geodata and downloads."""
