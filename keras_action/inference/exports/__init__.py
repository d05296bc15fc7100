"""One traced graph, and the formats that it is written in and run from. Importing this loads no framework."""
