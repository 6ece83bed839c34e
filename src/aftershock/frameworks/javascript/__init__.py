"""The frameworks of JavaScript and TypeScript."""
