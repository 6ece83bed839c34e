"""The one diagram behind Mermaid, SVG and HTML: a report's definitions, folded into boxes, ordered, and placed."""
