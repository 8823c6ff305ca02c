"""From many scans to one table. Only the processes that measure import torch."""
