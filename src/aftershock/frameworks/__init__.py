"""What each framework wires up, as rules for one matcher."""
