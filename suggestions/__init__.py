"""Making model suggestions, with a registered model or from files."""
