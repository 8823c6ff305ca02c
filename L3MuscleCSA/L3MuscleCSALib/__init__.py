"""The logic and the panel of the L3MuscleCSA module."""
