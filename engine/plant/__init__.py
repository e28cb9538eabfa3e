"""Joins the site, the logbooks and the jobs into what an engineer asks for."""
