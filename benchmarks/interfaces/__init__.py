"""The time of every command and route, in a small and in a large simulated shop."""
