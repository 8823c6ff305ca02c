class RefusedInput(ValueError):
    """Input that cannot give a right answer. The message is one line that names the cause and the remedy."""
