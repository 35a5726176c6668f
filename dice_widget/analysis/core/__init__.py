"""The model and table under study, and the curves made from them."""
