"""The admin port. Workers count, and the first process adds up their counts and shows them."""
