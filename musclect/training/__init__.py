"""Cases, augmentation, losses, the training loop and evaluation."""
