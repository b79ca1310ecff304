"""The parts of Krait that are written in Python. Nothing here is a public interface."""
