"""Handle what users hand in and are handed back: arguments, errors, plug-ins and files. Nothing here is compiled."""
