"""What an attacker may write, and the rule of validity."""
