"""Footprints of Maven's and Gradle's tests, from an agent that the project's own JDK compiles."""
