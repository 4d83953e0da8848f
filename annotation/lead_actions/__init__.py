"""What a lead does to run a stage: adding items and outputs, piloting, opening and advancing."""
