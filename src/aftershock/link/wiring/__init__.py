"""The links that frameworks make by name: a URL to its handler, a signal to its receivers, a client to a server.

While values flow, `declarations` writes each declared name to a cell of its namespace (`channels`), and `uses` reads
those cells and makes the edges. `operations` is what the solver calls. Once all files are linked, `endpoints` puts
their routes, calls and constants together. Both phases share `mounts` and the matcher in `model.wiring.routes`.
"""
