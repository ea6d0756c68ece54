"""Looking ahead in games of perfect information. Values are the first seat's unless stated."""
