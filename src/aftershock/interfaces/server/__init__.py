"""A store over HTTP. The server keeps nothing itself, so any number of copies can share one database.

A request passes `guard` (token, size, log), is decoded by `app`, and is answered by a route with a connection from
`pool`. What travels is in `review/stores/remote/wire.py`, and the client is `review/stores/remote/graph.py`.
"""
