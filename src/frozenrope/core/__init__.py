"""What every layer shares: errors, frozen values, printing and composition."""
