"""Servers and sites that the tests start on loopback."""
