"""Export trained bots as portable files. The name leaves `gin_agents.export` to the function."""
