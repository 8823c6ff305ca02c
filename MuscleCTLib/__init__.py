"""The Slicer code that both modules share. The worker process imports this package too, so keep this file empty."""
