"""What a linked revision offers to other repositories, and what it uses of them."""
