"""Result folders that appear whole, and the files in them."""
