"""One file an attack. Its name is the attack's, and it defines `ATTACK`."""
