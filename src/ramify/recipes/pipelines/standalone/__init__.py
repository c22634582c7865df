"""What runs a Python step. The sandbox and exported projects use it, so it imports nothing of Ramify's."""
