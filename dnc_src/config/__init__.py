"""What defines a run: its settings, the recipes that fill them in, and the profiles that choose among those."""
