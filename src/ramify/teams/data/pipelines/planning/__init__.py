"""From a goal to orders: one for each agent, in phases."""
