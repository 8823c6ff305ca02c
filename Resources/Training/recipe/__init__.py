"""The labelling tool and the recipes behind the shipped models."""
