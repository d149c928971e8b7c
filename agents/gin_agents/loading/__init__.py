"""Load players and plug-ins: by name, by contents, and for a worker. It sits above every kind of player."""

from gin_env.io.plugins import load_plugin as load_plugin
