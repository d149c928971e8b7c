"""A WebAssembly bot is a prebuilt engine, compiled from our own kernels, to which export adds a bot's weights."""
