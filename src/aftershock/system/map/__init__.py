"""The system map: its file, its mistakes, its graph, our entry in it, and drafts of it from code."""
