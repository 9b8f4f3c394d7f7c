"""Classical statistics, and checks of item fit, person fit and parameter drift."""
