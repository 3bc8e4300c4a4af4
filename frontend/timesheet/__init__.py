"""Each person's tasks and active time, for paying them."""
