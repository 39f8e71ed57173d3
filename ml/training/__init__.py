"""Training and exporting a bundle. Needs the `train` extra; serving never imports this."""
