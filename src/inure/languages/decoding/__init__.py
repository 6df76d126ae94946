"""The restorer of the alphabetic languages: one noisy-channel decoder over a lexicon."""
