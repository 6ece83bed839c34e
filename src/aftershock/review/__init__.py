"""What helps a reviewer and moves no verdict: context, memory, and the stores that hold it."""
