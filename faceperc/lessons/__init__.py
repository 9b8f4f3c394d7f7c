"""The lessons. Each is one module, with its settings, simulation, result and charts."""
