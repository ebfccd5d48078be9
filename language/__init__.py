"""Arabic and English text: normalising, digits, dates, sentences and messages."""
