"""This is only the name under which stored `.zip` files know our policies."""
