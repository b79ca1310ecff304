"""The parts of the krait command that are written in Python. Nothing here is a public interface."""
