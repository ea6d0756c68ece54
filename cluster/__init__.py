"""The command line, the generation loop and Ray."""
