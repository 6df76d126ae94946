"""Ways to change a text. Attacks, training and `perturb` share them."""
