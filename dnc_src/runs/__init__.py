"""Trained models: their store on disk, the jobs that train them, and `Model`."""
