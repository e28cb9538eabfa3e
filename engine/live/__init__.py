"""Devices on the wire: tags, links, polling and recording."""
