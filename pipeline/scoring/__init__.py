"""What the scorers share: their contract, and the Faust agent that runs one."""
