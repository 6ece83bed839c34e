"""What a reviewer should know and the diff does not show. It is made from a finished report, so it moves no verdict."""
